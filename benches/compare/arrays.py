"""Turns a plotfile into the plain arrays that the rivals take."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from .presets import Amric

Array = NDArray[Any]


@dataclass(frozen=True)
class Patch:
    """A rectangle of cells. Its axes are z, y, x, less those that the data lacks."""

    corner: tuple[int, ...]
    values: Array
    """With the field as a further, first axis."""
    leaves: Array
    """Whether each cell is free of the next finer level."""

    def glued(self, other: "Patch", axis: int) -> "Patch":
        """This patch, and then another along an axis."""
        values = np.concatenate([self.values, other.values], axis=axis + 1)
        return Patch(self.corner, values, np.concatenate([self.leaves, other.leaves], axis=axis))


Level = list[Patch]


def load(amric: Amric, plotfile: Path) -> list[Level]:
    """Reads the levels that have boxes, by way of an exact copy in plain HDF5."""
    info = amric.report("info", plotfile)
    if not info["fields"] or any(any(n["ghost"]) or any(n["nodal"]) for n in info["levels"]):
        raise SystemExit(f"compare: {plotfile} must have cell-centred fields and no ghost cells")
    archive, plain = amric.scratch / "exact.h5", amric.scratch / "plain.h5"
    amric.run("compress", plotfile, "--output", archive, "--lossless", "--force")
    amric.run("decompress", archive, "--output", plain, "--to", "hdf5", "--force")
    with h5py.File(plain) as file:
        levels = [_read_level(file[f"level_{n}"]) for n in range(len(info["levels"]))]
    if not all(np.isfinite(patch.values).all() for level in levels for patch in level):
        raise SystemExit(f"compare: {plotfile} has NaNs or infinities, which ZFP cannot take")
    sides = [np.subtract(n["domain_hi"], n["domain_lo"])[::-1] + 1 for n in info["levels"]]
    for n in range(len(levels) - 1):
        _mark_covered(levels[n], levels[n + 1], sides[n + 1] // sides[n])
    return [level for level in levels if level]


def _read_level(group: h5py.Group) -> Level:
    data, offsets = group["data:datatype=0"][...], group["data:offsets=0"][...]
    patches = []
    for n, box in enumerate(group["boxes"][...].tolist()):
        first, last = np.reshape(box, (2, -1))[:, ::-1]
        shape = tuple(last - first + 1)
        values = data[offsets[n] : offsets[n + 1]].reshape(-1, *shape)
        patches.append(Patch(tuple(first.tolist()), values, np.ones(shape, dtype=bool)))
    return patches


def _mark_covered(coarse: Level, fine: Level, ratio: Array) -> None:
    """Clears the leaves of the coarse cells that lie wholly under some fine box."""
    if not fine:
        return
    starts = -(-np.array([patch.corner for patch in fine]) // ratio)
    stops = np.array([np.add(patch.corner, patch.leaves.shape) for patch in fine]) // ratio
    for patch in coarse:
        low, high = (np.clip(e - patch.corner, 0, patch.leaves.shape) for e in (starts, stops))
        for n in np.flatnonzero((low < high).all(axis=1)):
            patch.leaves[tuple(map(slice, low[n], high[n]))] = False


def joined(level: Level) -> Level:
    """Fewer and larger patches: those with a whole face in common become one, x first."""
    for axis in reversed(range(level[0].leaves.ndim)):
        # Each patch so far, under the face at which it ends.
        ends: dict[tuple[tuple[int, ...], tuple[int, ...]], Patch] = {}
        for patch in sorted(level, key=lambda patch: patch.corner):
            shape, corner = list(patch.leaves.shape), list(patch.corner)
            length, shape[axis] = shape[axis], 0
            before = ends.pop((tuple(corner), tuple(shape)), None)
            corner[axis] += length
            ends[tuple(corner), tuple(shape)] = before.glued(patch, axis) if before else patch
        level = sorted(ends.values(), key=lambda patch: patch.corner)
    return level


def end_to_end(level: Level) -> Level:
    """One patch for each cross-section, made of all that have it, wherever they lie."""
    long: dict[tuple[int, ...], Patch] = {}
    for patch in level:
        section = patch.leaves.shape[1:]
        long[section] = long[section].glued(patch, 0) if section in long else patch
    return list(long.values())
