"""Reads boxes from an archive through its chunk table, never through the view."""

import os
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import h5py
import numpy as np
from numpy.typing import NDArray

from amric._filter import Filter
from amric._index import VERSION, read_index
from amric._origin import Origin, read_origin
from amric._wire import Integers, MalformedError, Reader, require, unpack

Values = NDArray[np.floating]

GROUP = "amric"
MAX_METADATA_BYTES = 1 << 30
SIDE_BLOCK_BYTES = 1 << 23
CACHE_BYTES = 128 << 20
# A chunk's third byte, and the bit there which says that its covered cells were dropped.
FLAGS, DROPPED = 2, 2


def window(cells: Integers, corner: Integers) -> tuple[slice, ...]:
    """The place of `cells` in an array whose first cell is `corner`."""
    return tuple(map(slice, *(cells - corner).tolist()))


def overlap(first: Integers, second: Integers) -> Integers:
    """The cells in both boxes. If there are none, some side is not positive."""
    return np.array([np.maximum(first[0], second[0]), np.minimum(first[1], second[1])])


def _has_own(group: h5py.Group, name: str) -> bool:
    """Only a hard link is sure to stay inside its file."""
    return isinstance(group.get(name, getlink=True), h5py.HardLink)


def is_archive(path: str) -> bool:
    try:
        with h5py.File(path, "r") as file:
            return _has_own(file, GROUP)
    except (OSError, KeyError, RuntimeError):
        return False


class Archive:
    """An open archive. Damage is an `OSError`, as it is in h5py."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._file = h5py.File(path, "r")
        self._bytes = os.path.getsize(path)
        self._levels: dict[int, h5py.Dataset] = {}
        self._cache: OrderedDict[tuple[int, int, int], tuple[Values, bool]] = OrderedDict()
        self._cached_bytes = 0
        with self._reading():
            reader = Reader(self._blob("index", MAX_METADATA_BYTES))
            if (version := reader.varint()) != VERSION:
                raise ValueError(
                    f"{path} has format version {version}, which this release does not know; "
                    "use a newer amric"
                )
            self.index = read_index(reader)

    @contextmanager
    def _reading(self, part: str = "") -> Iterator[None]:
        try:
            yield
        except (MalformedError, OSError, KeyError, RuntimeError) as error:
            raise OSError(f"{self.path} is damaged{part}: {error}") from error

    def _dataset(self, name: str) -> h5py.Dataset:
        missing = f"/{GROUP}/{name} is not in the file"
        require(_has_own(self._file, GROUP), missing)
        group = self._file[GROUP]
        require(isinstance(group, h5py.Group) and _has_own(group, name), missing)
        dataset = group[name]
        require(isinstance(dataset, h5py.Dataset) and dataset.ndim == 1, missing)
        require(not dataset.is_virtual and not dataset.external, missing)
        return dataset

    def _blob(self, name: str, limit: int) -> bytes:
        dataset = self._dataset(name)
        require(dataset.nbytes <= self._bytes, f"/{GROUP}/{name} is larger than the file")
        return unpack(dataset[...].tobytes(), limit)

    def origin(self) -> Origin:
        @lru_cache(maxsize=1)
        def block(number: int) -> bytes:
            return self._blob(f"side_{number}", SIDE_BLOCK_BYTES)

        def side_bytes(start: int, length: int) -> bytes:
            number, skipped = divmod(start, SIDE_BLOCK_BYTES)
            found = block(number)[skipped : skipped + length]
            if len(found) < length:
                found += block(number + 1)[: length - len(found)]
            return found

        with self._reading():
            reader = Reader(self._blob("origin", MAX_METADATA_BYTES))
            return read_origin(reader, self.index, side_bytes)

    def read_box(self, level: int, box: int, field: int) -> tuple[Values, bool]:
        """A new array of a box without ghost cells, with the axes x, y, z, and whether its
        covered cells hold a stand-in."""
        table, cells = self.index.tables[level], self.index.levels[level].boxes[box]
        values, dropped = np.empty(cells[1] - cells[0], order="F"), False
        for piece in range(table.first_piece[box], table.first_piece[box + 1]):
            region = table.regions[piece]
            shape, part = region[1] - region[0], overlap(region, cells)
            if (part[0] < part[1]).all():
                chunk, has_holes = self._chunk(level, int(table.chunks[piece]), field)
                stored = chunk[table.starts[piece] :][: shape.prod()].reshape(shape, order="F")
                values[window(part, cells[0])] = stored[window(part, region[0])]
                dropped |= has_holes
        return values, dropped

    def _chunk(self, level: int, chunk: int, field: int) -> tuple[Values, bool]:
        key = (level, chunk, field)
        if key not in self._cache:
            with self._reading(f" in field {self.index.fields[field]!r}, level {level}"):
                decoded = self._decode(level, chunk, field)
            self._cached_bytes += decoded[0].nbytes
            while self._cached_bytes > CACHE_BYTES and self._cache:
                self._cached_bytes -= self._cache.popitem(last=False)[1][0].nbytes
            self._cache[key] = decoded
        self._cache.move_to_end(key)
        return self._cache[key]

    def _decode(self, level: int, chunk: int, field: int) -> tuple[Values, bool]:
        dataset, lengths = self._level(level), self.index.tables[level].chunk_values
        first = (field * len(lengths) + chunk) * dataset.chunks[0]
        # HDF5 would read a missing chunk as zeros, and an unfiltered one without a checksum.
        skipped_filters, stored = dataset.id.read_direct_chunk((first,))
        require(skipped_filters == 0, "a chunk is not behind the filter")
        values = dataset[first : first + lengths[chunk]]
        return values, bool(stored[FLAGS] & DROPPED)

    def _level(self, level: int) -> h5py.Dataset:
        if level not in self._levels:
            dataset = self._dataset(f"level_{level}")
            lengths, how = self.index.tables[level].chunk_values, dataset.id.get_create_plist()
            slot = int(lengths.max())
            require(
                dataset.dtype == f"<f{self.index.levels[level].value_bytes}"
                and dataset.chunks == (slot,)
                and dataset.size == slot * len(lengths) * len(self.index.fields)
                and [how.get_filter(n)[0] for n in range(how.get_nfilters())] == [Filter.filter_id],
                "the level's dataset does not fit the index",
            )
            self._levels[level] = dataset
        return self._levels[level]
