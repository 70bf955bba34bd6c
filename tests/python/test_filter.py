"""The built plugin inside the h5py wheel, HDF5's own tools and a C program."""

import json
import struct
from pathlib import Path

import h5py
import numpy as np
import pytest
from support import USAGE, command, run

import amric

FILTER_ID = 45023
LOSSLESS, ABS, PWREL = range(3)
FAST, BALANCED, SZ_LR, SZ_INTERP, MGARD = PRESETS = range(5)
BOUND = 1e-3


@pytest.fixture
def file(tmp_path):
    """A new file without a chunk cache, so that every access goes through the filter."""
    with h5py.File(tmp_path / "test.h5", "w", rdcc_nbytes=0) as opened:
        yield opened


def cd_values(mode=ABS, bound=BOUND, preset=FAST, real=0):
    return (1, mode, *struct.unpack("<II", struct.pack("<d", bound)), preset, real)


def create(file, data, options=None, name="data", **more):
    more.setdefault("chunks", data.shape)
    return file.create_dataset(
        name,
        data=data,
        compression=FILTER_ID,
        compression_opts=cd_values() if options is None else options,
        **more,
    )


def smooth(shape, dtype="<f8"):
    axes = np.indices(shape)
    waves = (np.sin(0.03 * (n + 1) * axis + n) for n, axis in enumerate(axes))
    return sum(waves).astype(dtype)


def error(dataset, data):
    return np.abs(dataset[...].astype("f8") - data.astype("f8")).max()


def assert_compressed(dataset):
    """HDF5 stores a chunk unfiltered, in silence, when an optional filter fails."""
    assert dataset.id.get_create_plist().get_filter(0)[0] == FILTER_ID
    chunks = range(dataset.id.get_num_chunks())
    assert {dataset.id.get_chunk_info(i).filter_mask for i in chunks} == {0}
    assert dataset.id.get_storage_size() < dataset.nbytes / 2


@pytest.mark.parametrize("dtype", ["<f4", "<f8", ">f4", ">f8"])
@pytest.mark.parametrize(
    ("shape", "chunks"),
    [
        ((10000,), (4096,)),
        ((100, 90), (64, 50)),
        ((30, 31, 33), (16, 16, 32)),
        ((3, 9, 20, 21), (2, 8, 16, 16)),
        ((2, 3, 20, 2, 20, 21), (1, 2, 16, 1, 16, 16)),
    ],
)
def test_any_rank_and_byte_order_keeps_the_bound(file, shape, chunks, dtype):
    data = smooth(shape, dtype)
    dataset = create(file, data, chunks=chunks)
    assert 0 < error(dataset, data) <= BOUND
    assert_compressed(dataset)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("fill", [0, 1e30, np.nan])
def test_the_padding_of_edge_chunks_does_not_loosen_the_bound(file, preset, fill):
    data = smooth((40, 40, 40))
    dataset = create(file, data, cd_values(preset=preset), chunks=(32, 32, 32), fillvalue=fill)
    assert 0 < error(dataset, data) <= BOUND


def assert_missing_and_bounded(found, data, fill, mode, bound):
    found, data = found.astype("f8"), data.astype("f8")
    assert np.array_equal(found == fill, data == fill)
    assert np.all(np.abs(found - data) <= bound * (np.abs(data) if mode == PWREL else 1))
    assert not np.array_equal(found, data)


@pytest.mark.parametrize("dtype", ["<f4", ">f8"])
@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("mode", [ABS, PWREL])
@pytest.mark.parametrize("fill", [-9999, 9.96921e36, 1, -0.5, 0.3])
def test_cells_have_the_fill_value_only_if_they_had_it(file, fill, mode, preset, dtype):
    """Many values lie within the bound of the last three, of which two are on the lattice."""
    stored, bound = np.array(fill, dtype)[()], 1 / 16
    data = smooth((40, 50), dtype)
    data[25:], data[3, 4:9] = stored, stored
    data[5, :2] = np.nextafter(stored, np.array([-np.inf, np.inf], dtype))
    options = {"compression": FILTER_ID, "compression_opts": cd_values(mode, bound, preset)}
    dataset = file.create_dataset("d", (40, 50), dtype, chunks=(32, 32), fillvalue=fill, **options)
    dataset[:25] = data[:25]
    assert_missing_and_bounded(dataset[...], data, stored, mode, bound)
    assert_compressed(dataset)


