"""The AMReX adapter, compiled against conda-forge's AMReX and run beside AMReX's own writer.

It needs micromamba.
"""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import PROGRAM, command, restore, run

ROOT = Path(__file__).parents[2]
PACKAGE = "amrex=26.10=nompi_dp*"
GAS = """
    amr.n_cell = 16 16 16
    amr.max_level = 1
    amr.max_grid_size = 8
    amr.plot_vars = a b
    amr.derive_plot_vars = twice_b
    geometry.prob_lo = 0 0 0
    geometry.prob_hi = 0.7 0.7 0.7
    geometry.is_periodic = 1 1 1
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The folder with the programs `example` and `codes`."""
    amrex, folder = PROGRAM.parents[1] / "tmp/amrex", tmp_path_factory.mktemp("amrex")
    if not (amrex / "include/AMReX.H").exists():
        assert shutil.which("micromamba"), "install micromamba, which fetches AMReX"
        run("micromamba", "create", "--yes", "--prefix", amrex, "-c", "conda-forge", PACKAGE)
    run("sh", ROOT / "crates/capi/install.sh", PROGRAM.parent, folder / "amric")
    flags = [
        *("-std=c++20", "-Wall", "-Wextra", "-Werror", "-fopenmp"),
        *("-isystem", amrex / "include", "-include", ROOT / "tests/c/amrex_scalar.h"),
        f"-I{folder / 'amric/include'}",
        *(f"-Wl,-rpath,{prefix / 'lib'}" for prefix in (amrex, folder / "amric")),
        *(
            amrex / "lib/libamrex_3d.so",
            amrex / "lib/libstdc++.so",
            folder / "amric/lib/libamric.so",
        ),
    ]

    def build(name, source):
        run("g++", ROOT / source, "-o", folder / name, *flags)

    with ThreadPoolExecutor() as pool:
        sources = ["examples/amrex/main.cpp", "tests/c/amrex_codes.cpp"]
        list(pool.map(build, ["example", "codes"], sources))
    return folder


def simulate(built, code, inputs="", status=0):
    Path("inputs").write_text(f"code = {code}\namrex.signal_handling = 0\n{inputs}\n")
    return run(built / "codes", "inputs", status=status, OMP_NUM_THREADS="1")


def fields(archive="packed00000.h5"):
    described = json.loads(command("info", archive, "--json").stdout)
    return {field["name"]: field["bound"] for field in described["archive"]["fields"]}


def assert_same_values(native="native00000", archive="packed00000.h5"):
    """Lossless archives have one view for the same values, whatever the plotfiles' files."""
    for name, plotfile in [("ours.h5", restore(archive)), ("theirs.h5", native)]:
        command("compress", plotfile, "-o", f"exact-{name}", "--lossless")
        command("decompress", f"exact-{name}", "-o", name, "--to", "hdf5")
    run("h5diff", "ours.h5", "theirs.h5")


def assert_within_bounds():
    """The status also speaks of the plotfile's files, which an archive of a twin need not match."""
    done = command("verify", "native00000", "packed00000.h5", "--json", status=None)
    report = json.loads(done.stdout)
    rows = [row for kind in ("fields", "extras", "components") for row in report.get(kind, [])]
    assert not report["damage"]
    assert {row["breaches"] for row in rows} == {0}
    assert any(row["max_error"] > 0 for row in rows)


def test_the_example_keeps_its_bounds_beside_amrexs_plotfile(built):
    run(built / "example", ROOT / "examples/amrex/inputs")
    assert fields("plt00007.h5") == {"density": "pwrel:1e-4", "velocity": "rel:1e-3"}
    command("verify", "plt00007", "plt00007.h5")


@pytest.mark.parametrize("code", ["twelve", "distant"])
def test_all_twelve_arguments_from_any_arena(built, code):
    simulate(built, code)
    assert_same_values()
    assert Path("packed00000/raw_fields/Level_0/note").read_text() == "kept"


@pytest.mark.parametrize("code", ["twelve", "distant"])
def test_fab_format_gives_the_precision_of_amrexs_plotfile(built, code):
    simulate(built, code, "fab.format = NATIVE_32")
    assert_same_values()


def test_every_input_reaches_the_library(built):
    inputs = """
        amric.abs = 0.5
        amric.field = "b=pwrel:0.25"
        amric.preset = fast
        amric.device = cpu
        amric.threads = 1
        amric.memory_cap = 64M
        amric.stripe = 1024*1024
    """
    simulate(built, "twelve", inputs)
    assert fields() == {"a": "abs:5e-1", "b": "pwrel:2.5e-1"}
    failed = simulate(built, "twelve", "amric.presett = fast", status=None)
    assert failed.returncode != 0
    assert 'amric.presett: there is no option "presett"' in failed.stderr


def test_an_embedded_boundary_adds_its_exact_volume_fraction(built):
    simulate(built, "boundary", "amric.bound = rel:1e-2")
    assert fields() == {"a": "rel:1e-2", "vfrac": "lossless"}
    assert_within_bounds()
    assert (restore("packed00000.h5") / "Header").read_text().endswith("Cell\n1.0e-6\n")


def test_the_subclass_writes_what_amr_writes(built):
    simulate(built, "amrex", GAS + "amr.plot_file = native")
    simulate(built, "amric", GAS + "amr.plot_file = packed")
    assert list(fields()) == ["a", "b", "twice_b"]
    assert_same_values()
    assert not Path("packed00000").exists()
    for name in ["dust", "job_info", "Header"]:
        run("diff", "-r", f"native00000/{name}", f"restored/{name}")


def test_a_plotfile_in_steps_restores_to_amrexs_own(built):
    simulate(built, "steps")
    assert not Path("packed00000").exists()
    assert_same_values()
    run("diff", "-r", "native00000", "restored")


def test_bounds_reach_particles_from_memory_and_multifabs_from_the_folder(built):
    bounds = "amric.positions = cells:0.01\namric.particles = rel:1e-2\n"
    simulate(built, "steps", bounds + 'amric.extra = "raw_fields/*=abs:0.1"')
    assert_within_bounds()
    differing = run("diff", "-rq", "native00000", restore("packed00000.h5"), status=1).stdout
    assert all(name in differing for name in ["ions", "raw_fields"])
