"""Under `--rate`, each box is the stream that libzfp writes, and restores as libzfp reads it."""

import h5py
import numpy as np
import pytest
import zfpy
from plotfiles import Plot, read_native, tiles, write_native
from support import DATA, compress, restore

# Every side leaves 0, 1, 2 or 3 cells for its last block.
CUTS = [0, 8, 13, 19, 26]
WORD = 8


class Rough(Plot):
    """Values of both signs and many sizes, with a plane of zeros."""

    def values(self, level, box):
        smooth = super().values(level, box) - 5
        random = np.random.default_rng(box.ravel())
        rough = smooth * np.exp(random.normal(0, 1, smooth.shape)) * 10.0 ** random.integers(-3, 4)
        rough[..., :4] = 0
        return rough.astype(self.dtype)


def chunks(archive):
    """The one chunk of each field on level 0."""
    with h5py.File(archive) as file:
        level = file["amric/level_0"]
        starts = range(0, level.size, level.chunks[0])
        return [level.id.read_direct_chunk((start,))[1] for start in starts]


@pytest.mark.parametrize("rate", [2, 4, 8])
@pytest.mark.parametrize("dtype", ["<f4", "<f8"])
@pytest.mark.parametrize("dims", [1, 2, 3])
def test_blocks_and_values_are_those_of_libzfp(dims, dtype, rate):
    plot = Rough([tiles(*[CUTS] * dims)], dtype=dtype)
    archive = compress(write_native(plot), "--rate", rate)
    [original], [restored] = plot.all_values(), read_native(restore(archive))
    # zfpy leaves out libzfp's rule that a block has room for its flag and its exponent.
    rate = max(rate, {"<f4": 9, "<f8": 12}[dtype] / 4**dims)
    stored = chunks(archive)
    assert len(stored) == len(plot.fields)
    for field, chunk in enumerate(stored):
        boxes = [box[field] for box in original]
        low, high = min(map(np.min, boxes)), max(map(np.max, boxes))
        for box, back in zip(boxes, restored, strict=True):
            blocks = zfpy.compress_numpy(box, rate=rate, write_header=False)
            assert blocks + bytes(-len(blocks) % WORD) in chunk
            expected = zfpy.decompress_numpy(zfpy.compress_numpy(box, rate=rate))
            np.testing.assert_array_equal(back[field], expected.clip(low, high))


@pytest.mark.parametrize("rate", [2, 8])
def test_the_chunks_of_a_real_run_have_the_size_of_their_rate(rate):
    values = sum(box.size for level in read_native(DATA / "nyx32") for box in level)
    with h5py.File(compress(DATA / "nyx32", "--rate", rate)) as file:
        size = sum(file[f"amric/level_{n}"].id.get_storage_size() for n in range(2))
    assert 1 < size / (values * rate / 8) < 1.01
