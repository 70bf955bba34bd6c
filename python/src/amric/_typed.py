"""Turns the library's dictionaries into the dataclasses of `_reports`."""

import warnings
from dataclasses import is_dataclass
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from amric._errors import AmricWarning

Report = TypeVar("Report")


def report(kind: type[Report], found: dict[str, Any]) -> Report:
    """The library's report as a `kind`. Its warnings are issued at the operation's caller."""
    warn(found, stacklevel=4)
    typed: Report = _convert(kind, found)
    return typed


def warn(found: dict[str, Any], stacklevel: int = 3) -> None:
    for warning in found.get("warnings", ()):
        warnings.warn(warning, AmricWarning, stacklevel=stacklevel)


def _convert(kind: Any, value: Any) -> Any:
    if value is None:
        return None
    if get_origin(kind) is UnionType:
        return _convert(get_args(kind)[0], value)
    if get_origin(kind) is list:
        return [_convert(get_args(kind)[0], one) for one in value]
    if isinstance(kind, type) and is_dataclass(kind):
        hints = get_type_hints(kind).items()
        return kind(**{name: _convert(hint, value.get(name)) for name, hint in hints})
    return value
