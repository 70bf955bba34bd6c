"""An archive's particles, on the grids and under the names that yt gives a plotfile's."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from amric._geometry import Values
from amric._species import Species

# Grids are read together until they have so many particles.
BATCH_PARTICLES = 1 << 21


class ShownSpecies:
    """yt takes the species' grids, level after level, to be its own."""

    def __init__(self, species: Species, header: Any) -> None:
        """`header` is what yt has made of the species' `Header`."""
        self._species = species
        self.counts = np.concatenate(species.counts)
        self._grids = [(n, i) for n, own in enumerate(species.counts) for i in range(len(own))]
        self._numbers: dict[str, int] = {}
        reals = enumerate(header.known_real_fields, species._integers)
        for number, (_, name) in [*enumerate(header.known_int_fields), *reals]:
            self._numbers.setdefault(name, number)

    def read(
        self, grids: Iterable[Any], names: list[str]
    ) -> Iterator[tuple[list[Values], list[Values]]]:
        """For each batch of `grids`, the three coordinates and the named columns."""
        species = self._species
        numbers = [*range(species._integers, species._integers + species.dims)]
        numbers += [self._numbers[name] for name in names]
        for batch in self._batches(grids):
            columns = species._reader.grids(numbers, [self._grids[grid.id] for grid in batch])
            position = columns[: species.dims]
            counts = self.counts[[grid.id for grid in batch]]
            # Along an axis that the data lacks, a particle is in the middle of its grid.
            for axis in range(species.dims, 3):
                middles = [0.5 * (grid.LeftEdge.d[axis] + grid.RightEdge.d[axis]) for grid in batch]
                position.append(np.repeat(middles, counts))
            yield position, columns[species.dims :]

    def _batches(self, grids: Iterable[Any]) -> Iterator[list[Any]]:
        batch, particles = [], 0
        for grid in grids:
            if grid.id < len(self.counts) and self.counts[grid.id]:
                batch.append(grid)
                particles += self.counts[grid.id]
            if particles >= BATCH_PARTICLES:
                yield batch
                batch, particles = [], 0
        if batch:
            yield batch
