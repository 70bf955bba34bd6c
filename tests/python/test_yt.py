"""The yt frontend, against what yt makes of the restored plotfile."""

import pickle
import sys
import zlib
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest
import yt
import zstandard
from plotfiles import NESTED, PLOTS, Plot, ragged, read_native, tiles, write_chombo, write_native
from support import DATA, FORMATS, command, compress, flip_a_bit, restore, run
from yt.data_objects.static_output import Dataset
from yt.frontends.chombo.api import ChomboDataset
from yt.utilities.exceptions import YTUnidentifiedDataType

from amric._yt import nesting

yt.set_log_level("error")

FLAT = PLOTS["2d"]
GENERATED = {
    "nested": PLOTS["nested"],
    "cylindrical": replace(FLAT, prob_lo=(0.0, -1.0), coordinate_system=1),
    "spherical": Plot([tiles([0, 8, 16]), tiles([4, 12])], prob_lo=(0.0,), coordinate_system=2),
    "ratios 2 and 4": Plot([*FLAT.levels, tiles([0, 16], [24, 40])], ratios=(2, 4)),
}
SAMPLES = ["1d-three-levels", "empty-fine-level", "float32", "odd-boxes", "odd-names", "ratio-3"]
UNIFORM = {"cell_size": (0.25,) * 3, "prob_lo": (0.0,) * 3}


@pytest.fixture(autouse=True)
def _fresh_offset(monkeypatch):
    """yt writes a plotfile's first index into an array that all datasets share."""
    monkeypatch.setattr(Dataset, "domain_offset", np.zeros(3, int))


def assert_equal(found, expected):
    assert str(found.units) == str(expected.units)
    np.testing.assert_array_equal(found.d, expected.d, strict=True)


def assert_alike(ours, native):
    assert isinstance(ours, type(native))
    for name in ("domain_left_edge", "domain_right_edge", "current_time", "length_unit"):
        assert_equal(getattr(ours, name), getattr(native, name))
    for name in ("geometry", "dimensionality", "periodicity", "refine_by"):
        assert getattr(ours, name) == getattr(native, name)
    fields = [field for field in native.field_list if field[0] == "boxlib"]
    assert ours.field_list == native.field_list
    children = [[[child.id for child in g.Children] for g in d.index.grids] for d in (ours, native)]
    assert children[0] == children[1]

    def results(ds):
        cells, last = ds.all_data(), fields[-1]
        yield from (cells[field] for field in [*fields, ("index", "cell_volume")])
        yield from (cells["index", axis] for axis in ds.coordinates.axis_order)
        yield ds.slice(2, ds.domain_center[2])[last]
        if native.refine_by == 2 and not native.domain_offset.any():
            yield ds.proj(last, 2)[last]
        yield ds.covering_grid(0, ds.domain_left_edge, ds.domain_dimensions)[last]

    for found, expected in zip(results(ours), results(native), strict=True):
        assert_equal(found, expected)


def assert_grids_hold(ds, levels, ghost=0, tolerance=0):
    boxes = [box for boxes in levels for box in boxes]
    for grid, box in zip(ds.index.grids, boxes, strict=True):
        inner = box[(slice(None), *[slice(ghost, -ghost or None)] * ds.dimensionality)]
        for name, field in ds.index.field_indexes.items():
            expected = inner[field].T.reshape(grid.ActiveDimensions)
            np.testing.assert_allclose(grid["boxlib", name].d, expected, rtol=tolerance)


@pytest.mark.parametrize("name", [*GENERATED, *SAMPLES])
def test_an_archive_is_like_its_restored_plotfile(name):
    archive = compress(write_native(GENERATED[name]) if name in GENERATED else FORMATS / name)
    assert_alike(yt.load(archive), yt.load(restore(archive)))


@pytest.mark.parametrize(
    ("plotfile", "code", "unit"),
    [(DATA / "nyx32", "Nyx", "Mpc"), (FORMATS / "warpx-2d", "WarpX", "m")],
)
def test_the_notes_of_a_code_give_its_units_and_parameters(plotfile, code, unit):
    archive = compress(plotfile)
    ours, native = yt.load(archive), yt.load(restore(archive), hint=code)
    assert_alike(ours, native)
    assert str(ours.length_unit.units) == unit
    assert ours.parameters.items() <= native.parameters.items()
    assert ours.cosmological_simulation == (code == "Nyx")
    assert ours.current_redshift == native.current_redshift


def test_a_domain_that_starts_below_zero_can_be_projected():
    ds, field = yt.load(compress(write_native(PLOTS["nested"]))), ("boxlib", "xmom")
    image, cells = ds.proj(field, 2), ds.all_data()
    total = (image[field].d * 4 * image["pdx"].d * image["pdy"].d).sum()
    assert total == pytest.approx((cells[field].d * cells["index", "cell_volume"].d).sum(), 1e-12)


