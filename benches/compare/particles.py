"""Measures amric's particles beside SZ3 on each of their columns."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from .arrays import Array
from .codecs import RIVALS, Mode
from .presets import Amric

POSITION_CELLS = 1e-2
REL = 1e-3
EXACT_NAMES = ("mass", "weight")
# Whole numbers that stay within less than a half are exact.
INTEGER_BOUND = 0.4


@dataclass(frozen=True)
class Cost:
    """What all particles of a plotfile take."""

    payload: float
    compressing: float
    restoring: float
    """In seconds, as `compressing` is."""


@dataclass(frozen=True)
class Comparison:
    """The costs of one plotfile's particles."""

    count: int
    raw_bytes: int
    amric: Cost
    amric_without_order: Cost
    sz3: Cost
    sz3_bounded_only: Cost
    """Of the columns that have a bound, as if the exact ones were free."""


@dataclass(frozen=True)
class _Column:
    values: Array
    bound: float | None
    """`None` if it is exact."""


def compare(amric: Amric, plotfile: Path, runs: int) -> Comparison | None:
    """Returns `None` if the plotfile has no particles."""
    info = amric.report("info", plotfile)
    species = [one for one in info["species"] if one["particles"] > 0]
    if not species:
        return None
    cell = info["levels"][-1]["cell_size"][: info["dims"]]
    columns = (column for one in species for column in _columns(amric, plotfile, one, cell))
    costs = [(_sz3(column, runs), column.bound is not None) for column in columns]
    return Comparison(
        count=sum(one["particles"] for one in species),
        raw_bytes=sum(one["raw_bytes"] for one in species),
        amric=_amric(amric, plotfile, "keep"),
        amric_without_order=_amric(amric, plotfile, "drop"),
        sz3=_total([cost for cost, _ in costs]),
        sz3_bounded_only=_total([cost for cost, bounded in costs if bounded]),
    )


def _amric(amric: Amric, plotfile: Path, order: str) -> Cost:
    coding = ["--rel", repr(REL), "--preset", "fast", "--positions", f"cells:{POSITION_CELLS}"]
    coding += ["--particles", f"rel:{REL}", "--particle-order", order]
    timed = amric.report("bench", "codec", plotfile, "--threads", "1", *coding)["particles"]
    megabytes = timed["raw_bytes"] / 1e6
    return Cost(
        payload=timed["compressed_bytes"],
        compressing=megabytes / timed["compress_mb_per_s"],
        restoring=megabytes / timed["decompress_mb_per_s"],
    )


def _columns(amric: Amric, plotfile: Path, species: Any, cell: list[float]) -> Iterator[_Column]:
    file, sides = amric.scratch / "column.npy", iter(cell)
    for name in species["names"]:
        component = f"{species['name']}/{name}"
        amric.run("extract", plotfile, "--component", component, "--output", file, "--force")
        values = np.load(file)
        if values.dtype.kind == "i":
            yield _Column(values, None)
        elif (side := next(sides, None)) is not None:
            yield _Column(values, POSITION_CELLS * side)
        elif name in EXACT_NAMES:
            yield _Column(values, None)
        else:
            finite = values[np.isfinite(values)].astype(float)
            yield _Column(values, REL * float(np.ptp(finite)) if finite.size else None)


def _sz3(column: _Column, runs: int) -> Cost:
    values = column.values
    if (values == values[0]).all():
        return Cost(0, 0, 0)
    bound = column.bound or (INTEGER_BOUND if values.dtype.kind == "i" else 0.0)
    attempts = [_attempt(mode, values, bound) for mode in RIVALS["SZ3"] * runs]
    return Cost(
        payload=min(cost.payload for cost in attempts),
        compressing=min(cost.compressing for cost in attempts),
        restoring=min(cost.restoring for cost in attempts),
    )


def _attempt(mode: Mode, values: Array, bound: float) -> Cost:
    original = values.copy()
    started = perf_counter()
    size, restore = mode(original, bound)
    packed = perf_counter()
    restore()
    return Cost(size, packed - started, perf_counter() - packed)


def _total(costs: list[Cost]) -> Cost:
    return Cost(
        payload=sum(cost.payload for cost in costs),
        compressing=sum(cost.compressing for cost in costs),
        restoring=sum(cost.restoring for cost in costs),
    )


def table(plotfile: str, comparison: Comparison) -> str:
    """A heading, and a row for each compressor."""
    heads = ["Compressor", "Bytes per particle", "Compress (MB/s)", "Decompress (MB/s)"]
    rows, baseline = [heads, ["---"] + ["---:"] * 3], comparison.sz3

    def figures(cost: Cost) -> list[float]:
        times = (cost.compressing, cost.restoring)
        speeds = [comparison.raw_bytes / 1e6 / time if time else np.inf for time in times]
        return [cost.payload / comparison.count, *speeds]

    for name, cost in [
        ("amric", comparison.amric),
        ("amric, order dropped", comparison.amric_without_order),
        ("SZ3", baseline),
        ("SZ3, exact columns left out", comparison.sz3_bounded_only),
    ]:
        cells = [name]
        for own, other, decimals in zip(figures(cost), figures(baseline), (2, 0, 0), strict=True):
            multiple = f" ({own / other:.2f})" if cost is not baseline and other else ""
            cells.append(f"{own:.{decimals}f}{multiple}")
        rows.append(cells)
    return f"### {plotfile}: particles\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)
