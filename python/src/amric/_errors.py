"""The exceptions. Each is an `Error`, and also the built-in exception that fits it."""

import os
from typing import Any

AnyPath = str | os.PathLike[str]


class Error(Exception):
    """Anything that amric reports. The message says what is wrong, where, and what to do."""


class UsageError(Error, ValueError):
    """The arguments make no sense, or do not fit the data."""


class NotFoundError(UsageError, KeyError):
    """There is no field, species or component of this name."""

    # KeyError would put the message in quotes.
    __str__ = Exception.__str__


class InputError(Error, ValueError):
    """The input is not what it should be: foreign, incomplete or beyond the limits."""


class StorageError(Error, OSError):
    """The operating system refused to read or write."""


class MissingError(StorageError, FileNotFoundError):
    """The input does not exist."""


class ExistsError(Error, FileExistsError):
    """The output exists already."""


class DamagedError(Error, OSError):
    """An archive's bytes are not those that were written."""


class UnsupportedError(Error, ValueError):
    """A later release wrote the archive."""


class MismatchError(Error):
    """The archive does not hold the original within its bounds."""


class ReportedError(Error):
    """An operation ran to its end, and its `report` tells of a failure."""

    def __init__(self, message: str, report: Any) -> None:
        super().__init__(message, report)
        self.report = report

    def __str__(self) -> str:
        return str(self.args[0])


class VerifyError(ReportedError, MismatchError):
    """A verification found a fault."""


class IncompleteError(ReportedError):
    """An output was written, but it is not all that was asked for."""


class DeviceError(Error, RuntimeError):
    """The GPU cannot be used."""


class AmricWarning(UserWarning):
    """What one should know about a result, above all before deleting the original."""


def existing(path: AnyPath) -> str:
    """The path of an input, as text."""
    name = os.path.expanduser(os.fspath(path))
    try:
        os.stat(name)
    except FileNotFoundError as error:
        raise MissingError(error.errno, error.strerror, name) from None
    except OSError as error:
        raise StorageError(error.errno, error.strerror, name) from None
    return name
