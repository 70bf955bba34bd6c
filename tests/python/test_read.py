"""`amric.open`, on archives and plotfiles alike."""

import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest
import yt
from plotfiles import NESTED, PLOTS, Plot, read_native, write_chombo, write_native
from support import DATA, FORMATS, command, compress, flip_a_bit, restore

import amric

yt.set_log_level("error")


def assert_equal(found, expected):
    np.testing.assert_array_equal(found, expected, strict=True)


def painted(plot, values, level, canvas):
    """`canvas`, which spans the level's domain, with the valid cells of its boxes on it."""
    corner = plot.domain(level)[0]
    inner = (slice(plot.ghost, -plot.ghost or None),) * plot.dims
    for (lo, hi), stored in zip(plot.levels[level], values[level], strict=True):
        canvas[tuple(map(slice, lo - corner, hi + 1 - corner))[::-1]] = stored[1][inner]
    return canvas


def covering(plot, values, level):
    canvas = np.full(np.diff(plot.domain(0), axis=0)[0, ::-1] + 1, np.nan, plot.dtype)
    for n in range(level + 1):
        for axis in range(plot.dims) if n else ():
            canvas = canvas.repeat(plot.ratios[n - 1], axis)
        canvas = painted(plot, values, n, canvas)
    return canvas


@pytest.mark.parametrize("kind", ["plotfile", "keep", "drop"])
@pytest.mark.parametrize("name", ["nested", "float32 with ghosts", "2d", "split box"])
def test_every_read_gives_the_restored_values(name, kind):
    plot = PLOTS[name]
    path = folder = write_native(plot)
    if kind != "plotfile":
        path = compress(folder, "--rel", 1e-3, "--covered", kind)
        folder = restore(path)
    data, values = amric.open(path, threads=3), read_native(folder)
    field = data["xmom"]
    assert data.is_archive == (kind != "plotfile")
    for level, boxes in enumerate(field.read()):
        for found, stored in zip(boxes, values[level], strict=True):
            assert_equal(found, stored[1])
        assert_equal(field.box(level, -1), values[level][-1][1])
        assert_equal(field.boxes(level, [0, 0])[1], values[level][0][1])

        filled = covering(plot, values, level)
        holed = painted(plot, values, level, np.full_like(filled, np.nan))
        assert_equal(field.covering_grid(level), filled)
        assert_equal(field.region(level), holed)
        lo, hi = plot.domain(level) + np.array([[3], [-2]])
        part = (slice(3, -2),) * plot.dims
        assert_equal(field.covering_grid(level, lo, hi), filled[part])
        assert_equal(field.region(level, lo, hi), holed[part])


def test_the_geometry_is_that_of_the_plotfile():
    plot = PLOTS["float32 with ghosts"]
    for path in (write_native(plot), compress("plotfile")):
        data = amric.open(path)
        assert (data.dims, data.time, data.fields) == (3, plot.time, plot.fields)
        assert [data.prob_lo, data.prob_hi] == list(map(tuple, plot.extent(0, plot.domain(0))))
        for n, level in enumerate(data.levels):
            assert np.array_equal([level.lo, level.hi], plot.domain(n))
            assert np.array_equal(level.boxes, plot.levels[n])
            assert level.cell_size == tuple(plot.spacing(n))
            assert (level.ghost, level.dtype, level.step) == ((2, 2, 2), np.float32, 7)
            firsts = [axis[0] for axis in data.coordinates(n)]
            assert firsts == list(plot.prob_lo + plot.spacing(n) / 2)


@pytest.mark.parametrize(
    "plotfile",
    [DATA / "nyx32", *(FORMATS / name for name in ("three-levels", "ratio-4", "warpx-2d"))],
    ids=lambda path: path.name,
)
def test_covering_grids_equal_yts(plotfile):
    archive = compress(plotfile)
    for path, folder in [(plotfile, plotfile), (archive, restore(archive))]:
        data, ds = amric.open(path), yt.load(folder, hint="BoxlibDataset")
        ds.force_periodicity()
        for n, level in enumerate(data.levels):
            sides = [*level.shape[::-1], 1][:3]
            grid = ds.covering_grid(n, ds.domain_left_edge, sides)["boxlib", data.fields[0]].d
            assert_equal(data[0].covering_grid(n), grid.T.reshape(level.shape))


