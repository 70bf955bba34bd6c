"""The examples of docs/python.md work as written."""

import re
import shutil
import sys

from support import DATA, run


def test_the_examples_run_in_order():
    shutil.copytree(DATA / "nyx32", "plt00100")
    text = (DATA.parents[1] / "docs/python.md").read_text()
    examples = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    assert "rel:1e-4" in run(sys.executable, "-c", "\n".join(examples)).stdout
