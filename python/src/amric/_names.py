"""Names in a plotfile are free text and may repeat."""

from collections.abc import Iterable, Mapping, Sequence
from operator import index
from typing import NoReturn, SupportsIndex, TypeVar

from amric._errors import NotFoundError

Item = TypeVar("Item")


class ByName(dict[str, Item]):
    """A dictionary that says what there is when a name is not in it."""

    def __init__(self, what: str, items: Mapping[str, Item]) -> None:
        super().__init__(items)
        self._what = what

    def __missing__(self, name: str) -> NoReturn:
        raise NotFoundError(f"there is no {self._what} {name!r} among {list(self)}")


def find(what: str, key: str | SupportsIndex, names: Sequence[str]) -> int:
    """The number of the first of `names` that is `key`, or `key` if it is such a number."""
    stripped = [name.strip() for name in names]
    if isinstance(key, str):
        if key.strip() in stripped:
            return stripped.index(key.strip())
    elif 0 <= index(key) < len(names):
        return index(key)
    raise NotFoundError(f"there is no {what} {key!r} among {list(names)}")


def distinct(names: Iterable[str]) -> list[str]:
    """For tools that know a field by its name: a second `a` becomes `a_2`. Spaces are stripped."""
    stripped = [name.strip() for name in names]
    taken, counts, result = set(stripped), dict.fromkeys(stripped, 0), []
    for name in stripped:
        counts[name] += 1
        while counts[name] > 1 and f"{name}_{counts[name]}" in taken:
            counts[name] += 1
        result.append(name if counts[name] == 1 else f"{name}_{counts[name]}")
        taken.add(result[-1])
    return result
