"""The Chombo view, inside an archive and as a side file, in h5py and HDF5's tools."""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from plotfiles import (
    NESTED,
    PLOTS,
    VALUES,
    Plot,
    assert_same,
    read_chombo,
    read_native,
    tiles,
    write_native,
)
from support import DATA, FAILURE, FORMATS, USAGE, command, compress, flip_a_bit, restore, run

SAMPLES = [
    "1d-three-levels",
    "empty-fine-level",
    "float32-big-endian",
    "ghost-cells",
    "odd-boxes",
    "ratio-2-2-1",
    "special-values",
    "unaligned-fine",
    "warpx-2d",
]


def has_view(archive):
    with h5py.File(archive) as file:
        found = "level_0" in file
    assert json.loads(command("info", archive, "--json").stdout)["archive"]["view"] == found
    return found


@pytest.mark.parametrize("name", [*PLOTS, *SAMPLES])
def test_the_view_and_a_plain_file_show_what_is_restored(name):
    archive = compress(write_native(PLOTS[name]) if name in PLOTS else FORMATS / name)
    restored = read_native(restore(archive))
    assert_same(read_chombo(archive), restored)
    assert_same(read_chombo(restore(archive, "--to", "hdf5", to="plain.h5")), restored)


def test_pieces_of_one_box_that_share_a_chunk_show_in_their_places():
    plot = Plot([tiles([0, 70], [0, 170], [0, 180])], fields=("a",), ghost=1, dtype="<f4")
    assert_same(read_chombo(compress(write_native(plot), "--lossless")), plot.all_values())


@pytest.mark.parametrize("preset", ["fast", "balanced", "sz-lr", "sz-interp"])
def test_h5dump_reads_every_preset_through_the_view(preset):
    archive = compress(DATA / "nyx32", "--rel", 1e-3, "--preset", preset)
    for n, boxes in enumerate(read_native(restore(archive))):
        run("h5dump", "-d", f"/level_{n}/{VALUES}", "-b", "LE", "-o", "dump", archive)
        assert Path("dump").read_bytes() == np.concatenate(boxes, axis=None).tobytes()


def test_without_the_plugin_reading_fails():
    archive = compress(FORMATS / "header-v1")
    run("h5dump", "-d", f"/level_0/{VALUES}", archive, status=FAILURE, HDF5_PLUGIN_PATH=".")


def test_h5repack_makes_the_view_a_plain_dataset():
    archive = compress(write_native(PLOTS["nested"]))
    run("h5repack", "-l", "CONTI", archive, "plain.h5")
    with h5py.File("plain.h5") as file:
        assert not file[f"level_0/{VALUES}"].is_virtual
    assert_same(read_chombo("plain.h5"), read_native(restore(archive)))


def test_the_attributes_place_the_grid():
    plot = PLOTS["nested"]
    with h5py.File(compress(write_native(plot))) as file:
        assert (file.attrs["time"], file.attrs["iteration"]) == (plot.time, 7)
        assert [file.attrs[f"component_{n}"].decode() for n in range(2)] == list(plot.fields)
        assert list(file["level_0"].attrs["prob_domain"]) == list(plot.domain(0).ravel())
        for n, boxes in enumerate(plot.levels):
            level = file[f"level_{n}"]
            assert list(level.attrs["vec_dx"]) == list(plot.spacing(n))
            assert level["boxes"][...].tolist() == [tuple(box.ravel()) for box in boxes]
            corner = list(file.attrs["prob_lo"]) + boxes[0][0] * plot.spacing(n)
            assert list(corner) == list(plot.extent(n, boxes[0])[0])


def test_dropped_cells_show_the_value_nearest_to_zero():
    plot = Plot([tiles([0, 8, 16], [0, 16]), tiles([8, 24], [4, 12])])
    archive = compress(write_native(plot), "--rel", 1e-3, "--covered", "drop")
    expected, original = read_native(restore(archive)), plot.all_values()
    stand_in = np.min(original[0], axis=(0, 2, 3))[:, None, None]
    expected[0][0][:, 2:6, 4:] = expected[0][1][:, 2:6, :4] = stand_in
    assert_same(read_chombo(archive), expected)


def test_a_moved_and_renamed_archive_keeps_its_view():
    archive = compress(write_native(PLOTS["nested"]))
    expected = read_native(restore(archive))
    Path("elsewhere").mkdir()
    assert_same(read_chombo(archive.rename("elsewhere/100% new.h5")), expected)


def test_a_side_file_shows_chosen_fields_and_levels_and_moves_with_its_archive():
    Path("run").mkdir()
    plot = Plot(NESTED, fields=("a", "b", "c"), ghost=1)
    archive = compress(write_native(plot), to="run/50%b.h5")
    expected = [[box[[2, 0]] for box in boxes] for boxes in read_native(restore(archive))[:2]]
    for view in ("run/near.h5", "far.h5"):
        command("view", archive, "-o", view, "--fields", "c,a", "--max-level", 1)
    Path("other").mkdir()
    assert_same(read_chombo(shutil.move("far.h5", "other")), expected)
    assert_same(read_chombo(Path("run").rename("moved") / "near.h5"), expected)


def test_a_side_file_whose_archive_is_gone_shows_no_numbers():
    archive = compress(FORMATS / "header-v1")
    command("view", archive, "-o", "view.h5")
    archive.unlink()
    assert np.isnan(read_chombo("view.h5")[0]).all()


def test_view_replaces_nothing_unasked_and_never_its_archive():
    archive = compress(FORMATS / "header-v1")
    before = archive.read_bytes()
    Path("taken").write_text("mine")
    assert command("view", archive, "-o", "taken", status=None).returncode != 0
    assert command("view", archive, "-o", archive, "--force", status=None).returncode != 0
    assert (Path("taken").read_text(), archive.read_bytes()) == ("mine", before)


@pytest.mark.parametrize(("boxes", "embedded"), [(1024, True), (1025, False)])
def test_above_its_size_limit_the_view_is_a_side_file(boxes, embedded):
    plot = Plot([tiles(range(0, 2 * boxes + 1, 2))], fields=tuple(f"f{n}" for n in range(64)))
    archive = compress(write_native(plot), "--lossless")
    assert has_view(archive) == embedded
    command("view", archive, "-o", "view.h5", "--fields", "f63")
    assert_same(read_chombo("view.h5"), [[box[63:] for box in plot.all_values()[0]]])


@pytest.mark.parametrize(("name", "why"), [("nodal", "nodes"), ("warpx-particles-only", "fields")])
def test_what_the_layout_cannot_hold_has_no_view(name, why):
    archive = compress(FORMATS / name)
    assert not has_view(archive)
    for words in (["view"], ["decompress", "--to", "hdf5"]):
        assert why in command(*words, archive, "-o", "out.h5", status=USAGE).stderr
    assert list(Path().iterdir()) == [Path(archive.name)]


def test_a_damaged_chunk_is_a_read_error_and_spares_the_others():
    archive = compress(FORMATS / "header-v1")
    expected = read_native(restore(archive))
    with h5py.File(archive) as file:
        chunk = file["amric/level_0"].id.get_chunk_info(1)
    flip_a_bit(archive, chunk.byte_offset + chunk.size // 2)
    density = expected[0][0][0].ravel()
    with h5py.File(archive) as file:
        view = file[f"level_0/{VALUES}"]
        with pytest.raises(OSError, match="read data"):
            view[density.size : 2 * density.size]
        assert np.array_equal(view[: density.size], density)
    run("h5dump", "-d", f"/level_0/{VALUES}", archive, status=FAILURE)
