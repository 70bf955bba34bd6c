"""The README's Python example works as written."""

import sys

import yt
from support import DATA, compress, restore, run


def test_the_example_prints_the_greatest_density():
    readme = (DATA.parents[1] / "README.md").read_text()
    example = readme.split("```python\n")[1].split("```")[0]
    restored = restore(compress(DATA / "nyx32", to="plt00100.h5"))
    printed = run(sys.executable, "-c", example).stdout.split()[0]
    assert float(printed) == yt.load(restored, hint="nyx").all_data()["density"].max().d
