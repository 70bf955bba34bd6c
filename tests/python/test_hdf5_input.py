"""AMReX's and Chombo's HDF5 plotfiles, into an archive and back."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest
from plotfiles import (
    OFFSETS,
    PLOTS,
    VALUES,
    assert_same,
    read_chombo,
    read_native,
    write_chombo,
    write_native,
)
from support import DATA, FAILURE, command, compress, restore, run

TWIN = DATA / "hdf5/same-data"
SMALL = replace(PLOTS["2d"], ghost=1)
STORAGE = {
    "as written": None,
    "deflated": {"compression": "gzip", "shuffle": True, "chunks": (500,)},
    "big-endian": {"dtype": ">f8"},
    "big-endian and deflated": {"dtype": ">f8", "compression": "gzip"},
}


def put(file, name, value=None, **storage):
    """Replaces a member of a file."""
    del file[name]
    if storage:
        file.create_dataset(name, data=value, **storage)
    elif value is not None:
        file[name] = value


def amrex_file(layout, storage=None):
    path = Path(shutil.copyfile(DATA / f"hdf5/amrex-{layout}.h5", "amrex.h5"))
    if storage:
        with h5py.File(path, "r+") as file:
            for level in (file["level_0"], file["level_1"]):
                for name in [name for name in level if name.startswith("data:datatype")]:
                    put(level, name, level[name][...], **storage)
    return path


def assert_no_difference(first, second):
    """h5diff exits with 0 even if it finds objects that it cannot compare."""
    assert run("h5diff", "-c", first, second).stdout == ""


@pytest.mark.parametrize("storage", STORAGE)
@pytest.mark.parametrize("layout", ["single", "multi"])
def test_both_amrex_layouts_round_trip_and_become_native(layout, storage):
    original = amrex_file(layout, STORAGE[storage])
    archive = compress(original, "--lossless")
    assert_no_difference(original, restore(archive))
    native = restore(archive, "--to", "plotfile", to="native")
    assert_same(read_native(native), read_native(TWIN))
    assert_same(read_chombo(archive), read_native(TWIN))
    assert (native / "Header").read_text() == (TWIN / "Header").read_text()


@pytest.mark.parametrize("storage", ["as written", "big-endian and deflated"])
@pytest.mark.parametrize("layout", ["single", "multi"])
def test_a_lossy_round_trip_keeps_the_bound_and_all_else(layout, storage):
    original = amrex_file(layout, STORAGE[storage])
    archive = compress(original, "--abs", 1e-3)
    command("verify", original, archive)
    restored = restore(archive)
    run("h5diff", original, restored, status=1)
    assert run("h5diff", "-c", "-d", 1e-3, original, restored).stdout == ""


@pytest.mark.parametrize("storage", [{}, {"compression": "gzip"}], ids=["plain", "deflated"])
@pytest.mark.parametrize("name", ["2d", "float32 with ghosts", "split box"])
def test_a_chombo_file_keeps_its_ghosts_attributes_and_other_members(name, storage):
    original = write_chombo(PLOTS[name], **storage)
    with h5py.File(original, "r+") as file:
        file.attrs.update(note="text of any length", empty=h5py.Empty("f4"), table=np.eye(3))
        file["Expressions/speed"] = np.arange(5)
        file["level_0/particles:data"] = np.linspace(0, 1, 9)
        file["shortcut"] = h5py.SoftLink("/Expressions")
        file[f"level_0/{VALUES}"].attrs["unit"] = "kg"
    archive = compress(original, "--lossless")
    restored = restore(archive)
    with h5py.File(restored, "r+") as file, h5py.File(original, "r+") as other:
        # h5diff cannot compare what is empty.
        assert file.attrs.pop("empty") == other.attrs.pop("empty")
        assert file[f"level_0/{VALUES}"].compression is None
    assert_no_difference(original, restored)
    assert_same(read_chombo(archive), PLOTS[name].all_values())
    assert_same(read_native(restore(archive, "--to", "plotfile", to="p")), PLOTS[name].all_values())


def copy_of(path, **options):
    with h5py.File(path) as source, h5py.File("input.h5", "w", **options) as file:
        file.attrs.update(source.attrs)
        for name in source:
            source.copy(name, file)
    return Path("input.h5")


@pytest.mark.parametrize("options", [{"libver": "latest"}, {"userblock_size": 1024}])
def test_an_uncompressed_file_comes_back_byte_for_byte(options):
    archive = compress(copy_of(write_chombo(SMALL), **options), "--lossless")
    assert restore(archive).read_bytes() == Path("input.h5").read_bytes()
    assert_same(read_chombo(archive), SMALL.all_values())


@pytest.mark.parametrize("name", ["nested", "float32 with ghosts", "2d"])
def test_a_plain_file_holds_all_that_its_plotfile_did(name):
    first = compress(write_native(replace(PLOTS[name], coordinate_system=1)), "--lossless")
    second = compress(restore(first, "--to", "hdf5"), "--lossless", to="second.h5")
    native = restore(second, "--to", "plotfile", to="native")

    def words(folder):
        return [w.removesuffix(".0") for w in Path(folder, "Header").read_text().split()]

    assert words(native) == words("plotfile")
    assert_same(read_native(native), PLOTS[name].all_values())


def assert_refused(path, why):
    before = set(Path().iterdir())
    message = command("compress", path, "-o", "out.h5", "--lossless", status=FAILURE).stderr
    assert why in message
    assert Path(path).name in message
    assert message.count("\n") == 1
    assert set(Path().iterdir()) == before


def set_attribute(at, name, value):
    return lambda file: file[at].attrs.create(name, value)


def set_box(number, corner, value):
    def change(file):
        boxes = file["level_0/boxes"][...]
        boxes[corner][number] = value
        file["level_0/boxes"][...] = boxes

    return change


def link_out(name):
    return lambda file: put(file, name, h5py.ExternalLink("other.hdf5", name))


def map_out(file):
    name = f"level_0/{VALUES}"
    layout = h5py.VirtualLayout(file[name].shape, "f8")
    layout[:] = h5py.VirtualSource("other.hdf5", name, file[name].shape)
    put(file, name)
    file.create_virtual_dataset(name, layout)


def store_outside(file):
    shape = file[f"level_0/{VALUES}"].shape
    put(file, f"level_0/{VALUES}", shape=shape, dtype="f8", external="other.hdf5")


def claim_boxes(file):
    put(file, "level_0/boxes", shape=(2**40,), dtype=file["level_0/boxes"].dtype)


def claim_values(file):
    """One box of 2^34 cells, whose values were never written."""
    put(
        file, "level_0/boxes", np.array([(0, 0, 2**17 - 3, 2**17 - 3)], file["level_0/boxes"].dtype)
    )
    put(file, f"level_0/{OFFSETS}", [0, 2**35])
    put(file, f"level_0/{VALUES}", shape=(2**35,), dtype="f8", chunks=(2**20,))


def write_only_a_part(file):
    values = file[f"level_0/{VALUES}"][...]
    put(file, f"level_0/{VALUES}", shape=values.shape, dtype="f8", chunks=(100,))
    file[f"level_0/{VALUES}"][:300] = values[:300]


def share_values(file):
    put(file, "level_1", file["level_0"])


FAULTS = {
    "checkpoint by its attributes": (set_attribute("/", "regrid_interval_0", 4), "checkpoint"),
    "checkpoint by its data": (lambda f: f["level_0"].move(VALUES, "U:datatype=0"), "checkpoint"),
    "no plotfile": (lambda file: put(file, "Chombo_global"), "holds no Chombo_global"),
    "absurd levels": (set_attribute("/", "num_levels", 2**31 - 1), "num_levels is 2147483647"),
    "no levels": (set_attribute("/", "num_levels", 0), "num_levels is 0"),
    "negative fields": (set_attribute("/", "num_components", -1), "num_components is -1"),
    "unnamed field": (set_attribute("/", "num_components", 3), "component_2"),
    "numeric name": (set_attribute("/", "component_1", 5), "component_1"),
    "four dimensions": (set_attribute("Chombo_global", "SpaceDim", 4), "SpaceDim is 4"),
    "no dimensions": (set_attribute("Chombo_global", "SpaceDim", 0), "SpaceDim is 0"),
    "too few dimensions": (set_attribute("Chombo_global", "SpaceDim", 1), "do not fit"),
    "missing level": (lambda file: put(file, "level_1"), "holds no level_1"),
    "no domain": (lambda file: file["level_1"].attrs.pop("prob_domain"), "prob_domain"),
    "inverted box": (set_box(0, "hi_i", -100), "do not fit"),
    "huge box": (set_box(1, "hi_j", 2**31 - 1), "do not fit"),
    "absurd boxes": (claim_boxes, "not all been written"),
    "unwritten values": (claim_values, "not all been written"),
    "half-written values": (write_only_a_part, "not all been written"),
    "falling offsets": (lambda f: put(f, f"level_0/{OFFSETS}", [0, -5, 9]), "do not fit"),
    "few values": (lambda f: put(f, f"level_0/{VALUES}", np.zeros(10)), "do not fit"),
    "more values": (lambda f: put(f, f"level_0/{VALUES}", np.zeros(721)), "do not fit"),
    "unknown filter": (
        lambda f: put(f, f"level_0/{VALUES}", np.zeros(720), compression="lzf"),
        "needs HDF5 filter 32000",
    ),
    "integers": (lambda f: put(f, f"level_0/{VALUES}", np.zeros(720, "i8")), "not 32- or 64-bit"),
    "shared values": (share_values, "overlap"),
    "linked level": (link_out("level_1"), "holds no level_1"),
    "linked values": (link_out(f"level_0/{VALUES}"), f"holds no {VALUES}"),
    "linked ghosts": (link_out("level_0/data_attributes"), "holds no data_attributes"),
    "virtual values": (map_out, "lies in this file"),
    "external values": (store_outside, "lies in this file"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_wrong_file_is_refused_with_its_reason(fault):
    change, why = FAULTS[fault]
    write_chombo(SMALL, "other.hdf5")
    with h5py.File(write_chombo(SMALL), "r+") as file:
        change(file)
    assert_refused("chombo.hdf5", why)


def test_a_user_block_that_would_be_lost_is_refused():
    deflated = write_chombo(SMALL, compression="gzip")
    assert_refused(copy_of(deflated, userblock_size=512), "user block")
    run("h5repack", "-l", "CONTI", "input.h5", "plain.h5")
    with h5py.File(restore(compress("plain.h5"))) as file:
        assert file.userblock_size == 512


def test_a_cut_file_and_a_damaged_deflate_stream_are_refused():
    Path("cut.h5").write_bytes(write_chombo(SMALL).read_bytes()[:-100])
    assert_refused("cut.h5", "whole HDF5 file")
    with h5py.File(write_chombo(SMALL, compression="gzip"), "r+") as file:
        file[f"level_1/{VALUES}"].id.write_direct_chunk((0,), b"not deflated")
    assert_refused("chombo.hdf5", "not a readable")


@pytest.mark.parametrize("storage", [{}, {"compression": "gzip"}], ids=["plain", "deflated"])
def test_links_that_hold_no_values_are_kept_and_not_followed(storage):
    with h5py.File(write_chombo(SMALL, **storage), "r+") as file:
        for name in ("notes", "amric"):
            file[name] = h5py.ExternalLink("pipe", "/x")
    # Opening a pipe that nobody writes to would never end.
    run("mkfifo", "pipe")
    with h5py.File(restore(compress("chombo.hdf5", "--lossless"))) as file:
        link = file.get("notes", getlink=True)
        assert (link.filename, link.path) == ("pipe", "/x")


def test_a_file_that_its_writer_has_open_is_refused():
    with h5py.File(write_chombo(SMALL), "r+", locking=True):
        assert_refused("chombo.hdf5", "still being written")
    compress("chombo.hdf5")


def pluto_file(**attributes):
    path = Path(shutil.copyfile(DATA / "faults/pluto-stretched.hdf5", "pluto.hdf5"))
    with h5py.File(path, "r+") as file:
        file["level_0"].attrs.update(attributes)
    return path


def domain(path):
    info = json.loads(command("info", path, "--json").stdout)
    return info["prob_lo"], info["prob_hi"], info["coordinate_system"]


@pytest.mark.parametrize(("geometry", "system"), [(1, 0), (2, 1), (4, 2)])
def test_plutos_domain_is_read_and_a_part_keeps_its_attributes(geometry, system):
    original = pluto_file(geometry=geometry)
    assert command("compress", original, "-o", "a.h5", "--lossless").stderr == ""
    part = restore("a.h5", "--fields", "rho")
    for path in (original, "a.h5", part, restore("a.h5", "--to", "plotfile", to="native")):
        assert domain(path) == ([-0.5, -1], [0.5, 1], system)
    with h5py.File(original) as whole, h5py.File(part) as file:
        for name in ("domBeg1", "domBeg2", "g_x2stretch", "geometry", "logr", "dx"):
            assert file["level_0"].attrs[name] == whole["level_0"].attrs[name]


@pytest.mark.parametrize(
    ("attributes", "what"), [({"logr": 1}, "logarithmic"), ({"geometry": 3}, "polar")]
)
def test_a_geometry_of_pluto_that_cannot_be_expressed_gets_a_warning(attributes, what):
    assert what in command("compress", pluto_file(**attributes), "-o", "a.h5", "--lossless").stderr
    assert what in command("decompress", "a.h5", "-o", "native", "--to", "plotfile").stderr


def test_a_protected_archive_opens_as_before():
    archive = compress(write_chombo(SMALL), "--lossless", "--parity", "2%")
    assert_same(read_chombo(archive), SMALL.all_values())
    run("h5dump", archive)


def test_a_lossless_run_keeps_the_bytes_of_a_deflated_plotfile():
    Path("run").mkdir()
    original = Path(write_chombo(SMALL, "run/plot.hdf5", compression="gzip"))
    command("compress", "run", "-o", "archives/", "--lossless")
    assert (restore("archives") / "plot.hdf5").read_bytes() == original.read_bytes()
