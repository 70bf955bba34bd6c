"""The filter's `cd_values`, as h5py takes them."""

from typing import Literal

import h5py

from amric import _native
from amric._errors import UsageError
from amric._options import words

Preset = Literal["fast", "balanced", "sz-lr", "sz-interp", "mgard"]

# The place of the count among the `cd_values`.
REAL_VALUES = 5
WORD_LIMIT = 1 << 32


class Filter(h5py.filters.FilterRefBase):
    """Compresses a float32 or float64 dataset of h5py within a bound.

    Pass it to `create_dataset` as `compression=Filter(abs=1e-3)` or `**Filter(abs=1e-3)`.

    Args:
        abs: Every value stays within this distance.
        pwrel: Every value stays within this fraction of itself. With `abs`, both hold.
        floor: With `pwrel`, this distance is allowed if it is more.
        lossless: Every bit is kept.
        preset: The codec. Only "fast" adds no error when a chunk is written again.
        real_values: If not 0, only so many values at the start of each chunk are stored, and
            the others read as 0.
    """

    filter_id = 45023
    filter_options: tuple[int, ...]

    def __init__(
        self,
        *,
        abs: float | None = None,
        pwrel: float | None = None,
        floor: float | None = None,
        lossless: bool = False,
        preset: Preset = "fast",
        real_values: int = 0,
    ) -> None:
        sizes = {"abs": abs, "pwrel": pwrel, "floor": floor}
        bound = {kind: float(size) for kind, size in sizes.items() if size is not None}
        if bool(bound) == bool(lossless):
            raise UsageError("give exactly one of lossless and a bound, such as abs or pwrel")
        if not 0 <= real_values < WORD_LIMIT or real_values % 1:
            raise UsageError(f"real_values must be a count within a chunk, not {real_values}")
        values = _native.filter_values(words({**bound, "lossless": not bound, "preset": preset}))
        values[REAL_VALUES] = int(real_values)
        self.filter_options = tuple(values)
