"""libamric as C programs use it, and what many ranks write, as h5py reads it.

The library and the command in AMRIC_BUILD_DIR must have the feature `mpi`.
"""

import json
import os
import tempfile
from pathlib import Path

import h5py
import numpy as np
import pytest
import yt
from support import DATA, PROGRAM, command, compress, restore, run

ROOT = Path(__file__).parents[2]
STRICT = ("-std=c11", "-O1", "-Wall", "-Wextra", "-Wpedantic", "-Werror")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation that has been moved."""
    folder = tmp_path_factory.mktemp("installed")
    run("sh", ROOT / "crates/capi/install.sh", PROGRAM.parent, folder / "first")
    return (folder / "first").rename(folder / "prefix")


def pkg_config(prefix, *words):
    found = run("pkg-config", *words, "amric", PKG_CONFIG_PATH=str(prefix / "lib/pkgconfig"))
    return found.stdout.split()


def build_ranks(prefix, *more, source="ranks.c"):
    flags = (*pkg_config(prefix, "--cflags", "--libs"), f"-Wl,-rpath,{prefix / 'lib'}")
    run("mpicc", *STRICT, ROOT / "tests/c" / source, "-o", "ranks", *flags, *more, "-lm")


def mpirun(ranks, *words, **environment):
    with tempfile.TemporaryDirectory() as session:
        return run(
            *("mpirun", "--oversubscribe", "--timeout", 100, "-n", ranks, *words),
            OMPI_ALLOW_RUN_AS_ROOT="1",
            OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
            OMPI_MCA_mpi_yield_when_idle="1",
            OMPI_MCA_pml="ob1",
            OMPI_MCA_btl="self,vader",
            TMPDIR=session,
            **environment,
        )


def view(archive, level):
    with h5py.File(archive) as file:
        return file[f"level_{level}/data:datatype=0"][:]


def same_bytes(*names):
    return len({Path(name).read_bytes() for name in names}) == 1


def test_arrays_and_wrong_arguments_with_the_static_library(prefix):
    flags = pkg_config(prefix, "--cflags", "--static", "--libs")
    flags[flags.index("-lamric")] = "-l:libamric.a"
    run("cc", *STRICT, ROOT / "tests/c/array.c", "-o", "array", *flags)
    assert run("./array").stdout.split() == pkg_config(prefix, "--modversion")


@pytest.fixture(scope="module")
def host(prefix):
    """A program that links HDF5 and OpenMP itself. OpenMP is loaded before libamric."""
    flags = (*pkg_config(prefix, "--cflags", "--libs", "hdf5"), f"-Wl,-rpath,{prefix / 'lib'}")
    source, program = ROOT / "tests/c/host.c", prefix / "host"
    run("cc", *STRICT, source, "-o", program, *flags, "-lm", "-Wl,--no-as-needed", "-lgomp")
    return program


@pytest.mark.parametrize("with_plugin", [False, True])
def test_the_programs_own_hdf5_keeps_its_filter_its_errors_and_its_exit(host, with_plugin):
    done = run(host, "hdf5", **({} if with_plugin else {"HDF5_PLUGIN_PATH": "nowhere"}))
    assert done.stderr == ""
    with h5py.File("own.h5") as file:
        own = file["own"]
        assert own.id.get_storage_size() < own.nbytes / 4
        assert 0 < np.abs(own[:] - np.sin(0.01 * np.arange(own.size))).max() <= 1e-3


@pytest.mark.parametrize("scenario", ["fork", "strides", "reader"])
def test_a_host_scenario(host, scenario):
    run(host, scenario)
    assert not Path("none.h5").exists()


def test_threads_get_the_cores_of_the_process_and_no_more(host):
    allowed = os.sched_getaffinity(0)
    assert run(host, "bound").stdout.split() == [str(len(allowed)), "1"]
    by_openmp = run(host, "cores", OMP_PROC_BIND="true", OMP_PLACES="threads")
    assert by_openmp.stdout.split() == [str(len(allowed)), "1"]
    confined = run("taskset", "-c", min(allowed), host, "cores", OMP_PROC_BIND="true")
    assert confined.stdout.split() == ["1", "1"]


def test_only_the_plugin_passes_for_a_plugin():
    def exports(name):
        return run("nm", "--dynamic", "--defined-only", PROGRAM.with_name(name)).stdout

    assert "H5PLget_plugin_info" in exports("libh5z_amric.so")
    assert "H5" not in exports("libamric.so") + exports("amric")


def test_ranks_write_and_fail_together(prefix):
    build_ranks(prefix)
    mpirun(4, "./ranks")
    assert sorted(os.listdir()) == ["plain.h5", "ranks", "rounds.h5", "trapped.h5"]
    assert same_bytes("plain.h5", "trapped.h5")


def test_particles_and_notes_from_many_ranks_open_in_yt_and_restore(prefix):
    build_ranks(prefix, source="particles.c")
    Path("written").mkdir()
    Path("written/inputs").write_text("max_step = 1\n")
    mpirun(3, "./ranks")
    assert not Path("none.h5").exists()
    restored = restore("dust.h5")
    assert (restored / "inputs").read_text() == "max_step = 1\n"
    assert (restored / "notes/comoving_a").read_text() == "0.25\n"
    header = (restored / "dust/Header").read_text().split()
    assert header[2:9] == ["1", "mass", "1", "charge", "1", "900", "902"]
    dataset = yt.load(restored)
    assert dataset.periodicity == (True, False, True)
    ids = dataset.all_data()["dust", "particle_id"]
    assert np.array_equal(np.sort(ids), np.arange(1, 901))


def test_device_pointers_give_the_same_archive_with_a_gpu_for_each_rank(prefix):
    driver = PROGRAM.parents[1] / "tmp/stand-in"
    run("sh", ROOT / "tests/cuda/build.sh", driver)
    build_ranks(prefix, "-DON_DEVICE", f"-L{driver}", "-lcuda")
    mpirun(3, "./ranks", LD_LIBRARY_PATH=str(driver), STAND_IN_DEVICES="3")
    assert same_bytes("host.h5", "device.h5", "again.h5")

    options = ("compress", DATA / "formats/three-levels", "--rel", 1e-3, "--preset", "fast")
    on_gpus = ("-o", "gpus.h5", "--device", "cuda", "--mpi")
    mpirun(2, PROGRAM, *options, *on_gpus, LD_LIBRARY_PATH=str(driver), STAND_IN_DEVICES="2")
    command(*options, "-o", "cpu.h5")
    np.testing.assert_array_equal(view("gpus.h5", 2), view("cpu.h5", 2))


def test_the_example_builds_with_cmake_and_restores_to_a_plotfile(prefix):
    run("cmake", "-S", ROOT / "examples/c", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "build")
    assert len(mpirun(3, "build/blast").stdout.splitlines()) == 3
    described = json.loads(command("info", restore("blast00002.h5"), "--json").stdout)
    assert (described["format"], described["time"]) == ("plotfile", 0.2)
    for level in range(2):
        found = view("blast00002.h5", level).reshape(2, 2, 2, 2, 16, 16, 16)
        density, pressure = found.transpose(3, 0, 4, 1, 5, 2, 6).reshape(2, 32, 32, 32)
        x = (np.arange(32) - 15.5) / (32 << level)
        radius = np.sqrt(x[:, None, None] ** 2 + x[:, None] ** 2 + x**2)
        shell = np.exp(-(((radius - 0.2) / 0.1) ** 2))
        np.testing.assert_allclose(density, 1 + 3 * shell, rtol=0, atol=3e-3)
        np.testing.assert_allclose(pressure, 1e-3 + 100 * shell, rtol=1e-2)


@pytest.mark.parametrize("ranks", [1, 2, 3, 7, 16])
def test_an_archive_of_many_ranks_opens_through_the_plugin(ranks):
    serial = compress(DATA / "nyx32")
    mpirun(ranks, PROGRAM, "compress", DATA / "nyx32", "-o", "shared.h5", "--rel", 1e-3, "--mpi")
    for level in range(2):
        np.testing.assert_array_equal(view("shared.h5", level), view(serial, level))
