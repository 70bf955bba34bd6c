"""Particles, read as columns."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from amric import _native
from amric._errors import UsageError
from amric._geometry import Integers, number_of
from amric._names import distinct, find

Column = NDArray[Any]
Components = Iterable[str | SupportsIndex] | None


class Species:
    """One species of particles. `species[name]` is a component of all particles, in the order of
    their levels and grids. The methods give a dictionary of such columns, by default of all
    components, and decode each chunk once for them all.
    """

    name: str
    components: tuple[str, ...]
    """`id`, `cpu` and the other integers, then the position `x`, `y`, `z`, then the other reals. A
    second `a` is `a_2`."""
    dims: int
    counts: tuple[Integers, ...]
    """For each level, the number of particles in each grid."""
    boxes: tuple[Integers, ...]
    """For each level, the first and the last cell of each grid, if the plotfile lists them."""

    def __init__(self, reader: _native.Species) -> None:
        self._open_reader: _native.Species | None = reader
        items = reader.describe()
        self.name, self.dims = items["name"], items["dims"]
        self.components = tuple(distinct(items["components"]))
        self.counts = tuple(counts.astype(np.int64) for counts in items["counts"])
        self.boxes = tuple(boxes[..., : self.dims] for boxes in items["boxes"])
        self._integers: int = items["integers"]
        self._real = np.dtype(f"f{items['real_bytes']}")

    @property
    def count(self) -> int:
        """The number of particles."""
        return sum(int(counts.sum()) for counts in self.counts)

    def __repr__(self) -> str:
        return f"<amric.Species {self.name!r}, {self.count} particles, {self.components}>"

    def __iter__(self) -> Iterator[str]:
        return iter(self.components)

    def __getitem__(self, component: str | SupportsIndex) -> Column:
        (column,) = self.read([component]).values()
        return column

    def read(self, components: Components = None) -> dict[str, Column]:
        """All particles."""
        numbers = self._numbers(components)
        return self._named(numbers, self._reader.all(numbers))

    def grid(self, level: int, index: int, components: Components = None) -> dict[str, Column]:
        """The particles of one grid."""
        numbers, level = self._numbers(components), number_of("level", level, len(self.counts))
        grid = (level, number_of("grid", index, len(self.counts[level])))
        return self._named(numbers, self._reader.grids(numbers, [grid]))

    def region(
        self, lo: Sequence[float], hi: Sequence[float], components: Components = None
    ) -> dict[str, Column]:
        """The particles of all levels whose position is at least `lo` and less than `hi`."""
        if not len(lo) == len(hi) == self.dims:
            raise UsageError(f"a position of {self.name} has {self.dims} coordinates, x first")
        numbers, absent = self._numbers(components), [0.0] * (3 - self.dims)
        return self._named(numbers, self._reader.region(numbers, [*lo, *absent], [*hi, *absent]))

    @property
    def _reader(self) -> _native.Species:
        if self._open_reader is None:
            raise UsageError("the dataset is closed")
        return self._open_reader

    def _numbers(self, components: Components) -> list[int]:
        keys = self.components if components is None else components
        keys = [keys] if isinstance(keys, str) else keys
        return [find("component", key, self.components) for key in keys]

    def _named(self, numbers: list[int], columns: list[Column]) -> dict[str, Column]:
        """The library widens all to float64, so narrowing them is exact."""
        return {
            self.components[n]: column.astype(
                "i4" if n < self._integers else self._real, copy=False
            )
            for n, column in zip(numbers, columns, strict=True)
        }