@pytest.mark.parametrize("mode", [ABS, PWREL])
def test_rewriting_keeps_the_fill_value_apart(file, mode):
    data = smooth((32, 32))
    data[::5, ::3] = 1
    dataset = create(file, np.ones_like(data), cd_values(mode, 1 / 16), fillvalue=1)
    for row in np.random.default_rng(3).permutation(32):
        dataset[row] = data[row]
    assert_missing_and_bounded(dataset[...], data, 1, mode, 1 / 16)


@pytest.mark.parametrize("mode", [ABS, PWREL])
@pytest.mark.parametrize(("fill", "told"), [(-9999, False), (1e20, False), (1, True)])
def test_nccopy_keeps_missing_cells(mode, fill, told):
    """nccopy does not tell HDF5 the fill value, so one among the data has to be in the words."""
    data = smooth((40, 50), "f4")
    data[25:], data[3, 4:9] = fill, fill
    numbers = ", ".join(map(repr, data.ravel().tolist()))
    Path("in.cdl").write_text(
        "netcdf in { dimensions: y = 40, x = 50; variables: float v(y, x);"
        f"v:_FillValue = {float(fill)}f; data: v = {numbers}; }}"
    )
    run("ncgen", "-k", "nc4", "-o", "in.nc", "in.cdl")
    words = cd_values(mode, 1 / 16)
    if told:
        words = (*words, *[0] * 7, 1, *struct.unpack("<II", struct.pack("<d", fill)))
    option = ",".join(map(str, ("v", FILTER_ID, *words)))
    run("nccopy", "-c", "y/32,x/32", "-F", option, "in.nc", "out.nc")
    with h5py.File("out.nc") as copied:
        assert_missing_and_bounded(copied["v"][...], data, np.float32(fill), mode, 1 / 16)
        assert_compressed(copied["v"])
    dumped = run("ncdump", "out.nc").stdout.partition("data:")[2]
    assert dumped.count("_") == np.count_nonzero(data == np.float32(fill))


@pytest.mark.parametrize("dtype", ["<f4", ">f8"])
def test_lossless_keeps_every_bit(file, dtype):
    data = smooth((20, 30), dtype)
    data[-1, -5:] = [np.nan, np.inf, -np.inf, 1e-42, -0.0]
    assert create(file, data, (1, LOSSLESS))[...].tobytes() == data.tobytes()


def test_pwrel_bounds_each_value(file):
    wave = smooth((64, 64))
    data = np.sign(wave) * 10 ** (20 * wave)
    data[10:20] = 0
    dataset = create(file, data, cd_values(PWREL, 1e-2))
    assert np.all(np.abs(dataset[...] - data) <= 1e-2 * np.abs(data))
    assert_compressed(dataset)


@pytest.mark.parametrize("preset", ["fast", "balanced", "sz-lr", "sz-interp", "mgard"])
@pytest.mark.parametrize(
    ("flag", "mode", "combine"), [("--abs", 3, np.minimum), ("--floor", 4, np.maximum)]
)
def test_a_mixed_bound_holds_on_both_sides_of_its_distance(file, flag, mode, combine, preset):
    flags = ("--pwrel", 0.125, flag, 0.25, "--preset", preset, "--json")
    words = tuple(json.loads(command("filter", *flags).stdout)["cd_values"])
    assert (words[:4], words[6:]) == ((1, mode, 0, 0x3FC00000), (0, 0x3FD00000))
    data = np.sign(smooth((64, 64))) * 10 ** smooth((64, 64))
    data[20:30] = -9999
    dataset = create(file, data, words, fillvalue=-9999)
    errors, fractions = np.abs(dataset[...] - data), 0.125 * np.abs(data)
    assert np.all(errors <= combine(fractions, 0.25))
    assert not errors[20:30].any()
    assert np.any(errors > np.minimum(fractions, 0.25)) == (flag == "--floor")
    assert_compressed(dataset)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("mode", [ABS, PWREL])
