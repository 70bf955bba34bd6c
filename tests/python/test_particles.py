"""Particles and extra MultiFabs in `amric.open`, in yt and in `extract`."""

import numpy as np
import pytest
import yt
from support import DATA, FORMATS, USAGE, command, compress, restore

import amric

yt.set_log_level("error")

NYX, RAW = DATA / "nyx32", FORMATS / "warpx-raw-fields"
BOUNDS = ("--rel", 1e-3, "--positions", "cells:1e-2", "--particles", "rel:1e-3")


def assert_equal(found, expected):
    np.testing.assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize(
    ("plotfile", "hint"),
    [
        (NYX, "Nyx"),
        (NYX, "amrex"),
        (FORMATS / "warpx-particles", "WarpX"),
        (FORMATS / "warpx-particles-only", "WarpX"),
    ],
)
def test_yt_gives_the_particles_of_the_restore(plotfile, hint):
    archive = compress(plotfile, *BOUNDS)
    ours, native = (yt.load(path, hint=hint) for path in (archive, restore(archive)))
    assert ours.field_list == native.field_list
    assert ours.particle_type_counts == native.particle_type_counts
    assert_equal(ours.index.grid_particle_count, native.index.grid_particle_count)
    fields = [field for field in native.field_list if field[0] in native.particle_types_raw]
    fields += [("all", "particle_position_x")]
    fields += [("deposit", "all_count")] if "deposit" in native.fluid_types else []

    def selections(ds):
        inner = ds.domain_left_edge + 0.3 * ds.domain_width
        return ds.all_data(), ds.box(inner, ds.domain_right_edge), ds.index.grids[-1]

    for found, expected in zip(selections(ours), selections(native), strict=True):
        for field in fields:
            assert str(found[field].units) == str(expected[field].units)
            assert_equal(found[field].d, expected[field].d)
    assert ours.all_data()[fields[0]].size > 0


def test_yt_gives_the_raw_fields_of_the_restore():
    archive = compress(RAW, "--rel", 1e-3, "--extra", "raw_fields/*=rel:1e-4")
    ours, native = (yt.load(path, hint="WarpX") for path in (archive, restore(archive)))
    assert ours.field_list == native.field_list
    raw = [field for field in native.field_list if field[0] == "raw"]
    assert len(raw) == 15
    for field in raw:
        assert_equal(ours.all_data()[field].d, native.all_data()[field].d)
        assert_equal(ours.index.grids[-1][field].d, native.index.grids[-1][field].d)


@pytest.mark.parametrize("compressed", [False, True])
def test_columns_are_those_that_yt_reads_from_the_files(compressed):
    path = folder = NYX
    if compressed:
        path = compress(NYX, *BOUNDS)
        folder = restore(path)
    matter, ds = amric.open(path).particles["DM"], yt.load(folder, hint="amrex")
    columns = matter.read()
    assert list(columns) == ["id", "cpu", "x", "y", "z", "mass", "xvel", "yvel", "zvel"]
    for name, column in columns.items():
        key = "DM", "particle_" + ("position_" if name in "xyz" else "") + name
        expected = ds.all_data()[key].d.astype("i4" if name in ("id", "cpu") else "f4")
        assert_equal(column, expected)
    assert_equal(matter["xvel"], columns["xvel"])
    assert matter.count == len(columns["x"])

    last = matter.grid(-1, -1, ["id"])["id"]
    assert_equal(last, columns["id"][-matter.counts[-1][-1] :])
    lo, hi = (0.5, 1.0, 0.0), (3.0, 4.0, 2.0)
    position = np.stack([columns[axis] for axis in "xyz"], axis=1)
    inside = ((position >= lo) & (position < hi)).all(axis=1)
    assert 0 < inside.sum() < matter.count
    assert_equal(matter.region(lo, hi, "id")["id"], columns["id"][inside])


def test_an_extra_multifab_reads_like_a_mesh():
    name, ds = "raw_fields/Level_0/Ex_aux", yt.load(RAW, hint="WarpX")
    expected = ds.index.io._read_raw_field(ds.index.grids[0], ("raw", "Ex_aux")).T
    for path in (RAW, compress(RAW)):
        extra = amric.open(path).extras[name]
        assert_equal(extra["component_0"].region(0, *extra.levels[0].boxes[0]), expected)
        command("extract", path, "-o", "out.npy", "--force", "--extra", name, "--box", 0)
        assert_equal(np.load("out.npy"), extra[0].box(0, 0))


def test_an_unknown_name_lists_the_known_ones():
    with amric.open(NYX) as data:
        matter = data.particles["DM"]
        with pytest.raises(KeyError, match=r"no species 'gas' among \['DM'\]"):
            data.particles["gas"]
        with pytest.raises(KeyError, match=r"no component 'spin' among .*xvel"):
            matter["spin"]
    with pytest.raises(amric.UsageError, match="closed"):
        matter["x"]


def test_extract_reads_a_component_of_a_grid_a_region_or_all():
    archive = compress(NYX, *BOUNDS)
    data = amric.open(archive)
    matter = data.particles["DM"]

    def extract(component, *options):
        command("extract", archive, "-o", "out.npy", "--force", "--component", component, *options)
        return np.load("out.npy")

    assert_equal(extract("DM/id"), matter["id"])
    assert_equal(extract("DM/xvel", "--level", 1, "--grid", 2), matter.grid(1, 2)["xvel"])
    lo, hi = (np.multiply(cells, data.levels[1].cell_size) for cells in ([2, 0, 4], [10, 20, 30]))
    expected = matter.region(lo, hi)["z"]
    assert 0 < len(expected) < matter.count
    assert_equal(extract("DM/z", "--level", 1, "--lo", "2,0,4", "--hi", "9,19,29"), expected)
    corners = [",".join(map(str, corner)) for corner in (lo, hi)]
    assert_equal(extract("DM/z", "--min", corners[0], "--max", corners[1]), expected)
    refused = command("extract", archive, "-o", "bad.npy", "--component", "gas/x", status=USAGE)
    assert '["DM"]' in refused.stderr