def test_yt_needs_no_import_and_no_plugin_path():
    compress(FORMATS / "negative-lo", "--lossless")
    script = "import yt; ds = yt.load('archive.h5'); print(ds.all_data()['gas', 'density'].d.max())"
    printed = run(sys.executable, "-c", script, HDF5_PLUGIN_PATH=".").stdout
    native = yt.load(FORMATS / "negative-lo")
    assert float(printed) == native.all_data()["gas", "density"].d.max()


@pytest.mark.parametrize("name", ["float32 with ghosts", "shuffled chunks", "split box"])
def test_grids_hold_the_restored_values_without_the_view(name):
    archive = compress(write_native(PLOTS[name]))
    with h5py.File(archive, "r+") as file:
        for member in set(file) - {"amric"}:
            del file[member]
    assert_grids_hold(yt.load(archive), read_native(restore(archive)), PLOTS[name].ghost)


def test_special_values_come_through():
    archive = compress(FORMATS / "special-values")
    assert_grids_hold(yt.load(archive), read_native(restore(archive)))


@pytest.mark.parametrize(("name", "rounding"), [("nested", 1e-14), ("float32 with ghosts", 3e-7)])
def test_dropped_cells_are_refilled(name, rounding):
    archive = compress(write_native(PLOTS[name]), "--rel", 1e-3, "--covered", "drop")
    ds, restored = yt.load(archive), read_native(restore(archive))
    assert_grids_hold(ds, restored, PLOTS[name].ghost, rounding)
    coarse = ds.all_data()
    coarse.max_level = 0
    expected = [grid["boxlib", "xmom"].d for grid in ds.index.select_grids(0)]
    assert np.array_equal(coarse["boxlib", "xmom"].d, np.concatenate(expected, axis=None))


def test_repeated_names_are_numbered():
    plot = replace(FLAT, fields=("a", "a", "a_2", "é/[x] ", "a"))
    ds = yt.load(compress(write_native(plot), "--lossless"))
    assert list(ds.index.field_indexes) == ["a", "a_3", "a_2", "é/[x]", "a_4"]
    assert_grids_hold(ds, plot.all_values())


@pytest.mark.parametrize(
    ("plot", "why"),
    [
        ("nodal", "on nodes"),
        ("ratio-2-2-1", r"\[2, 2, 1\] differs between axes"),
        ("unaligned-fine", "parts of coarse cells"),
        (Plot([*FLAT.levels, tiles([0, 12], [18, 24])], ratios=(2, 3)), "not powers"),
        (replace(FLAT, coordinate_system=7), "coordinate system"),
    ],
)
def test_what_yt_cannot_express_is_an_error(plot, why):
    archive = compress(FORMATS / plot if isinstance(plot, str) else write_native(plot))
    with pytest.raises(ValueError, match=f"yt cannot express .*archive.h5: .*{why}"):
        yt.load(archive)


def test_a_series_loads_and_its_datasets_pickle_and_take_yts_options():
    for time in (1, 2):
        compress(write_native(replace(FLAT, time=time), f"plt{time}"), to=f"plt{time}.h5")
    series = list(yt.load("plt?.h5", units_override={"length_unit": (2, "km")}))
    assert [(str(ds), float(ds.current_time)) for ds in series] == [("plt1.h5", 1), ("plt2.h5", 2)]
    assert series[1].length_unit.to("m") == 2000
    assert pickle.loads(pickle.dumps(series[1])).filename == series[1].filename


@pytest.mark.parametrize("dims", [2, 3])
def test_yts_own_chombo_reader_opens_views_and_plain_files(dims):
    plot = Plot([tiles(*[[0, 4, 12]] * dims), tiles(*[[4, 12]] * dims)], **UNIFORM)
    archive = compress(write_native(plot))
    command("view", archive, "-o", "view.h5")
    ours = yt.load(archive)
    expected = ours.all_data()["boxlib", "xmom"].d
    plain = restore(archive, "--to", "hdf5", to="plain.h5")
    for ds in (yt.load("view.h5"), yt.load(plain), ChomboDataset(str(archive), unit_system="mks")):
        assert type(ds) is ChomboDataset
        assert np.array_equal(ds.all_data()["chombo", "xmom"].d, expected)


def test_the_archive_of_a_chombo_file_keeps_yts_names_for_its_fields():
    original = write_chombo(Plot(NESTED, ghost=1, **UNIFORM))
    ours, native = yt.load(compress(original, "--lossless")), yt.load(original)
    for field in [("chombo", "xmom"), ("index", "x"), ("index", "dz")]:
        assert np.array_equal(ours.all_data()[field].d, native.all_data()[field].d)


