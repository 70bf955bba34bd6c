"""Reads the values of the grids that yt has selected."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from yt.utilities.io_handler import BaseIOHandler

from amric._geometry import Values
from amric._mesh import Field

FieldKey = tuple[str, str]
RAW_TYPE = "raw"
# Grids are read together until they have so many cells: several chunks, for several threads.
BATCH_CELLS = 1 << 22


@dataclass
class Batch:
    """Grids of one level."""

    level: int
    grids: list[Any]
    cells: int = 0


def raw_mesh(level: int, name: str) -> str:
    """The extra MultiFab that holds one of WarpX's raw fields on a level."""
    return f"raw_fields/Level_{level}/{name}"


def batches(grids: Iterable[Any]) -> Iterator[Batch]:
    batch = None
    for grid in grids:
        if batch and (batch.level != grid.Level or batch.cells >= BATCH_CELLS):
            yield batch
            batch = None
        batch = batch or Batch(grid.Level, [])
        batch.grids.append(grid)
        nx, ny, nz = grid.ActiveDimensions.tolist()
        batch.cells += nx * ny * nz
    if batch:
        yield batch


def valid_cells(field: Field, level: int, boxes: list[int], refill: bool) -> Iterator[Values]:
    """Boxes without their ghost cells, with the axes x, y, z of the data's dimensions."""
    ghost = field._mesh.levels[level].ghost
    inner = tuple(slice(width, -width or None) for width in ghost)
    return (box.T[inner] for box in field._read_boxes({level: boxes}, refill))


class ArchiveIO(BaseIOHandler):
    _dataset_type = "amric"

    def _read_fluid_selection(
        self, chunks: Iterable[Any], selector: Any, fields: list[FieldKey], size: int
    ) -> dict[FieldKey, Values]:
        index, original = self.ds.index, self.ds._original
        selected: dict[FieldKey, Values] = {key: np.empty(self._shape(key, size)) for key in fields}
        start = 0
        for batch in batches(g for chunk in chunks for g in chunk.objs if g.count(selector)):
            boxes = [grid.id - index.first_grid[batch.level] for grid in batch.grids]
            masks = [grid._get_selector_mask(selector) for grid in batch.grids]
            # Most selections leave covered cells out, and need no finer level for them.
            refill = original.may_have_dropped and any(
                mask[~grid.child_mask].any() for grid, mask in zip(batch.grids, masks, strict=True)
            )
            end = start + sum(grid.count(selector) for grid in batch.grids)
            for key, into in selected.items():
                if key[0] == RAW_TYPE:
                    self._select_raw(key[1], batch, boxes, selector, into[start:end])
                    continue
                field = original.data[index.field_indexes[key[1]]]
                values = zip(valid_cells(field, batch.level, boxes, refill), masks, strict=True)
                parts = [box.reshape(mask.shape)[mask] for box, mask in values]
                np.concatenate(parts, out=into[start:end])
            start = end
        return selected

    def _shape(self, key: FieldKey, size: int) -> tuple[int, ...]:
        """A raw field has a value at each of a cell's nodes."""
        return (size, 2 ** sum(self.ds.nodal_flags[key[1]])) if key[0] == RAW_TYPE else (size,)

    def _select_raw(
        self, name: str, batch: Batch, boxes: list[int], selector: Any, into: Values
    ) -> None:
        field, start = self.ds._original.data.extras[raw_mesh(batch.level, name)][0], 0
        for grid, values in zip(batch.grids, valid_cells(field, 0, boxes, True), strict=True):
            if into.shape[1] == 1:
                start += grid.select(selector, values.reshape(grid.shape), into[:, 0], start)
            else:
                start += grid.select(selector, values, into, start)

    def _read_particle_coords(
        self, chunks: Iterable[Any], wanted: dict[str, list[str]]
    ) -> Iterator[tuple[str, tuple[Values, ...], float]]:
        grids = [grid for chunk in chunks for grid in chunk.objs]
        for name in sorted(wanted):
            for position, _ in self.ds.index.species[name].read(grids, []):
                yield name, tuple(position), 0.0

    def _read_particle_fields(
        self, chunks: Iterable[Any], wanted: dict[str, list[str]], selector: Any
    ) -> Iterator[tuple[FieldKey, Values]]:
        grids = [grid for chunk in chunks for grid in chunk.objs]
        for name, fields in sorted(wanted.items()):
            for position, columns in self.ds.index.species[name].read(grids, fields):
                mask = selector.select_points(*position, 0.0)
                if mask is not None:
                    for field, column in zip(fields, columns, strict=True):
                        yield (name, field), column[mask]
