"""Levels and boxes. Indices and positions list x first, as AMReX does; arrays have x last."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import index
from typing import Any

import numpy as np
from numpy.typing import NDArray

from amric._errors import UsageError

Integers = NDArray[np.int64]
Values = NDArray[np.floating[Any]]
Cell = Sequence[int] | NDArray[np.integer[Any]]
"""A cell's index along each dimension, x first."""

# AMReX's indices are 32-bit.
INDEX_LIMIT = 2**31


@dataclass(frozen=True, eq=False)
class Level:
    """One level of refinement. Each tuple has an entry for each dimension, x first."""

    lo: tuple[int, ...]
    """The first cell of the whole domain, in this level's indices."""
    hi: tuple[int, ...]
    """Its last cell; along a nodal axis, its last node."""
    boxes: Integers = field(repr=False)
    """`boxes[n]` is the first and the last cell of a box, ghost cells aside."""
    cell_size: tuple[float, ...]
    ghost: tuple[int, ...]
    """The ghost cells that are stored on each side of a box."""
    nodal: tuple[bool, ...]
    """Whether values lie on nodes."""
    dtype: np.dtype[np.floating[Any]]
    step: int

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of an array of the whole domain: z, y, x."""
        return tuple(hi - lo + 1 for lo, hi in zip(self.lo, self.hi, strict=True))[::-1]


def level_from(items: dict[str, Any], dims: int) -> Level:
    """The level that the library describes, without the axes that the data lacks."""
    (lo, hi), boxes = np.array(items["domain"])[:, :dims], items["boxes"][..., :dims]
    boxes.flags.writeable = False
    return Level(
        lo=tuple(lo.tolist()),
        hi=tuple((hi + items["nodal"][:dims]).tolist()),
        boxes=boxes,
        cell_size=tuple(items["cell_size"][:dims]),
        ghost=tuple(items["ghost"][:dims]),
        nodal=tuple(items["nodal"][:dims]),
        dtype=np.dtype(f"f{items['value_bytes']}"),
        step=items["step"],
    )


def number_of(what: str, number: int, count: int) -> int:
    """A number among `count`, where a negative one counts from the end."""
    if not -count <= index(number) < count:
        raise UsageError(f"there is no {what} {number} among {count}")
    return index(number) % count


def point(cell: Cell, dims: int) -> list[int]:
    """A cell along all three axes."""
    indices = [index(one) for one in cell]
    if len(indices) != dims or any(abs(one) > INDEX_LIMIT for one in indices):
        raise UsageError(f"a cell here has {dims} indices of 32 bits, x first; {indices} has not")
    return indices + [0] * (3 - dims)
