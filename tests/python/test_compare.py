"""The comparison with SZ3, ZFP and SPERR measures them all on the same cells."""

import subprocess
import sys

from support import DATA, FORMATS, PROGRAM

BENCHES = DATA.parents[1] / "benches"


def compare(sample, folder):
    command = [sys.executable, "-m", "compare", "--amric", PROGRAM, "--output", folder]
    command += [FORMATS / sample, "--runs", "1", "--rel", "1e-3"]
    return subprocess.run(command, cwd=BENCHES, capture_output=True, text=True)


def test_every_compressor_gets_a_row_and_a_point(tmp_path):
    done = compare("warpx-2d", tmp_path)
    assert done.returncode == 0, done.stderr
    lines = (tmp_path / "compare.md").read_text().splitlines()
    rows = [line.split(" | ") for line in lines if line.startswith("| 1e-3")]
    psnr = {row[1]: float(row[3]) for row in rows}
    presets = [f"amric {name}" for name in ("balanced", "fast", "mgard", "sz-interp", "sz-lr")]
    assert list(psnr) == [*presets, "SZ3", "ZFP", "SPERR"]
    # Errors spread evenly within a bound of 1e-3 give 64.8 dB. Transforms stay further inside.
    assert all(value > 64 for value in psnr.values()), psnr
    assert all(psnr[name] < 70 for name in psnr.keys() - {"ZFP", "amric mgard"}), psnr
    fixed = [line.split(" | ") for line in lines if line.startswith("| 8 |")]
    assert [row[1] for row in fixed] == ["amric --rate", "zfpy"]
    assert 7 < float(fixed[1][2]) <= 8
    for plot in ("compare-rate-distortion.svg", "compare-speed.svg"):
        assert all(f">{name}<" in (tmp_path / plot).read_text() for name in psnr)


def test_data_that_the_rivals_cannot_take_is_refused(tmp_path):
    for sample, cause in [("ghost-cells", "no ghost cells"), ("special-values", "NaNs")]:
        done = compare(sample, tmp_path)
        assert done.returncode == 1
        assert cause in done.stderr


def test_particles_get_a_table_of_their_own(tmp_path):
    done = compare("warpx-particles", tmp_path)
    assert done.returncode == 0, done.stderr
    lines = done.stdout.split("### warpx-particles: particles")[1].strip().splitlines()[2:]
    rows = [line.strip("| ").split(" | ") for line in lines]
    size = {row[0]: float(row[1].split()[0]) for row in rows}
    assert 0 < size["amric, order dropped"] <= size["amric"] < size["SZ3"] < 64
    assert size["SZ3, exact columns left out"] < size["SZ3"]
