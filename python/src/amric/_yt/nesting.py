"""How levels lie in one another, and whether yt can express that."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from amric._geometry import Integers
from amric._mesh import Mesh

GEOMETRIES = ("cartesian", "cylindrical", "spherical")
# Bins grow until the average box touches at most so many.
BINS_PER_BOX = 8


@dataclass(frozen=True)
class LevelBoxes:
    """A level as yt counts it: on three axes, and from a first cell to the one after the last."""

    domain: Integers
    boxes: Integers


def shown_levels(mesh: Mesh) -> list[LevelBoxes]:
    """The levels up to the last that has boxes."""

    def half_open(boxes: Integers) -> Integers:
        result: Integers = np.pad(boxes, [(0, 0), (0, 0), (0, 3 - mesh.dims)])
        result[:, 1] += 1
        return result

    filled = [n for n, level in enumerate(mesh.levels) if len(level.boxes)]
    return [
        LevelBoxes(half_open(np.array([[level.lo, level.hi]]))[0], half_open(level.boxes))
        for level in mesh.levels[: max(filled, default=0) + 1]
    ]


def ratio(coarse: LevelBoxes, fine: LevelBoxes) -> Integers:
    """How much finer `fine` is, along each axis."""
    along: Integers = (fine.domain[1] - fine.domain[0]) // (coarse.domain[1] - coarse.domain[0])
    return along


def obstacle(mesh: Mesh, levels: list[LevelBoxes]) -> str | None:
    """Why yt would show wrong positions or volumes, if it would."""
    if not all(len(level.boxes) for level in levels):
        return "a level has no boxes"
    if any(any(level.nodal) for level in mesh.levels):
        return "its values lie on nodes, faces or edges"
    if mesh.coordinate_system not in range(len(GEOMETRIES)):
        return f"its coordinate system, {mesh.coordinate_system}, is unknown"
    factors = []
    for coarse, fine in pairwise(levels):
        along = ratio(coarse, fine)
        if along[0] < 2 or (coarse.domain * along != fine.domain).any():
            return "its levels do not refine one domain by whole ratios"
        if (along[: mesh.dims] != along[0]).any():
            return f"its refinement ratio {along[: mesh.dims].tolist()} differs between axes"
        if (fine.boxes % along).any():
            return "its fine boxes cover parts of coarse cells"
        factors.append(int(along[0]))
    if any(f not in (min(factors) ** n for n in range(f.bit_length())) for f in factors):
        return f"its refinement ratios {factors} are not powers of the smallest"
    return None


def meeting(first: Integers, second: Integers) -> Integers:
    """The sorted pairs of numbers of a box in `first` and a box in `second` that share a cell.

    Only boxes that touch a common bin are compared. yt's own search compares all with all.
    """
    boxes = np.concatenate([first, second])
    boxes = boxes - boxes[:, 0].min(axis=0)
    side = np.median(boxes[:, 1] - boxes[:, 0], axis=0).astype(np.int64)
    while True:
        lo = boxes[:, 0] // side
        spans = (boxes[:, 1] - 1) // side - lo + 1
        if spans.prod(axis=1, dtype=float).sum() <= BINS_PER_BOX * len(boxes):
            break
        side *= 2

    owners, nth = _expand(spans.prod(axis=1))
    bins = np.zeros_like(owners)
    for axis in range(3):
        nth, step = np.divmod(nth, spans[owners, axis])
        # If this wraps around, bins merge, which only adds candidates.
        bins = bins * (boxes[:, 1, axis].max() + 1) + lo[owners, axis] + step

    split = np.searchsorted(owners, len(first))
    order = split + np.argsort(bins[split:])
    start, stop = (np.searchsorted(bins[order], bins[:split], end) for end in ("left", "right"))
    entry, nth = _expand(stop - start)
    a, b = owners[entry], owners[order[start[entry] + nth]] - len(first)
    meet = ((first[a, 0] < second[b, 1]) & (second[b, 0] < first[a, 1])).all(axis=1)
    return np.stack(np.divmod(np.unique(a[meet] * len(second) + b[meet]), len(second)), axis=1)


def _expand(counts: Integers) -> tuple[Integers, Integers]:
    """Each `i` with each number below `counts[i]`."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (counts.cumsum() - counts)[owners]
