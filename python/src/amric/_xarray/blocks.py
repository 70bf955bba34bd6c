"""Cuts a level's domain into blocks for dask, along the faces of the chunks.

dask needs one grid of cuts. Chunks form such a grid where a level is regular, and the blocks are
then the chunks. Elsewhere the cuts that most chunks share are taken, about a chunk's side apart.
"""

from typing import Any

import numpy as np

from amric._geometry import Integers, Level

# A chunk has up to 2^20 values. A block stays near that however sparse its level is.
FEWEST_VALUES, MOST_VALUES = 1 << 18, 1 << 21


def block_sides(level: Level, pieces: dict[str, Any]) -> list[tuple[int, ...]]:
    """The sides of the blocks along each axis, x first."""
    domain = np.array(level.shape[::-1])
    lo, end = hulls(level, pieces)
    side = np.median(end - lo, axis=0).astype(np.int64) if len(lo) else domain.copy()
    side = side.clip(1, domain)
    while side.prod(dtype=float) > MOST_VALUES:
        side[side.argmax()] = (side.max() + 1) // 2
    while side.prod() < FEWEST_VALUES and (side < domain).any():
        side[np.where(side < domain, side, np.inf).argmin()] *= 2
        side = side.clip(1, domain)
    faces = np.concatenate([lo, end])
    return [cut(int(domain[a]), int(side[a]), faces[:, a]) for a in range(len(domain))]


def hulls(level: Level, pieces: dict[str, Any]) -> tuple[Integers, Integers]:
    """The first cell of the box around each chunk, and the cell after its last. They leave ghost
    cells out, and count from the domain's corner."""
    cells, boxes = pieces["cells"][..., : len(level.lo)], level.boxes[pieces["boxes"]]
    _, starts = np.unique(pieces["chunks"], return_index=True)
    lo = np.minimum.reduceat(np.maximum(cells[:, 0], boxes[:, 0]), starts)
    hi = np.maximum.reduceat(np.minimum(cells[:, 1], boxes[:, 1]), starts)
    corner = np.array(level.lo, np.int64)
    return lo - corner, hi + 1 - corner


def cut(length: int, side: int, faces: Integers) -> tuple[int, ...]:
    """Parts of `length` that are about `side` long, and end at the most common `faces`."""
    places, votes = np.unique(faces, return_counts=True)
    cuts = [0]
    while length - cuts[-1] > side * 3 // 2:
        aim = cuts[-1] + side
        near = np.flatnonzero(2 * np.abs(places - aim) <= side)
        best = max(near, key=lambda n: (votes[n], -abs(places[n] - aim)), default=None)
        cuts.append(aim if best is None else int(places[best]))
    return tuple(np.diff([*cuts, length]).tolist())
