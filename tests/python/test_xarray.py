"""The xarray back end."""

import pickle
from dataclasses import replace

import h5py
import numpy as np
import pytest
import xarray as xr
from dask.distributed import Client, LocalCluster
from plotfiles import PLOTS, Plot, tiles, write_native
from support import FORMATS, compress, flip_a_bit

import amric
from amric._xarray.blocks import MOST_VALUES


@pytest.mark.parametrize("name", ["nested", "float32 with ghosts", "2d"])
def test_a_level_is_its_covering_grid_on_physical_coordinates(name):
    plot = PLOTS[name]
    for path in (write_native(plot), compress("plotfile")):
        found, field = xr.open_dataset(path, engine="amric", level=1), amric.open(path)["xmom"]
        assert found.xmom.dims == ("z", "y", "x")[-plot.dims :]
        np.testing.assert_array_equal(found.xmom.values, field.covering_grid(1), strict=True)
        holed = xr.open_dataset(path, engine="amric", level=1, fill=False, drop_variables="density")
        assert list(holed) == ["xmom"]
        np.testing.assert_array_equal(holed.xmom.values, field.region(1), strict=True)
        ends = plot.extent(1, plot.domain(1)) + np.outer([0.5, -0.5], plot.spacing(1))
        assert [
            found[axis].values[[0, -1]].tolist() for axis in "xyz"[: plot.dims]
        ] == ends.T.tolist()
        assert found.time == plot.time


@pytest.mark.parametrize(
    "key",
    [
        np.s_[3, -1, 5],
        np.s_[2:9, 4],
        np.s_[1::3, ::-2, 5:30:7],
        np.s_[::-1, 4:4],
        np.s_[[7, 0, 2], :, 3],
    ],
    ids=str,
)
def test_any_selection_is_that_of_the_whole(key):
    plotfile = write_native(PLOTS["nested"])
    lazy = xr.open_dataset(plotfile, engine="amric", level=1).xmom
    expected = xr.DataArray(amric.open(plotfile)["xmom"].covering_grid(1))[key].values
    np.testing.assert_array_equal(lazy[key].values, expected, strict=True)


def test_nothing_is_read_before_it_is_needed():
    archive = compress(FORMATS / "header-v1")
    with h5py.File(archive) as file:
        flip_a_bit(archive, file["amric/level_0"].id.get_chunk_info(0).byte_offset + 9)
    found = xr.open_dataset(archive, engine="amric")
    assert np.isfinite(found.xmom).all()
    with pytest.raises(amric.DamagedError):
        found.density.load()


def test_names_that_repeat_or_are_a_coordinates_are_numbered():
    plotfile = write_native(replace(PLOTS["2d"], fields=("x", "a", "a", "time")))
    assert list(xr.open_dataset(plotfile, engine="amric")) == ["x_2", "a", "a_2", "time_2"]


def test_blocks_are_the_chunks_and_a_cluster_reduces_them():
    cuts = range(0, 129, 32)
    plot = Plot([tiles(cuts, cuts, range(0, 257, 32)), tiles(*[[8, 24]] * 3)], fields=("a",))
    archive = compress(write_native(plot), "--rel", 1e-3, "--preset", "fast")
    coarse, fine = (xr.open_dataset(archive, engine="amric", level=n, chunks={}).a for n in (0, 1))
    assert coarse.chunks == ((64,) * 4, (128,), (128,))
    assert 1 < fine.data.npartitions < 1000
    assert np.prod(fine.data.chunksize) <= MOST_VALUES
    expected = amric.open(archive)["a"].region(0).max(axis=(1, 2))
    assert np.array_equal(pickle.loads(pickle.dumps(coarse)).max(["y", "x"]), expected)
    cluster = LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster):
        assert np.array_equal(coarse.max(["y", "x"]), expected)


def test_many_archives_make_a_time_series():
    for step in range(6):
        amric.write(
            np.full((2, 3, 4), step + 0.5), f"plt{step}.h5", lossless=True, time=10.0 * step
        )
    series = xr.open_mfdataset("plt?.h5", engine="amric", combine="nested", concat_dim="time")
    assert series["data"].dims == ("time", "z", "y", "x")
    assert series.time.values.tolist() == [0, 10, 20, 30, 40, 50]
    assert series["data"].mean(["z", "y", "x"]).values.tolist() == [n + 0.5 for n in range(6)]
