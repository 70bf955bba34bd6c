"""Archives of earlier releases open in Python, in yt and through the plugin, with the values that
the command restores. `tests/cli/frozen.rs` checks that those never change."""

import h5py
import numpy as np
import pytest
import yt
from plotfiles import assert_same, read_chombo, read_native
from support import DATA, restore

import amric

yt.set_log_level("error")

FROZEN = sorted((DATA.parent / "frozen").glob("*.h5"))
pytestmark = pytest.mark.parametrize("archive", FROZEN, ids=lambda path: path.stem)


def is_nodal(archive):
    return any(amric.open(archive).levels[0].nodal)


def restored(archive):
    """The fields of each box of each level. `read_native` knows one of the four kinds of Cell_H."""
    if is_nodal(archive) or amric.info(archive).format == "hdf5":
        return read_native(restore(archive, "--to", "plotfile"))
    return read_chombo(restore(archive, "--to", "hdf5"))


def test_python_reads_every_box(archive):
    data = amric.open(archive)
    fields = [data[number].read() for number in range(len(data.fields))]
    found = [
        [np.stack(box) for box in zip(*level, strict=True)] for level in zip(*fields, strict=True)
    ]
    assert_same(found, restored(archive))


def test_yt_reads_every_grid(archive):
    if is_nodal(archive):
        with pytest.raises(ValueError, match=r"yt cannot express .* on nodes"):
            yt.load(archive)
        return
    ds, ghost = yt.load(archive), amric.open(archive).levels[0].ghost
    inner = tuple(slice(width, -width or None) for width in ghost)
    boxes = [box for level in restored(archive) for box in level]
    for grid, box in zip(ds.index.grids, boxes, strict=True):
        for name, field in ds.index.field_indexes.items():
            expected = box[field].T[inner].reshape(grid.ActiveDimensions)
            np.testing.assert_array_equal(grid["boxlib", name].d, expected)


def test_the_plugin_decodes_every_chunk(archive):
    expected, about = restored(archive), amric.info(archive).archive
    if about.view and about.covered == "keep":
        assert_same(read_chombo(archive), expected)
        return
    with h5py.File(archive) as file:
        levels = [file[f"amric/level_{n}"][...] for n in range(len(expected))]
    # Only the finest level is sure to have no dropped cells.
    assert np.isin(np.concatenate(expected[-1], axis=None), levels[-1]).all()
