"""Reading a part of an archive: `extract`, and `decompress` with `--fields` and `--max-level`."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from plotfiles import NESTED, PLOTS, Plot, assert_same, read_chombo, read_native, write_native
from support import DATA, FAILURE, FORMATS, USAGE, command, compress, flip_a_bit, restore


def extract(archive, *options, field="xmom"):
    command("extract", archive, "-o", "out.npy", "--force", "--field", field, *options)
    return np.load("out.npy")


def corners(lo, hi):
    return "--lo", ",".join(map(str, lo)), "--hi", ",".join(map(str, hi))


def painted(plot, level, values, lo, hi):
    """The valid cells of a level's boxes on a region, and NaN elsewhere."""
    canvas = np.full((hi - lo + 1)[::-1], np.nan, plot.dtype)
    for box, stored in zip(plot.levels[level], values[level], strict=True):
        first, end = np.maximum(box[0], lo), np.minimum(box[1], hi) + 1
        if (first < end).all():
            to, at = ([first - o, end - o] for o in (lo, box[0] - plot.ghost))
            canvas[tuple(map(slice, *to))[::-1]] = stored[1][tuple(map(slice, *at))[::-1]]
    return canvas


@pytest.mark.parametrize("covered", ["keep", "drop"])
@pytest.mark.parametrize("name", ["nested", "float32 with ghosts", "2d", "split box"])
def test_extract_gives_the_restored_box_level_or_region(name, covered):
    plot = PLOTS[name]
    archive = compress(write_native(plot), "--rel", 1e-3, "--covered", covered)
    restored = read_native(restore(archive))
    for level in (0, 1):
        found = extract(archive, "--level", level, "--box", 0)
        np.testing.assert_array_equal(found, restored[level][0][1], strict=True)
        lo, hi = plot.levels[level][0] + np.array([[3], [5]])
        found = extract(archive, "--level", level, *corners(lo, hi))
        np.testing.assert_array_equal(found, painted(plot, level, restored, lo, hi), strict=True)
    np.testing.assert_array_equal(extract(archive), painted(plot, 0, restored, *plot.domain(0)))


@pytest.mark.parametrize(("name", "shape"), [("nodal", (17, 17, 17)), ("1d-three-levels", None)])
def test_extract_takes_the_whole_domain_of_nodes_and_of_one_axis(name, shape):
    found = extract(compress(FORMATS / name, "--lossless"), field="density")
    boxes = [box[0] for box in read_native(FORMATS / name)[0]]
    assert found.shape == (shape or (sum(map(len, boxes)),))
    assert np.array_equal(np.unique(found), np.unique(np.concatenate(boxes, axis=None)))


@pytest.mark.parametrize(
    ("options", "why"),
    [
        (["--field", "speed"], "density"),
        (["--field", "xmom", "--level", 2], "no level 2"),
        (["--field", "xmom", "--box", 8], "no box 8"),
        (["--field", "xmom", *corners([0, 0], [1, 1])], "3 indices"),
        (["--field", "xmom", *corners([5, 0, 0], [4, 1, 1])], "empty"),
        (["--field", "xmom", *corners([-(2**31)] * 3, [2**31 - 1] * 3)], "too large"),
    ],
)
def test_extract_refuses_what_is_not_there(options, why):
    archive = compress(FORMATS / "header-v1")
    assert why in command("extract", archive, "-o", "out.npy", *options, status=USAGE).stderr
    assert not Path("out.npy").exists()


@pytest.mark.parametrize("covered", ["keep", "drop"])
@pytest.mark.parametrize(("to", "read"), [("plotfile", read_native), ("hdf5", read_chombo)])
def test_a_part_has_the_values_of_the_whole(covered, to, read):
    plotfile = write_native(Plot(NESTED, fields=("a", "b", "c")))
    archive = compress(plotfile, "--rel", 1e-3, "--covered", covered)
    expected = [[box[[2, 0]] for box in boxes] for boxes in read_native(restore(archive))[:2]]
    part = restore(archive, "--fields", "c,a", "--max-level", 1, "--to", to, to="part")
    assert_same(read(part), expected)


def test_a_part_of_an_hdf5_original_is_an_hdf5_file():
    archive = compress(DATA / "hdf5/amrex-multi.h5", "--lossless")
    part = restore(archive, "--fields", "temperature", "--max-level", 0)
    expected = [box[1:2] for box in read_native(DATA / "hdf5/same-data")[0]]
    assert_same(read_chombo(part), [expected])


def test_a_part_needs_only_its_own_chunks():
    archive = compress(FORMATS / "header-v1")
    expected = [box[1:2] for box in read_native(restore(archive))[0]]
    with h5py.File(archive) as file:
        chunks = [file[f"amric/level_{n // 3}"].id.get_chunk_info(n % 3) for n in range(6)]
    for chunk in chunks[:1] + chunks[2:]:
        flip_a_bit(archive, chunk.byte_offset + chunk.size // 2)
    assert np.array_equal(extract(archive, "--box", 3), expected[3][0])
    part = restore(archive, "--fields", "xmom", "--max-level", 0, to="part")
    assert_same(read_native(part), [expected])
    failed = command("extract", archive, "-o", "bad.npy", "--field", "tracer", status=FAILURE)
    assert 'damaged in field "tracer", level 0' in failed.stderr
