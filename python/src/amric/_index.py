"""An archive's index: the hierarchy, and where each box lies among the chunks."""

from dataclasses import dataclass

import numpy as np

from amric._wire import Integers, Reader, require

VERSION = 1
MAX_LEVELS = 64
MAX_GHOST = 1 << 10
MAX_CHUNK_VALUES = 1 << 24
MISFIT = "its chunks do not hold each box once"


@dataclass(frozen=True)
class Level:
    """Boxes are pairs of corners: the first cell, and the cell after the last."""

    domain: Integers
    ghost: Integers
    nodal: bool
    value_bytes: int
    cell_size: tuple[float, ...]
    boxes: Integers


@dataclass(frozen=True)
class Table:
    """The pieces of a level's boxes, in the order of those boxes."""

    first_piece: Integers
    """Where each box's pieces start, and then their number."""
    regions: Integers
    chunks: Integers
    starts: Integers
    """Where each piece's values start in its chunk."""
    chunk_values: Integers


@dataclass(frozen=True)
class Index:
    dims: int
    fields: list[str]
    time: float
    prob_lo: tuple[float, ...]
    prob_hi: tuple[float, ...]
    coordinate_system: int
    levels: list[Level]
    dropped: bool
    ranges: list[tuple[float, ...]]
    """The least and the greatest finite value of each field."""
    tables: list[Table]


def read_index(reader: Reader) -> Index:
    """Reads what follows the version."""
    dims = reader.at_most(3)
    fields = [reader.block().decode(errors="replace") for _ in range(reader.count())]
    (time,), prob_lo, prob_hi = reader.reals(1), reader.reals(3), reader.reals(3)
    system = reader.signed()
    levels = [_read_level(reader) for _ in range(reader.at_most(MAX_LEVELS))]
    require(dims and levels, "it has no dimensions or no levels")
    _preset, dropped = reader.block(), bool(reader.at_most(1))
    ranges = [_read_range(reader) for _ in fields]
    tables = [_read_table(reader, level) for level in levels]
    require(not reader.rest, "bytes are left over in its index")
    return Index(dims, fields, time, prob_lo, prob_hi, system, levels, dropped, ranges, tables)


def _read_level(reader: Reader) -> Level:
    domains = reader.boxes()
    require(len(domains) == 1, "a level has no domain")
    ghost = np.array([reader.at_most(MAX_GHOST) for _ in range(3)], np.int64)
    nodal, value_bytes = any(reader.take(3)), reader.byte()
    require(value_bytes in (4, 8), "a level has no known precision")
    cell_size, _step = reader.reals(3), reader.signed()
    return Level(domains[0], ghost, nodal, value_bytes, cell_size, reader.boxes())


def _read_range(reader: Reader) -> tuple[float, ...]:
    _bounds = [(reader.byte(), reader.reals(1)) for _ in range(2)]
    extremes = reader.reals(2)
    _stored_bytes, _exact = reader.varint(), reader.byte()
    return extremes


def _read_table(reader: Reader, level: Level) -> Table:
    parts, lengths = reader.boxes(), reader.varints(reader.count())
    require(((lengths > 0) & (lengths <= len(reader.rest))).all(), MISFIT)
    codes = reader.signeds(int(lengths.sum()))
    owners, is_part = (codes >> 1).cumsum(), (codes & 1).astype(bool)
    require(((owners >= 0) & (owners < len(level.boxes))).all(), MISFIT)
    require(is_part.sum() == len(parts), MISFIT)

    stored = level.boxes + np.stack([-level.ghost, level.ghost])
    regions = stored[owners]
    regions[is_part] = parts
    require((regions[:, 0] >= stored[owners, 0]).all(), MISFIT)
    require((regions[:, 1] <= stored[owners, 1]).all(), MISFIT)

    # Sums are taken in floats, which cannot wrap around.
    cells = np.prod(regions[:, 1] - regions[:, 0], axis=1, dtype=float)
    needed = np.prod(stored[:, 1] - stored[:, 0], axis=1, dtype=float)
    require((np.bincount(owners, cells, len(stored)) == needed).all(), MISFIT)
    chunks = np.repeat(np.arange(len(lengths)), lengths)
    chunk_values = np.bincount(chunks, cells)
    require((chunk_values <= MAX_CHUNK_VALUES).all(), "a chunk is beyond the limit")
    starts = (cells.cumsum() - cells) - (chunk_values.cumsum() - chunk_values)[chunks]

    order = np.argsort(owners, kind="stable")
    return Table(
        first_piece=np.searchsorted(owners[order], np.arange(len(stored) + 1)),
        regions=regions[order],
        chunks=chunks[order],
        starts=starts[order].astype(np.int64),
        chunk_values=chunk_values.astype(np.int64),
    )
