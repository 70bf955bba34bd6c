"""Archives from arrays in memory."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from amric import _native
from amric._errors import AnyPath, UsageError
from amric._geometry import Cell, Values, point
from amric._options import CompressOptions, resources, words
from amric._reports import CompressReport
from amric._typed import report

if TYPE_CHECKING:
    from typing_extensions import Unpack

DEFAULT_NAME = "data"


@dataclass(frozen=True, kw_only=True)
class LevelData:
    """One level for `write`. Cells list x first, and a box is its first and its last cell."""

    domain: Sequence[Cell]
    """The whole domain, in this level's cells."""
    boxes: Sequence[Sequence[Cell]] | np.ndarray[Any, Any]
    """Along a nodal axis they count nodes."""
    values: Mapping[str, Sequence[ArrayLike]] = field(repr=False)
    """For each field, an array for each box, with the axes z, y, x. An array may have ghost cells,
    equally many on both sides, which are not stored."""
    nodal: Sequence[bool] | None = None
    """Whether values lie on nodes, along each axis."""
    step: int = 0


def write(
    data: ArrayLike | Mapping[str, ArrayLike] | Sequence[LevelData],
    output: AnyPath,
    *,
    prob_lo: Sequence[float] | None = None,
    prob_hi: Sequence[float] | None = None,
    time: float = 0.0,
    coordinate_system: int = 0,
    **options: "Unpack[CompressOptions]",
) -> CompressReport:
    """Compresses float32 or float64 arrays into an archive, which restores to a plotfile.

    Arrays in C's order are read where they lie, and must not change meanwhile. Others are copied.

    Args:
        data: One array with the axes z, y, x, or fewer, which becomes the field "data"; arrays of
            one shape by their names; or the levels of an AMR hierarchy, coarsest first.
        prob_lo: The domain's lower corner, x first. The default is 0.
        prob_hi: Its upper corner. The default gives the coarsest cells the side 1.
        coordinate_system: 0 Cartesian, 1 cylindrical, 2 spherical.
        options: As for `compress`, but there is no original to `verify` against.
    """
    levels = _levels(data)
    dims, names = len(levels[0].domain[0]), list(levels[0].values)
    if not 1 <= dims <= 3:
        raise UsageError(f"an archive has 1, 2 or 3 dimensions, not {dims}")
    described, blocks = [], []
    for number, level in enumerate(levels):
        if set(level.values) != set(names):
            raise UsageError(f"level {number} has the fields {list(level.values)}, not {names}")
        items, own = _describe(level, number, names, dims)
        described.append(items)
        blocks += own

    lo = _position([0.0] * dims if prob_lo is None else prob_lo, dims, absent=0.0)
    hi = lo + _sides(described[0]) if prob_hi is None else _position(prob_hi, dims, absent=1.0)
    if not (np.isfinite(hi - lo) & (lo < hi)).all():
        raise UsageError(f"prob_hi, {prob_hi}, must lie above prob_lo, {prob_lo}")
    hierarchy = {
        "dims": dims,
        "fields": names,
        "time": time,
        "prob_lo": lo.tolist(),
        "prob_hi": hi.tolist(),
        "coordinate_system": coordinate_system,
        "levels": [{**one, "cell_size": ((hi - lo) / _sides(one)).tolist()} for one in described],
    }
    target = os.path.expanduser(output)
    with resources(target, options) as using:
        found = _native.write(target, hierarchy, blocks, words(options), using)
    return report(CompressReport, found)


def _levels(data: Any) -> Sequence[LevelData]:
    if isinstance(data, Sequence) and data and isinstance(data[0], LevelData):
        return data
    arrays = data if isinstance(data, Mapping) else {DEFAULT_NAME: data}
    shapes = {np.shape(array) for array in arrays.values()}
    if len(shapes) != 1:
        raise UsageError(f"the arrays must have one shape, and have {sorted(shapes)}")
    (shape,) = shapes
    domain = ([0] * len(shape), [side - 1 for side in reversed(shape)])
    values = {name: [array] for name, array in arrays.items()}
    return [LevelData(domain=domain, boxes=[domain], values=values)]


def _describe(
    level: LevelData, number: int, names: list[str], dims: int
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The level as the library takes it, less its cell size, and its blocks of values."""
    domain = [point(corner, dims) for corner in level.domain]
    if (np.diff(domain, axis=0) < 0).any():
        raise UsageError(f"level {number} has no cells")
    boxes = np.array([[point(lo, dims), point(hi, dims)] for lo, hi in level.boxes], np.int64)
    arrays = [[_real(array, name) for array in level.values[name]] for name in names]
    # A level has one precision, and widening loses nothing.
    width = max((array.itemsize for own in arrays for array in own), default=8)
    blocks = []
    for field_number, (name, own) in enumerate(zip(names, arrays, strict=True)):
        if len(own) != len(boxes):
            raise UsageError(f"level {number}: {name!r} has {len(own)} of {len(boxes)} boxes")
        for index, (array, (lo, hi)) in enumerate(zip(own, boxes, strict=True)):
            ghost = _ghost(array.shape, (hi - lo + 1)[:dims].tolist())
            if ghost is None:
                where = f"level {number}, box {index}: {name!r} has the shape {array.shape}"
                raise UsageError(f"{where}, and needs {tuple((hi - lo + 1)[:dims][::-1].tolist())}")
            block = {"level": number, "index": index, "field": field_number}
            cells = [(lo - ghost).tolist(), (hi + ghost).tolist()]
            values = np.require(array, f"=f{width}", ["C_CONTIGUOUS", "ALIGNED"])
            blocks.append({**block, "cells": cells, "values": values})
    items = {
        "domain": domain,
        "boxes": boxes.reshape(-1, 2, 3),
        "ghost": [0, 0, 0],
        "nodal": [bool(flag) for flag in point(level.nodal or [0] * dims, dims)],
        "value_bytes": width,
        "step": level.step,
    }
    return items, blocks


def _ghost(shape: tuple[int, ...], sides: list[int]) -> list[int] | None:
    """The ghost cells of an array along x, y and z, if it fits a box with these sides."""
    if len(shape) != len(sides):
        return None
    extra = [found - side for found, side in zip(shape[::-1], sides, strict=True)]
    if any(cells < 0 or cells % 2 for cells in extra):
        return None
    return point([cells // 2 for cells in extra], len(sides))


def _real(given: ArrayLike, name: str) -> Values:
    if isinstance(given, np.ma.MaskedArray):
        raise UsageError(f"{name!r} has a mask, which would be lost; pass its .filled(np.nan)")
    array = np.asarray(given)
    if array.dtype.kind != "f" or array.itemsize not in (4, 8):
        raise UsageError(f"{name!r} holds {array.dtype}; convert it to float32 or float64")
    return array


def _position(given: Sequence[float], dims: int, absent: float) -> Values:
    if len(given) != dims:
        raise UsageError(f"a corner here has {dims} coordinates; {given} has not")
    return np.array([*given, *[absent] * (3 - dims)], np.float64)


def _sides(items: dict[str, Any]) -> Values:
    lo, hi = np.array(items["domain"], np.float64)
    sides: Values = hi - lo + 1
    return sides
