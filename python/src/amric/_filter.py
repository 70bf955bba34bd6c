"""Turns a bound into the filter's `cd_values`."""

import math
import struct
from typing import Literal, get_args

import h5py

Preset = Literal["fast", "balanced", "sz-lr", "sz-interp"]

VERSION = 1
LOSSLESS, ABS, PWREL = range(3)
WORD_LIMIT = 1 << 32


class Filter(h5py.filters.FilterRefBase):
    """Compresses a float32 or float64 dataset of h5py within one bound.

    Pass it to `create_dataset` as `compression=Filter(abs=1e-3)` or `**Filter(abs=1e-3)`.

    Args:
        abs: Every value stays within this distance.
        pwrel: Every value stays within this fraction of itself.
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
        lossless: bool = False,
        preset: Preset = "fast",
        real_values: int = 0,
    ) -> None:
        if (abs is not None) + (pwrel is not None) + bool(lossless) != 1:
            raise ValueError("give exactly one of abs, pwrel and lossless")
        mode, bound = LOSSLESS, 0.0
        if abs is not None:
            mode, bound = ABS, abs
            if not 0 <= abs < math.inf:
                raise ValueError(f"abs must be finite and not negative, not {abs}")
        elif pwrel is not None:
            mode, bound = PWREL, pwrel
            if not 0 <= pwrel < 1:
                raise ValueError(f"pwrel must be at least 0 and below 1, not {pwrel}")
        presets = get_args(Preset)
        if preset not in presets:
            raise ValueError(f"preset must be one of {', '.join(presets)}, not {preset!r}")
        if not 0 <= real_values < WORD_LIMIT or real_values % 1:
            raise ValueError(f"real_values must be a count within a chunk, not {real_values}")
        low, high = struct.unpack("<II", struct.pack("<d", bound))
        self.filter_options = (VERSION, mode, low, high, presets.index(preset), int(real_values))
