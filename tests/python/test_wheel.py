"""The installed package needs nothing of the machine, and lives beside other HDF5 libraries."""

import sys
from pathlib import Path

import pytest
from support import DATA, FAILURE, FORMATS, USAGE, run

import amric

COMMAND = Path(sys.executable).with_name("amric")
PACKAGE = Path(amric.__file__).parent


def test_no_library_needs_hdf5_and_ours_is_hidden():
    (native,), (plugin,) = PACKAGE.glob("_native*.so"), Path(amric.PLUGIN_PATH).glob("*.so")
    for library in (native, plugin):
        needed = run("ldd", library).stdout
        assert "libc.so" in needed
        assert not any(name in needed for name in ("hdf5", "libz.", "libpython"))
    symbols = [line.split()[-1] for line in run("nm", "--dynamic", native).stdout.splitlines()]
    assert "PyInit__native" in symbols
    assert [name for name in symbols if name.startswith(("H5", "inflate"))] == []


def test_the_command_is_in_the_wheel():
    def command(*words, status=0):
        return run(COMMAND, *words, status=status, PATH="", HDF5_PLUGIN_PATH="")

    assert command("--version").stdout == f"amric {amric.__version__}\n"
    command("compress", DATA / "nyx32", "-o", "a.h5", "--lossless", "--verify")
    command("decompress", "a.h5", "-o", "restored")
    run("diff", "-r", DATA / "nyx32", "restored")
    assert "absent.h5" in command("verify", "absent.h5", status=FAILURE).stderr
    assert "Usage: amric compress" in command("compress", status=USAGE).stderr


USE = {
    "amric": "amric.compress(plotfile, 'b.h5', rel=1e-3, verify=True)",
    "h5py": "h5py.File('h.h5', 'w').create_dataset('x', data=[1.0], compression=1).file.close()",
    "netCDF4": "netCDF4.Dataset('n.nc', 'w').close()",
    "yt": "yt.set_log_level('error')",
}
THEN = """
expected = amric.open('b.h5')[0].box(0, 0).ravel()
assert (h5py.File('b.h5')['level_0/data:datatype=0'][: expected.size] == expected).all()
assert (yt.load('b.h5').index.grids[0]['boxlib', 'density'].d.T.ravel() == expected).all()
assert netCDF4.Dataset('h.h5')['x'][0] == 1
"""


# Each library comes first once and last once, and each two come in both orders.
@pytest.mark.parametrize(
    "order",
    [
        "amric h5py netCDF4 yt",
        "yt netCDF4 h5py amric",
        "netCDF4 amric yt h5py",
        "h5py yt amric netCDF4",
    ],
)
def test_it_works_beside_the_other_libraries_in_any_order(order):
    steps = [f"import {name}; {USE[name]}" for name in order.split()]
    run(
        sys.executable,
        "-c",
        "\n".join([f"plotfile = {str(FORMATS / 'header-v1')!r}", *steps, THEN]),
    )


WITHOUT_LOCKS = """
import amric, fcntl
try:
    fcntl.flock(open('locks.c'), fcntl.LOCK_SH)
except OSError:
    print('no locks')
amric.compress({plotfile!r}, 'a.h5', lossless=True, verify=True)
density = amric.open('a.h5')[0].box(0, 0)
assert (density == amric.open({plotfile!r})[0].box(0, 0)).all()
if {with_yt}:
    import yt
    ds = yt.load('a.h5')
    assert (ds.index.grids[0]['boxlib', 'density'].d.T == density).all()
"""


# yt first tries every .h5 file with h5py, which forgives only ENOSYS.
@pytest.mark.parametrize(("error", "with_yt"), [("ENOSYS", True), ("ENOLCK", False)])
def test_a_file_system_without_locks_will_do(error, with_yt):
    Path("locks.c").write_text(f"#include <errno.h>\nint flock() {{ errno = {error}; return -1; }}")
    run("cc", "-shared", "-fPIC", "locks.c", "-o", "locks.so")
    script = WITHOUT_LOCKS.format(plotfile=str(DATA / "hdf5/amrex-single.h5"), with_yt=with_yt)
    assert "no locks" in run(sys.executable, "-c", script, LD_PRELOAD="./locks.so").stdout


def test_importing_it_imports_nothing_slow():
    script = "import amric, sys; print(*sys.modules)"
    imported = set(run(sys.executable, "-c", script).stdout.split())
    assert "amric._native" in imported
    assert not imported & {"yt", "xarray", "dask", "tqdm"}


def test_a_type_checker_knows_the_package():
    assert (PACKAGE / "py.typed").exists()
    Path("use.py").write_text(
        "import amric\n"
        "report = amric.compress('plt', 'a.h5', rel='small')\n"
        "reveal_type(amric.open('a.h5')['density'].name)\n"
    )
    found = run(sys.executable, "-m", "mypy", "use.py", status=1).stdout
    assert 'Argument "rel" to "compress" has incompatible type' in found
    assert 'str"' in found.splitlines()[1]