def test_rewriting_a_chunk_piece_by_piece_adds_no_error(file, mode, dtype):
    random = np.random.default_rng(1)
    data = (smooth((64, 64)) + random.normal(0, 0.01, (64, 64))).astype(dtype)
    dataset = create(file, np.zeros_like(data), cd_values(mode))
    for row in random.permutation(64):
        dataset[row] = data[row]
    allowed = BOUND * (np.abs(data.astype("f8")) if mode == PWREL else 1)
    assert np.all(np.abs(dataset[...].astype("f8") - data) <= allowed)
    assert_compressed(dataset)


def test_declared_padding_costs_nothing_and_reads_as_zero(file):
    real = smooth((1000,))
    padded = np.concatenate([real, np.random.default_rng(2).random(9000)])
    dataset = create(file, padded, cd_values(real=1000))
    alone = create(file, real, name="alone")
    assert dataset.id.get_storage_size() == alone.id.get_storage_size()
    assert error(dataset, np.pad(real, (0, 9000))) <= BOUND


def test_copied_properties_take_the_new_type_and_shape_and_drop_the_padding(file):
    first = create(file, smooth((100,), ">f4"), cd_values(real=10))
    stored = first.id.get_create_plist().get_filter(0)[2]
    assert stored == (*cd_values(real=10), 0, 0, 4, 1, 100, 1, 1)
    data = smooth((20, 30))
    assert error(create(file, data, stored, name="second"), data) <= BOUND


@pytest.mark.parametrize("dtype", ["i4", "u8", "f2", "g", "c8", "S8", [("a", "f4"), ("b", "f4")]])
def test_other_types_are_refused(file, dtype):
    with pytest.raises(ValueError, match="float32 or float64"):
        create(file, np.zeros(100, dtype))
    assert "data" not in file


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"options": ()}, "at least the version"),
        ({"options": (2, ABS)}, "version 2"),
        ({"options": cd_values(bound=-1)}, "not negative"),
        ({"options": cd_values(real=101)}, "exceeds the chunk"),
        ({"shuffle": True}, "must come first"),
    ],
)
def test_wrong_options_are_refused(file, options, message):
    with pytest.raises(ValueError, match=message):
        create(file, smooth((100,)), **options)


