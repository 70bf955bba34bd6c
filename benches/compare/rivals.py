"""Measures a rival at its best."""

import math
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from time import perf_counter

import numpy as np

from .arrays import Level, end_to_end, joined
from .codecs import RIVALS, Mode
from .result import Result


@dataclass
class _Cost:
    """The totals over some arrays. Errors are in units of the bound."""

    payload: int = 0
    squares: float = 0.0
    excess: float = 0.0
    compressing: float = 0.0
    restoring: float = 0.0


def measure(rival: str, levels: list[Level], rel: float, runs: int) -> Result | None:
    """Measures in a process of its own, and returns `None` if the rival brings that down."""
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as process:
        try:
            return process.submit(_measure, rival, levels, rel, runs).result()
        except BrokenProcessPool:
            return None


def _measure(rival: str, levels: list[Level], rel: float, runs: int) -> Result:
    patches = [patch for level in levels for patch in level]
    leaves = sum(int(patch.leaves.sum()) for patch in patches)
    arrangements = [_arrangements(level) for level in levels]
    costs: list[_Cost] = []
    psnr: list[float | None] = []
    for field in range(len(patches[0].values)):
        least = min(float(patch.values[field].min()) for patch in patches)
        bound = rel * (max(float(patch.values[field].max()) for patch in patches) - least)
        modes = RIVALS[rival] * runs
        own = [_best(modes, choices, field, bound) for choices in arrangements if bound > 0]
        noise = rel**2 * sum(cost.squares for cost in own) / leaves
        psnr.append(-10 * math.log10(noise) if noise > 0 else None)
        costs += own
    if not costs:
        raise SystemExit("compare: all fields are constant")
    raw = sum(patch.values.nbytes for patch in patches)
    return Result(
        ratio=raw / sum(cost.payload for cost in costs),
        psnr=psnr,
        compress_mb_per_s=raw / 1e6 / sum(cost.compressing for cost in costs),
        decompress_mb_per_s=raw / 1e6 / sum(cost.restoring for cost in costs),
        excess=max(cost.excess for cost in costs),
    )


def _arrangements(level: Level) -> list[Level]:
    apart = joined(level)
    together = end_to_end(apart)
    return [apart, together] if len(together) < len(apart) else [apart]


def _best(modes: tuple[Mode, ...], arrangements: list[Level], field: int, bound: float) -> _Cost:
    attempts = [_attempt(mode, level, field, bound) for mode in modes for level in arrangements]
    best = min(attempts, key=lambda cost: cost.payload)
    best.compressing = min(cost.compressing for cost in attempts)
    best.restoring = min(cost.restoring for cost in attempts)
    return best


def _attempt(mode: Mode, level: Level, field: int, bound: float) -> _Cost:
    cost = _Cost()
    for patch in level:
        original = np.array(patch.values[field], order="C")
        started = perf_counter()
        size, restore = mode(original, bound)
        packed = perf_counter()
        restored = restore()
        finished = perf_counter()
        errors = np.subtract(restored.reshape(original.shape), patch.values[field], dtype=float)
        errors = np.abs(errors) / bound
        cost.payload += size
        cost.squares += float(np.square(errors).sum(where=patch.leaves))
        cost.excess = max(cost.excess, float(errors.max()))
        cost.compressing += packed - started
        cost.restoring += finished - packed
    return cost
