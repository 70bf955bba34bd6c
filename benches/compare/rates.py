"""amric's fixed rates beside libzfp's, on the same boxes."""

from pathlib import Path
from time import perf_counter

import zfpy

from .arrays import Array, Level
from .presets import Amric

RATES = (2, 4, 8)
HEADS = ("Rate", "Compressor", "Ratio", "Compress (MB/s)", "Decompress (MB/s)")


def table(amric: Amric, plotfile: Path, levels: list[Level], runs: int) -> str:
    """Measures, and returns a heading and two rows for each rate."""
    boxes = [field.copy() for level in levels for patch in level for field in patch.values]
    rows = [list(HEADS), ["---"] * 2 + ["---:"] * 3]
    for rate in RATES:
        own = amric.measure(plotfile, "--rate", str(rate))
        ours = (own.ratio, own.compress_mb_per_s, own.decompress_mb_per_s)
        theirs = [
            max(each) for each in zip(*(_zfpy(boxes, rate) for _ in range(runs)), strict=True)
        ]
        digits = (2, 0, 0)
        both = zip(ours, theirs, digits, strict=True)
        rows.append([str(rate), "amric --rate", *(f"{a:.{n}f} ({a / b:.2f})" for a, b, n in both)])
        rows.append(
            [str(rate), "zfpy", *(f"{b:.{n}f}" for b, n in zip(theirs, digits, strict=True))]
        )
    lines = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    return f"### {plotfile.name}: fixed rates\n\nBrackets are multiples of zfpy's.\n\n{lines}"


def _zfpy(boxes: list[Array], rate: int) -> tuple[float, float, float]:
    """The ratio, and the MB/s in and out."""
    started = perf_counter()
    payloads = [zfpy.compress_numpy(box, rate=rate) for box in boxes]
    packed = perf_counter()
    for payload in payloads:
        zfpy.decompress_numpy(payload)
    finished = perf_counter()
    raw = sum(box.nbytes for box in boxes)
    megabytes = raw / 1e6
    return (
        raw / sum(map(len, payloads)),
        megabytes / (packed - started),
        megabytes / (finished - packed),
    )
