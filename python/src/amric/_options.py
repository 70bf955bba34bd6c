"""The command line's options as keywords."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from operator import index
from typing import Any, Literal, TypedDict

import numpy as np

from amric._errors import AnyPath, UsageError

Bound = str
"""A bound as text: "rel:1e-3", "abs:0.5", "pwrel:1e-2" or "lossless"."""
NamedBounds = Mapping[str, Bound] | Iterable[str] | str
"""Bounds by name or pattern: {"Temp": "pwrel:0.1"}, or "Temp=pwrel:0.1". The last match wins."""
Watcher = Callable[[int, int], object]

BOUND_KEYS = ("rel", "abs", "pwrel", "floor", "rate", "psnr", "lossless", "bound")
MOST_THREADS = 4096


class Resources(TypedDict, total=False):
    """Keywords that all long operations take."""

    threads: int | None
    """The default is one for each core."""
    device: Literal["cpu", "cuda"]
    progress: bool | Watcher | None
    """Whether to show a bar; the default is in a terminal or a notebook. Or a function, which gets
    the bytes done and in all of each pass, and may raise an exception to stop the work."""


class CodingOptions(Resources, total=False):
    """Keywords that say how to code, apart from the bound."""

    field: NamedBounds
    preset: str | None
    covered: Literal["keep", "drop"]
    positions: str | None
    """Such as "cells:1e-2" or "abs:0.5"."""
    particles: Bound | None
    component: NamedBounds
    particle_order: Literal["keep", "drop"]
    extra: NamedBounds
    keep: Mapping[str, float] | Iterable[str] | str
    """What must survive: {"density:integral": 1e-4}, or "density:integral=1e-4"."""
    config: AnyPath | None


class CompressOptions(CodingOptions, total=False):
    """The flags of `amric compress`. A bound must be given, here or in `config`."""

    rel: float | None
    abs: float | None
    pwrel: float | None
    floor: float | None
    rate: float | None
    psnr: float | None
    lossless: bool
    bound: Bound | None
    parity: str | None
    """A share of the archive, such as "2%"."""
    verify: bool
    force: bool
    allow_incomplete: bool


def words(options: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Keywords as the keys and values that the library parses. It refuses unknown ones."""
    given = [key for key in BOUND_KEYS if is_given(options.get(key))]
    if len(given) > 1 and {"lossless", "bound"} & set(given):
        raise UsageError(f"{' and '.join(given)} cannot be given together")
    return [
        (key, text)
        # A file comes first, since keywords override it.
        for key, value in sorted(options.items(), key=lambda item: item[0] != "config")
        if key not in Resources.__annotations__
        for text in _texts(value)
    ]


def is_given(value: object) -> bool:
    return value is not None and value is not False and value is not np.False_


def _texts(value: object) -> list[str]:
    """The value of each time that the flag would stand on the command line."""
    if value is None:
        return []
    if isinstance(value, bool | np.bool_):
        return ["true" if value else "false"]
    if isinstance(value, Mapping):
        return [f"{name}={one}" for name, one in value.items()]
    if isinstance(value, np.ndarray | np.generic):
        # A float32 is the number that it holds, not the shorter one that it prints as.
        return _texts(value.tolist())
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [text for one in value for text in _texts(one)]
    return [str(value)]


def only_resources(options: Mapping[str, Any]) -> None:
    if unknown := options.keys() - Resources.__annotations__:
        raise UsageError(f"there is no option {min(unknown)!r} here")


def thread_count(threads: int | None) -> int:
    """The library takes 0 for one on each core."""
    if threads is not None and not 1 <= index(threads) <= MOST_THREADS:
        raise UsageError(f"threads must be from 1 to {MOST_THREADS}, not {threads}")
    return threads or 0


@contextmanager
def resources(subject: str, options: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """The `Resources` among `options` as the library takes them, with a bar for `subject`."""
    device, progress = options.get("device", "cpu"), options.get("progress")
    if device not in ("cpu", "cuda"):
        raise UsageError(f"device must be cpu or cuda, not {device!r}")
    if progress is None:
        progress = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    threads = thread_count(options.get("threads"))
    with ExitStack() as stack:
        if progress and not callable(progress):
            progress = stack.enter_context(_bar(os.path.basename(os.path.abspath(subject))))
        yield {"threads": threads, "cuda": device == "cuda", "watcher": progress or None}


@contextmanager
def _bar(name: str) -> Iterator[Watcher]:
    # In a notebook this imports the widgets, which `import amric` should not wait for.
    from tqdm.auto import tqdm

    with tqdm(desc=name, unit="B", unit_scale=True, leave=False) as bar:

        def show(done: int, total: int) -> None:
            if total != bar.total or done < bar.n:
                bar.reset(total)
            bar.update(done - bar.n)

        yield show