def test_a_selection_follows_the_chunks_and_they_are_kept():
    archive = compress(write_native(PLOTS["shuffled chunks"]))
    ds, field = yt.load(archive), ("boxlib", "xmom")
    cells = ds.all_data()
    first = cells[field]
    files = [grid.filename for grid in cells._chunk_info]
    with h5py.File(archive) as file:
        chunks = file["amric/level_0"].id.get_num_chunks() // len(ds.field_list)
    assert files == sorted(files)
    assert len(set(files)) == chunks > 1
    with open(archive, "r+b") as file:
        file.write(bytes(archive.stat().st_size))
    assert_equal(ds.all_data()[field], first)


def test_a_grid_is_like_yts_own_once_it_is_used():
    archive = compress(FORMATS / "three-levels")
    ours, native = (yt.load(path).index.grids for path in (archive, restore(archive)))
    for grid, expected in zip(ours, native, strict=True):
        assert "field_data" not in vars(grid)
        for name in ("LeftEdge", "RightEdge", "dds"):
            assert_equal(getattr(grid, name), getattr(expected, name))
        assert_equal(grid["index", "radius"], expected["index", "radius"])
        assert np.array_equal(grid.child_mask, expected.child_mask)
        assert vars(grid).keys() >= vars(expected).keys() - {"_offset", "NumberOfParticles"}
    assert not hasattr(ours[0], "no_such_attribute")


@pytest.mark.parametrize(
    ("plotfile", "hint"),
    [
        *(
            (DATA / "nyx32", hint)
            for hint in ("NyxDataset", "nyx", "amrex", "AMReXDataset", "Boxlib")
        ),
        (FORMATS / "warpx-2d", "WarpX"),
    ],
)
def test_a_hint_chooses_the_class_that_it_does_for_the_plotfile(plotfile, hint):
    ours, native = (yt.load(path, hint=hint) for path in (compress(plotfile), plotfile))
    assert type(ours).__bases__[1] is type(native)
    assert_equal(ours.length_unit, native.length_unit)


def test_a_hint_that_fits_no_plotfile_fits_no_archive():
    for path in (DATA / "nyx32", compress(DATA / "nyx32")):
        with pytest.raises(YTUnidentifiedDataType):
            yt.load(path, hint="Castro")


@pytest.mark.parametrize("seed", range(4))
def test_the_search_for_children_finds_what_comparing_all_does(seed):
    random = np.random.default_rng(seed)
    regular = np.array(tiles(*(ragged(5, seed + n, -9) for n in range(3)))) + np.array([[0], [1]])
    lo = random.integers(-20, 20, (200, 3))
    loose = np.stack([lo, lo + random.choice([1, 2, 3, 10 ** (2 * seed)], lo.shape)], axis=1)
    a, b = regular[:, None], loose[None]
    expected = np.argwhere(((a[:, :, 0] < b[:, :, 1]) & (b[:, :, 0] < a[:, :, 1])).all(axis=2))
    assert np.array_equal(nesting.meeting(regular, loose), expected)


def test_damage_is_an_error_where_it_lies():
    archive = compress(FORMATS / "warpx-2d")
    with h5py.File(archive) as file:
        chunk = file["amric/level_1"].id.get_chunk_info(0).byte_offset
        index, notes = (file["amric"][name].id.get_offset() for name in ("index", "side_0"))
    flip_a_bit(archive, chunk + 5)
    flip_a_bit(archive, notes + 20)
    with pytest.warns(UserWarning, match="is damaged.*yt's defaults"):
        ds = yt.load(archive)
    first = ("boxlib", next(iter(ds.index.field_indexes)))
    assert np.isfinite(ds.index.grids[0][first]).all()
    with pytest.raises(OSError, match=f'is damaged in field "{first[1]}", level 1'):
        ds.all_data()[first]
    Path("copy.h5").write_bytes(archive.read_bytes())
    flip_a_bit(Path("copy.h5"), index + 20)
    with pytest.raises(OSError, match=r"is damaged: .*its checksum"):
        yt.load("copy.h5")


def store_index(archive, content):
    frame = zstandard.compress(content)
    with h5py.File(archive, "r+") as file:
        del file["amric/index"]
        file["amric/index"] = np.frombuffer(frame + zlib.crc32(frame).to_bytes(4, "little"), "u1")


def test_a_later_version_is_named():
    archive = compress(FORMATS / "header-v1")
    store_index(archive, b"\x7f")
    with pytest.raises(ValueError, match="format version 127"):
        yt.load(archive)


def test_a_level_that_is_a_link_to_another_file_is_not_followed():
    archive, other = (compress(FORMATS / "header-v1", to=name) for name in ("a.h5", "b.h5"))
    with h5py.File(archive, "r+") as file:
        del file["amric/level_0"]
        file["amric/level_0"] = h5py.ExternalLink(other, "/amric/level_0")
    ds = yt.load(archive)
    with pytest.raises(OSError, match="level_0 is unreadable: it is not in the file"):
        ds.all_data()["boxlib", "density"]
