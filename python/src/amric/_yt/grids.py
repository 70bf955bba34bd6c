"""yt's grids for an archive's boxes, and reading their values."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np
from yt.frontends.amrex.data_structures import BoxlibGrid
from yt.geometry.grid_geometry_handler import GridIndex
from yt.utilities.io_handler import BaseIOHandler

from amric._archive import Archive, Values, overlap, window
from amric._index import Index
from amric._yt.nesting import meeting, ratio, shown_levels

FIELD_TYPE = "boxlib"
Field = tuple[str, str]
# `Header` has so many lines before its levels, besides one for each field and each level.
HEADER_LINES = 12
# An edge that is off by more than this part of a cell is not off by rounding.
ROUNDING = 1e-6


def distinct(names: list[str]) -> list[str]:
    """yt knows a field by its name, so a second `a` becomes `a_2`. It also strips names."""
    stripped = [name.strip() for name in names]
    taken, counts, result = set(stripped), dict.fromkeys(stripped, 0), []
    for name in stripped:
        counts[name] += 1
        while counts[name] > 1 and f"{name}_{counts[name]}" in taken:
            counts[name] += 1
        result.append(name if counts[name] == 1 else f"{name}_{counts[name]}")
        taken.add(result[-1])
    return result


def adopt_edges(edges: Values, index: Index, level: int, changes: dict[int, bytes]) -> None:
    """Rounds a level's edges as the simulation did in its `Header`. The last bit decides which
    cells a slice along a face takes."""
    first = HEADER_LINES + len(index.fields) + len(index.levels) + 2
    first += sum(len(coarser.boxes) * index.dims + 3 for coarser in index.levels[:level])
    written = edges.copy()
    for line, text in changes.items():
        box, axis = divmod(line - first, index.dims)
        if 0 <= box < len(edges):
            with suppress(ValueError):
                written[box, :, axis] = [float(word) for word in text.split()]
    close = np.abs(written - edges) <= ROUNDING * np.array(index.levels[level].cell_size)
    np.copyto(edges, written, where=close)


class ArchiveIndex(GridIndex):
    grid = BoxlibGrid
    # WarpX's field definitions ask for its staggered fields, which are side bytes here.
    raw_fields = ()

    def __init__(self, ds: Any, dataset_type: str) -> None:
        self.dataset_type = ArchiveIO._dataset_type
        self.directory = ds.directory
        self._archive: Archive = ds._archive
        self._levels = shown_levels(self._archive.index)
        self.max_level = len(self._levels) - 1
        self._first_grid = np.cumsum([0] + [len(level.boxes) for level in self._levels]).tolist()
        super().__init__(ds, self.dataset_type)

    def _count_grids(self) -> None:
        self.num_grids = self._first_grid[-1]

    def _parse_index(self) -> None:
        dims, origin = self._archive.index.dims, self.ds.domain_left_edge.d
        self.level_dds = np.array([level.cell_size for level in self._levels])
        self.level_dds[:, dims:] = self.ds.domain_width.d[dims:]
        self.grid_start_index = np.empty((self.num_grids, 3), np.int64)
        self.grids = np.empty(self.num_grids, object)
        for n, level in enumerate(self._levels):
            rows = slice(*self._first_grid[n : n + 2])
            # yt's projections fail unless indices count from the domain's corner.
            cells = level.boxes - level.domain[0]
            self.grid_start_index[rows] = cells[:, 0]
            edges = origin + self.level_dds[n] * cells
            adopt_edges(edges, self._archive.index, n, self.ds._origin.header_changes)
            self.grid_left_edge[rows], self.grid_right_edge[rows] = edges[:, 0], edges[:, 1]
            self.grid_dimensions[rows] = cells[:, 1] - cells[:, 0]
            self.grid_levels[rows] = n
            # yt sorts and batches grids by file. With one "file" per chunk, it is done with a
            # chunk before it needs the next.
            table = self._archive.index.tables[n]
            files = [f"{self._archive.path}:{n:02}:{c:08}" for c in range(len(table.chunk_values))]
            for number, chunk in enumerate(table.chunks[table.first_piece[:-1]], rows.start):
                self.grids[number] = grid = self.grid(number, 0, files[chunk], self)
                grid.Level = n

    def _populate_grid_objects(self) -> None:
        for n, (coarse, fine) in enumerate(pairwise(self._levels)):
            pairs = meeting(coarse.boxes * ratio(coarse, fine), fine.boxes)
            for parent, child in (pairs + self._first_grid[n : n + 2]).tolist():
                self.grids[parent]._children_ids.append(child)
                self.grids[child]._parent_id.append(parent)
        for grid in self.grids:
            grid._prepare_grid()
            grid._setup_dx()

    def _detect_output_fields(self) -> None:
        self.field_list = [(FIELD_TYPE, name) for name in distinct(self._archive.index.fields)]
        self.field_indexes = {name: n for n, (_, name) in enumerate(self.field_list)}

    def read(self, grid: Any, field: int, refill: bool) -> Values:
        """A grid's values. With `refill`, dropped cells are the average of the finer levels."""
        level, cells = self._levels[grid.Level], self._cells(grid)
        box = grid.id - self._first_grid[grid.Level]
        values, dropped = self._archive.read_box(grid.Level, box, field)
        for child in grid.Children if dropped and refill else ():
            along = ratio(level, self._levels[child.Level])
            under = self._cells(child) // along
            part = overlap(under, cells)
            fine = self.read(child, field, refill)[window(part * along, under[0] * along)]
            groups = fine.reshape(np.stack([part[1] - part[0], along], axis=1).ravel())
            with np.errstate(invalid="ignore", over="ignore"):
                mean = (groups / along.prod()).sum(axis=(1, 3, 5))
            # Rounding may carry an average just outside the range of its terms.
            np.clip(mean, *self._archive.index.ranges[field], out=mean, where=np.isfinite(mean))
            values[window(part, cells[0])] = mean.astype(f"f{level.value_bytes}")
        return values

    @staticmethod
    def _cells(grid: Any) -> Any:
        return np.array([grid.start_index, grid.start_index + grid.ActiveDimensions])


class ArchiveIO(BaseIOHandler):
    _dataset_type = "amric"

    def _read_fluid_selection(
        self, chunks: Iterable[Any], selector: Any, fields: list[Field], size: int
    ) -> dict[Field, Values]:
        index, dropped = self.ds.index, self.ds._archive.index.dropped
        grids = [grid for chunk in chunks for grid in chunk.objs if grid.count(selector)]
        # Most selections leave covered cells out, and need no finer level for them.
        refills = [dropped and g._get_selector_mask(selector)[~g.child_mask].any() for g in grids]
        selected: dict[Field, Values] = {field: np.empty(size) for field in fields}
        for field, into in selected.items():
            filled = 0
            for grid, refill in zip(grids, refills, strict=True):
                values = index.read(grid, index.field_indexes[field[1]], refill)
                filled += grid.select(selector, values, into, filled)
        return selected
