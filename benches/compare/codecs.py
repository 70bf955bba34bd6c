"""SZ3, ZFP and SPERR behind one interface."""

import io
from collections.abc import Callable
from functools import partial

import h5py
import hdf5plugin
import pysz
import zfpy

from .arrays import Array

Packed = tuple[int, Callable[[], Array]]
"""The size of a payload, and a function that restores the values from it."""

Mode = Callable[[Array, float], Packed]
"""Compresses an array within an absolute bound."""

SPERR_SHORTEST_SIDE = 9


def _sz3(algorithm: int, values: Array, bound: float) -> Packed:
    settings = pysz.szConfig()
    settings.cmprAlgo = algorithm
    settings.errorBoundMode, settings.absErrorBound = pysz.szErrorBoundMode.ABS, bound
    payload = pysz.sz.compress(values, settings)[0]

    def restore() -> Array:
        restored: Array = pysz.sz.decompress(payload, values.dtype.type, values.shape)[0]
        return restored

    return len(payload), restore


_sz3_interpolation = partial(_sz3, pysz.szAlgorithm.INTERP_LORENZO)
_sz3_lorenzo = partial(_sz3, pysz.szAlgorithm.LORENZO_REG)


def _zfp(values: Array, bound: float) -> Packed:
    payload = zfpy.compress_numpy(values, tolerance=bound)
    return len(payload), partial(zfpy.decompress_numpy, payload)


def _sperr(values: Array, bound: float) -> Packed:
    large = values.ndim > 1 and min(values.shape) >= SPERR_SHORTEST_SIDE
    if not large or (values == values.flat[0]).all():
        return _sz3_interpolation(values, bound)
    # Without a chunk cache the filter runs at once, in both directions.
    file = h5py.File(io.BytesIO(), "w", rdcc_nbytes=0)
    sperr = hdf5plugin.Sperr(absolute=bound)
    try:
        stored = file.create_dataset("values", data=values, chunks=values.shape, compression=sperr)
    except (OSError, RuntimeError, ValueError):
        return _sz3_interpolation(values, bound)
    return stored.id.get_storage_size(), lambda: file["values"][...]


RIVALS: dict[str, tuple[Mode, ...]] = {
    "SZ3": (_sz3_interpolation, _sz3_lorenzo),
    "ZFP": (_zfp,),
    "SPERR": (_sperr,),
}
