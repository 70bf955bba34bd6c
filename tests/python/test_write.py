"""`amric.write`."""

import os
from dataclasses import replace

import numpy as np
import pytest
import yt
from plotfiles import PLOTS, assert_same, read_native, write_native
from support import restore

import amric


def smooth(*shape, dtype="f8"):
    return np.sin(np.arange(np.prod(shape)).reshape(shape) / 50).astype(dtype)


@pytest.mark.parametrize(
    "array",
    [
        smooth(9, 20, 31),
        smooth(20, 31, dtype="f4"),
        smooth(1000),
        smooth(9, 20, 31).T,
        smooth(9, 20, 31, dtype=">f4")[::-1, ::2],
    ],
    ids=["3d", "2d float32", "1d", "transposed", "big-endian and strided"],
)
def test_one_array_comes_back_within_its_bound(array):
    report = amric.write(array, "a.h5", abs=1e-3)
    found = amric.open("a.h5")["data"].region(0)
    assert (found.shape, found.itemsize) == (array.shape, array.itemsize)
    assert 0 < np.abs(found - array).max() <= 1e-3
    assert report.raw_bytes == array.nbytes


def test_named_arrays_have_their_bounds_and_geometry():
    fields = {"density": 2 + smooth(4, 8, 16), "mask": smooth(4, 8, 16, dtype="f4")}
    place = {"prob_lo": (-1, 0, 2), "prob_hi": (1, 4, 3), "time": 2.5}
    amric.write(fields, "a.h5", rel=1e-2, field={"mask": "lossless"}, **place)
    data, ds = amric.open("a.h5"), yt.load("a.h5")
    assert np.array_equal(data["mask"].region(0), fields["mask"])
    assert not np.array_equal(data["density"].region(0), fields["density"])
    assert data.levels[0].cell_size == (0.125, 0.5, 0.25)
    assert (ds.domain_right_edge.d.tolist(), float(ds.current_time)) == ([1, 4, 3], 2.5)


def levels_of(plot):
    return [
        amric.LevelData(
            domain=plot.domain(n),
            boxes=boxes,
            values={name: [box[f] for box in values] for f, name in enumerate(plot.fields)},
            step=7,
        )
        for n, (boxes, values) in enumerate(zip(plot.levels, plot.all_values(), strict=True))
    ]


@pytest.mark.parametrize("name", ["nested", "float32 with ghosts", "2d"])
def test_levels_restore_to_their_plotfile_without_ghost_cells(name):
    plot = PLOTS[name]
    lo, hi = plot.extent(0, plot.domain(0))
    amric.write(levels_of(plot), "a.h5", lossless=True, prob_lo=lo, prob_hi=hi, time=plot.time)
    expected = write_native(replace(plot, ghost=0))
    assert_same(read_native(restore("a.h5")), read_native(expected))
    assert amric.info("a.h5").levels == amric.info(expected).levels


def test_values_may_lie_on_nodes():
    values = smooth(8, 9)
    level = amric.LevelData(
        domain=[(0, 0), (7, 7)],
        boxes=[[(0, 0), (8, 7)]],
        values={"u": [values]},
        nodal=(True, False),
    )
    amric.write([level], "a.h5", lossless=True)
    data = amric.open("a.h5")
    assert np.array_equal(data["u"].region(0), values)
    assert [axis[0] for axis in data.coordinates(0)] == [0, 0.5]


FLAT = levels_of(PLOTS["2d"])


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (np.arange(8), "int64; convert"),
        (np.ma.masked_less(smooth(8), 0.1), "has a mask"),
        (smooth(2, 2, 2, 2), "not 4"),
        (smooth(0, 3), "no cells"),
        ({}, "one shape"),
        ({"a": smooth(3), "b": smooth(4)}, "one shape"),
        ([FLAT[0], replace(FLAT[1], values={})], "level 1 has the fields"),
        ([replace(FLAT[0], boxes=FLAT[0].boxes[:1])], "has 2 of 1 boxes"),
        (
            [replace(FLAT[0], values={"a": [smooth(16, 9)] * 2})],
            r"shape \(16, 9\), and needs \(16, 8\)",
        ),
        ([replace(FLAT[0], boxes=[FLAT[0].boxes[0]] * 2)], "overlaps"),
    ],
)
def test_what_cannot_be_stored_is_refused(data, why):
    with pytest.raises(amric.UsageError, match=why):
        amric.write(data, "a.h5", rel=1e-3)
    assert not os.listdir()
