"""What an archive knows of its original: the notes of the run, and the lines of `Header`."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field

from amric._index import Index
from amric._wire import Reader

MEMORY, FOLDER, HDF5_FILE = range(3)
FILE, EXECUTABLE, SUBFOLDER, LINK = range(4)
# Larger files are data, and so is whatever comes after this much.
MAX_NOTE_BYTES = 1 << 22
MAX_TOTAL_BYTES = 1 << 25


@dataclass(frozen=True)
class Origin:
    was_hdf5: bool = False
    notes: dict[str, bytes] = field(default_factory=dict)
    """The files beside `Header`, such as `job_info`."""
    header_changes: dict[int, bytes] = field(default_factory=dict)
    """The lines in which `Header` differs from the one that follows from the index."""


def read_origin(reader: Reader, index: Index, side_bytes: Callable[[int, int], bytes]) -> Origin:
    """Skips all that is about values. `side_bytes` takes a start and a length."""
    if (kind := reader.byte()) != FOLDER:
        return Origin(was_hdf5=kind == HDF5_FILE)
    names = [_read_top_name(reader) for _ in range(reader.count())]
    header, header_changes = reader.varint(), _read_patch(reader)
    for level in index.levels:
        _index_file, _version = reader.varint(), reader.byte()
        _read_patch(reader)
        _decimals, _tail = reader.varint(), reader.block()
        _files_lines_and_offsets = reader.varints(3 * len(level.boxes))

    notes, entry, start, room = {}, 0, 0, MAX_TOTAL_BYTES
    for _ in range(reader.count()):
        entry += reader.at_most(len(names) - 1 - entry)
        offset, length = reader.varint(), reader.varint()
        if names[entry] and entry != header and offset == 0 and length <= min(MAX_NOTE_BYTES, room):
            notes[names[entry]] = side_bytes(start, length)
            room -= length
        start += length
    return Origin(notes=notes, header_changes=header_changes)


def _read_top_name(reader: Reader) -> str:
    """The name of an entry if it is a plain file at the top of the folder, and otherwise none."""
    parent, name, kind = reader.varint(), reader.block(), reader.byte()
    if kind == LINK:
        reader.block()
    plain = name not in (b".", b"..") and b"/" not in name and b"\0" not in name
    return os.fsdecode(name) if plain and parent == 0 and kind in (FILE, EXECUTABLE) else ""


def _read_patch(reader: Reader) -> dict[int, bytes]:
    _crlf, _removed = reader.byte(), reader.varint()
    changes, line = {}, -1
    for _ in range(reader.count()):
        line += reader.varint() + 1
        changes[line] = reader.block()
    return changes