def test_a_covering_grid_follows_a_ratio_that_differs_between_axes():
    field = amric.open(FORMATS / "ratio-2-2-1")[0]
    coarse, fine = field.region(0).repeat(2, 1).repeat(2, 2), field.region(1)
    assert np.isnan(fine).any()
    assert_equal(field.covering_grid(1), np.where(np.isnan(fine), coarse, fine))


def test_cells_outside_the_domain_are_nan():
    data = amric.open(FORMATS / "three-levels")
    wider = data[0].covering_grid(1, np.array(data.levels[1].lo) - 1, data.levels[1].hi)
    assert_equal(wider, np.pad(data[0].covering_grid(1), (1, 0), constant_values=np.nan))


def test_an_hdf5_plotfile_opens_too():
    plot = Plot(NESTED, ghost=1)
    assert_equal(amric.open(write_chombo(plot))["xmom"].box(1, 2), plot.all_values()[1][2][1])


def test_a_repeated_name_is_reached_by_its_number():
    plot = replace(PLOTS["2d"], fields=("a", "b", "a"))
    data, values = amric.open(write_native(plot)), plot.all_values()[0][0]
    assert_equal(data["a"].box(0, 0), values[0])
    assert_equal(data[2].box(0, 0), values[2])


@pytest.mark.parametrize(
    ("read", "why"),
    [
        (lambda data: data["speed"], "no field 'speed' among .*density"),
        (lambda data: data[0].box(2, 0), "no level 2 among 2"),
        (lambda data: data[0].box(0, 8), "no box 8 among 8"),
        (lambda data: data[0].region(0, (0, 0), (1, 1)), "3 indices"),
        (lambda data: data[0].region(0, (5, 0, 0), (4, 1, 1)), "empty"),
        (lambda data: data[0].covering_grid(1, [-(2**31)] * 3, [2**31] * 3), "too large"),
        (lambda data: data[0].region(0, [0] * 3, [2**70] * 3), "32 bits"),
        (lambda data: data.close() or data[0].box(0, 0), "closed"),
    ],
)
def test_what_is_not_there_is_refused(read, why):
    with pytest.raises(amric.UsageError, match=why):
        read(amric.open(compress(FORMATS / "header-v1")))


def test_what_is_no_plotfile_is_refused():
    with pytest.raises(FileNotFoundError, match="absent"):
        amric.open("absent")
    Path("notes.txt").write_text("no values here")
    with pytest.raises(amric.InputError, match=r"notes\.txt"):
        amric.open("notes.txt")


def test_damage_spoils_only_the_reads_that_touch_it():
    archive = compress(FORMATS / "header-v1")
    expected = amric.open(archive)[1].covering_grid(1)
    with h5py.File(archive) as file:
        chunk = file["amric/level_0"].id.get_chunk_info(0)
    flip_a_bit(archive, chunk.byte_offset + chunk.size // 2)
    data = amric.open(archive)
    assert_equal(data[1].covering_grid(1), expected)
    with pytest.raises(amric.DamagedError, match='damaged in field "density", level 0'):
        data[0].covering_grid(1)


def total(data):
    return data["xmom"].region(0).sum()


def test_threads_share_a_dataset_and_other_processes_get_it():
    plot = PLOTS["shuffled chunks"]
    data = amric.open(compress(write_native(plot), "--lossless"))
    with ThreadPoolExecutor(4) as pool:
        boxes = list(pool.map(lambda n: data["xmom"].box(0, n), range(len(plot.levels[0]))))
    for found, stored in zip(boxes, plot.all_values()[0], strict=True):
        assert_equal(found, stored[1])
    expected = total(data)
    assert total(pickle.loads(pickle.dumps(data))) == expected
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(total, [data]).get(timeout=100) == expected


@pytest.mark.parametrize("compressed", [False, True])
def test_extract_writes_a_covering_grid(compressed):
    plot = PLOTS["float32 with ghosts"]
    path = compress(write_native(plot), "--lossless") if compressed else write_native(plot)
    command("extract", path, "-o", "out.npy", "--field", "xmom", "--level", 2, "--covering-grid")
    assert_equal(np.load("out.npy"), covering(plot, plot.all_values(), 2))
