"""The primitives of an archive's metadata, taken from untrusted bytes."""

import struct
import zlib

import numpy as np
import zstandard
from numpy.typing import NDArray

Integers = NDArray[np.int64]

LONGEST_VARINT = 10
# The magnitude of an index, ghost cells included.
REACH = 2**31 + 2**10


class MalformedError(Exception):
    """Stored bytes that no writer produces."""


def require(condition: object, problem: str) -> None:
    if not condition:
        raise MalformedError(problem)


def unpack(blob: bytes, limit: int) -> bytes:
    """The content of a zstd frame that is followed by its checksum."""
    frame, checksum = blob[:-4], int.from_bytes(blob[-4:], "little")
    require(zlib.crc32(frame) == checksum, "a checksum does not match its bytes")
    content = bytearray()
    try:
        for part in zstandard.ZstdDecompressor().read_to_iter(frame):
            content += part
            require(len(content) <= limit, "its metadata is larger than the limit")
    except zstandard.ZstdError as error:
        raise MalformedError("its metadata is not a zstd frame") from error
    return bytes(content)


class Reader:
    """Takes primitives from the front of some bytes."""

    def __init__(self, data: bytes) -> None:
        self.rest = memoryview(data)

    def take(self, count: int) -> bytes:
        require(count <= len(self.rest), "its metadata ends too soon")
        taken, self.rest = self.rest[:count], self.rest[count:]
        return bytes(taken)

    def byte(self) -> int:
        return self.take(1)[0]

    def varint(self) -> int:
        value = 0
        for place in range(LONGEST_VARINT):
            byte = self.byte()
            value |= (byte & 0x7F) << 7 * place
            if byte < 0x80:
                return value
        raise MalformedError("a number is too long")

    def at_most(self, limit: int) -> int:
        value = self.varint()
        require(value <= limit, "a number is beyond its limit")
        return value

    def count(self) -> int:
        """A number of items that follow, each in a byte or more."""
        return self.at_most(len(self.rest))

    def signed(self) -> int:
        value = self.varint()
        return (value >> 1) ^ -(value & 1)

    def reals(self, count: int) -> tuple[float, ...]:
        return struct.unpack(f"<{count}d", self.take(8 * count))

    def block(self) -> bytes:
        return self.take(self.count())

    def varints(self, count: int) -> Integers:
        """Many varints at once, each below 2^63."""
        window = np.frombuffer(self.rest[: count * LONGEST_VARINT], np.uint8)
        ends = np.flatnonzero(window < 0x80)[:count] + 1
        require(len(ends) == count, "its metadata ends too soon")
        lengths = np.diff(ends, prepend=0)
        require((lengths < LONGEST_VARINT).all(), "a number is too long")
        values = np.zeros(count, np.int64)
        for place in range(lengths.max(initial=0)):
            longer = lengths > place
            digits = window[(ends - lengths)[longer] + place] & 0x7F
            values[longer] |= digits.astype(np.int64) << 7 * place
        self.take(int(lengths.sum()))
        return values

    def signeds(self, count: int) -> Integers:
        values = self.varints(count)
        return (values >> 1) ^ -(values & 1)

    def boxes(self) -> Integers:
        """Boxes as `[box, 0]`, the first cell, and `[box, 1]`, the cell after the last."""
        count = self.count()
        unit = self.at_most(2 * REACH) if count else 1
        columns = self.signeds(6 * count).reshape(2, 3, count).cumsum(axis=2)
        require((np.abs(columns * float(unit)) <= 2 * REACH).all(), "a box is out of range")
        lo, shape = columns * unit
        return np.stack([lo.T, (lo + np.maximum(shape, 1)).T], axis=1)
