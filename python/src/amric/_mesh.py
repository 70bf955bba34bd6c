"""Fields on levels of boxes, read into NumPy's arrays."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import SupportsIndex

import numpy as np

from amric import _native
from amric._errors import UsageError
from amric._geometry import Cell, Level, Values, level_from, number_of, point
from amric._names import find


class Mesh:
    """The geometry, levels and fields of a plotfile. `mesh[name]` is a `Field`; so is
    `mesh[number]`, since names may repeat."""

    dims: int
    """1, 2 or 3."""
    time: float
    prob_lo: tuple[float, ...]
    """The domain's lower corner, x first."""
    prob_hi: tuple[float, ...]
    """Its upper corner."""
    coordinate_system: int
    """AMReX's code: 0 Cartesian, 1 cylindrical, 2 spherical."""
    fields: tuple[str, ...]
    levels: tuple[Level, ...]
    """Coarsest first."""

    def __init__(self, reader: _native.Mesh) -> None:
        self._open_reader: _native.Mesh | None = reader
        items = reader.hierarchy()
        self.dims, self.time = items["dims"], items["time"]
        self.prob_lo = tuple(items["prob_lo"][: self.dims])
        self.prob_hi = tuple(items["prob_hi"][: self.dims])
        self.coordinate_system = items["coordinate_system"]
        self.fields = tuple(items["fields"])
        self.levels = tuple(level_from(level, self.dims) for level in items["levels"])

    def __getitem__(self, field: str | SupportsIndex) -> "Field":
        return Field(self, find("field", field, self.fields))

    def __iter__(self) -> Iterator[str]:
        return iter(self.fields)

    def __repr__(self) -> str:
        boxes = [len(level.boxes) for level in self.levels]
        return f"<amric.{type(self).__name__} {self.dims}D, boxes {boxes}, fields {self.fields}>"

    def coordinates(self, level: int) -> tuple[Values, ...]:
        """The positions of a level's cell centres or nodes along each axis, x first."""
        chosen = self.levels[number_of("level", level, len(self.levels))]
        axes = zip(self.prob_lo, chosen.shape[::-1], chosen.nodal, chosen.cell_size, strict=True)
        return tuple(
            corner + (np.arange(count) + (0.0 if nodal else 0.5)) * size
            for corner, count, nodal, size in axes
        )

    @property
    def _reader(self) -> _native.Mesh:
        if self._open_reader is None:
            raise UsageError("the dataset is closed")
        return self._open_reader


class Field:
    """One field of a mesh. Every read makes a new array with the axes z, y, x, less those that the
    data lacks. It decodes only the chunks that it touches, on all cores and without the GIL.
    """

    def __init__(self, mesh: Mesh, number: int) -> None:
        self._mesh, self._number = mesh, number

    @property
    def name(self) -> str:
        return self._mesh.fields[self._number]

    def __repr__(self) -> str:
        return f"<amric.Field {self.name!r}>"

    def box(self, level: int, index: int) -> Values:
        """One box, with its ghost cells if any are stored."""
        return self.boxes(level, [index])[0]

    def boxes(self, level: int, indices: Sequence[int] | None = None) -> list[Values]:
        """Some boxes of a level, or all. It is faster than taking them one by one."""
        level = self._level(level)
        count = len(self._mesh.levels[level].boxes)
        chosen = range(count) if indices is None else [number_of("box", n, count) for n in indices]
        return self._read_boxes({level: chosen})

    def read(self) -> list[list[Values]]:
        """The whole field: each box of each level."""
        chosen = {n: range(len(level.boxes)) for n, level in enumerate(self._mesh.levels)}
        boxes = iter(self._read_boxes(chosen))
        return [list(islice(boxes, len(indices))) for indices in chosen.values()]

    def region(self, level: int, lo: Cell | None = None, hi: Cell | None = None) -> Values:
        """The cells from `lo` to `hi`, both included, in the level's indices, x first. By default
        they are the domain's corners. Cells that no box of the level holds are NaN."""
        level = self._level(level)
        corners = self._corners(level, lo, hi)
        return self._trimmed(self._mesh._reader.region(self._number, level, corners))

    def covering_grid(self, level: int, lo: Cell | None = None, hi: Cell | None = None) -> Values:
        """Like `region`, but where the level has no box, a cell has the value of the finest coarser
        cell that it lies in."""
        level = self._level(level)
        corners = self._corners(level, lo, hi)
        return self._trimmed(self._mesh._reader.covering_grid(self._number, level, corners))

    def _level(self, level: int) -> int:
        return number_of("level", level, len(self._mesh.levels))

    def _corners(self, level: int, lo: Cell | None, hi: Cell | None) -> list[list[int]]:
        domain = self._mesh.levels[level]
        corners = (domain.lo if lo is None else lo, domain.hi if hi is None else hi)
        return [point(corner, self._mesh.dims) for corner in corners]

    def _trimmed(self, values: Values) -> Values:
        return values.reshape(values.shape[-self._mesh.dims :])

    def _read_boxes(self, chosen: Mapping[int, Sequence[int]], refill: bool = True) -> list[Values]:
        """Views of one array. Without `refill`, dropped cells are NaN and cost no finer chunks."""
        numbers = [(level, index) for level, indices in chosen.items() for index in indices]
        values = self._mesh._reader.boxes(self._number, numbers, refill)
        boxes, start = [], 0
        for number, indices in chosen.items():
            level = self._mesh.levels[number]
            corners = level.boxes[list(indices)]
            sides = corners[:, 1] - corners[:, 0] + 1 + 2 * np.array(level.ghost)
            for shape, size in zip(sides[:, ::-1].tolist(), sides.prod(1).tolist(), strict=True):
                box = values[start : start + size].reshape(shape)
                boxes.append(box.astype(level.dtype, copy=False))
                start += size
        return boxes