@pytest.mark.parametrize("damage", ["flipped", "cut", "foreign"])
def test_a_damaged_chunk_is_a_read_error(file, damage):
    data = smooth((2, 1000))
    dataset = create(file, data, chunks=(1, 1000))
    assert error(dataset, data) <= BOUND
    chunk = bytearray(dataset.id.read_direct_chunk((1, 0))[1])
    if damage == "flipped":
        chunk[len(chunk) // 2] ^= 4
    elif damage == "cut":
        del chunk[-9:]
    else:
        chunk = create(file, smooth((5000,)), name="long").id.read_direct_chunk((0,))[1]
    dataset.id.write_direct_chunk((1, 0), bytes(chunk))

    with pytest.raises(OSError, match=r"filter returned failure|amric: the chunk"):
        dataset[1]
    assert np.abs(dataset[0] - data[0]).max() <= BOUND
    file.close()
    dump = run("h5dump", "--enable-error-stack", "-d", "data", "test.h5", status=1)
    assert "amric: the chunk" in dump.stderr


def test_h5repack_compresses_and_h5dump_reads(file, tmp_path):
    data = smooth((30, 40, 50))
    file["data"], file["counts"] = data, np.arange(5000)
    file.close()
    option = command("filter", "--abs", BOUND).stdout.strip()
    run("h5repack", "-l", "data:CHUNK=16x32x32", "-f", f"data:{option}", "test.h5", "a")
    run("h5repack", "-f", option, "test.h5", "b")
    for name in "ab":
        run("h5dump", "-d", "data", "-b", "LE", "-o", "dump", name)
        run("h5repack", "-f", "NONE", name, "plain")
        with (
            h5py.File(tmp_path / name) as packed,
            h5py.File(tmp_path / "plain") as plain,
        ):
            assert_compressed(packed["data"])
            assert error(packed["data"], data) <= BOUND
            assert np.array_equal(packed["counts"], np.arange(5000))
            assert (tmp_path / "dump").read_bytes() == packed["data"][...].tobytes()
            assert np.array_equal(plain["data"], packed["data"])


def test_a_c_program_writes_and_reads(tmp_path):
    source = Path(__file__).with_name("filter_user.c")
    run("h5cc", "-shlib", "-Wall", "-Werror", source, "-o", "user", "-lm")
    run("./user", "c.h5")
    with h5py.File(tmp_path / "c.h5") as written:
        assert_compressed(written["left_open"])
        assert np.array_equal(written["left_open"], written["closed"])


def test_the_plugin_does_not_link_hdf5():
    assert "libhdf5" not in run("ldd", Path(amric.PLUGIN_PATH, "libh5z_amric.so")).stdout


@pytest.mark.parametrize(
    ("arguments", "flags", "words"),
    [
        ({"abs": BOUND}, ["--abs", BOUND], cd_values()),
        ({"pwrel": 0.25}, ["--pwrel", 0.25], cd_values(PWREL, 0.25)),
        (
            {"abs": 2, "preset": "mgard"},
            ["--abs", 2, "--preset", "mgard"],
            cd_values(ABS, 2, MGARD),
        ),
        ({"lossless": True}, ["--lossless"], cd_values(LOSSLESS, 0)),
        *(
            ({"abs": 2, "preset": name}, ["--abs", 2, "--preset", name], cd_values(ABS, 2, preset))
            for name, preset in [("balanced", BALANCED), ("sz-lr", SZ_LR), ("sz-interp", SZ_INTERP)]
        ),
    ],
)
def test_the_class_and_the_command_give_the_documented_words(arguments, flags, words):
    assert dict(amric.Filter(**arguments)) == {"compression": FILTER_ID, "compression_opts": words}
    printed = json.loads(command("filter", *flags, "--json").stdout)
    assert printed == {"filter_id": FILTER_ID, "cd_values": list(words)}


def test_the_class_goes_into_create_dataset_in_both_ways(file):
    data, chosen = smooth((40, 50, 60)), amric.Filter(abs=BOUND)
    for name, arguments in [("unpacked", chosen), ("named", {"compression": chosen})]:
        dataset = file.create_dataset(name, data=data, **arguments)
        assert 0 < error(dataset, data) <= BOUND
        assert_compressed(dataset)
    assert amric.Filter(abs=BOUND, real_values=9).filter_options == cd_values(real=9)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "exactly one"),
        ({"abs": 0, "lossless": True}, "exactly one"),
        ({"abs": -1}, "not negative"),
        ({"abs": np.nan}, "finite"),
        ({"pwrel": 1}, "below 1"),
        ({"abs": 1, "preset": "best"}, "one of balanced, fast"),
        ({"abs": 1, "real_values": -1}, "a count"),
    ],
)
def test_the_class_refuses_wrong_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        amric.Filter(**arguments)


@pytest.mark.parametrize("flags", [[], ["--rel", 1e-3], ["--abs", -1], ["--pwrel", 1]])
def test_the_command_refuses_a_bound_that_the_filter_would(flags):
    assert command("filter", *flags, status=USAGE).stdout == ""
