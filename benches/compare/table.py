"""The results as Markdown."""

import platform
import re
from importlib.metadata import version
from pathlib import Path

from .result import Results, mean_psnr

BASELINE = "SZ3"
HEADS = ("Bound", "Compressor", "Ratio", "PSNR (dB)", "Compress (MB/s)", "Decompress (MB/s)")

# Rounding alone may carry an error this far beyond its bound, which is not held against a rival.
ROUNDING = 1 + 1e-6
NOTABLE_SIDE_SHARE = 0.02


def setting(amric_version: str) -> str:
    """A sentence on the machine and the versions."""
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", cpuinfo.read_text() if cpuinfo.exists() else "")
    rivals = ", ".join(f"{name} {version(name)}" for name in ("pysz", "zfpy", "hdf5plugin"))
    return (
        f"One thread of {model[1] if model else platform.machine()}; {amric_version}, {rivals}.\n"
        f"Figures in brackets are multiples of {BASELINE}'s.\n"
    )


def table(plotfile: str, results: Results) -> str:
    """A heading, and a row for each bound and compressor."""
    rows = [list(HEADS), ["---"] * 2 + ["---:"] * 4]
    rows += [_row(results, name, rel) for rel in results[BASELINE] for name in results]
    text = f"### {plotfile}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)
    side = max(one.side_share for row in results.values() for one in row.values() if one)
    if side > NOTABLE_SIDE_SHARE:
        text += f"\nSide files, which no rival stores, are up to {side:.0%} of amric's archives.\n"
    return text


def bound_text(rel: float) -> str:
    """A bound as amric prints it: 1e-3, 2.5e-4."""
    digits, power = f"{rel:e}".split("e")
    return f"{float(digits):g}e{int(power)}"


def _row(results: Results, name: str, rel: float) -> list[str]:
    result, baseline = results[name][rel], results[BASELINE][rel]
    if result is None:
        return [bound_text(rel), f"{name} (crashed)", "", "", "", ""]

    def figure(attribute: str, decimals: int) -> str:
        value = getattr(result, attribute)
        if baseline is None or name == BASELINE:
            return f"{value:.{decimals}f}"
        return f"{value:.{decimals}f} ({value / getattr(baseline, attribute):.2f})"

    psnr = mean_psnr(results, name, rel)
    breach = f" (error {result.excess:.3g} times the bound)" if result.excess > ROUNDING else ""
    return [
        bound_text(rel),
        name + breach,
        figure("ratio", 1),
        "exact" if psnr is None else f"{psnr:.1f}",
        figure("compress_mb_per_s", 0),
        figure("decompress_mb_per_s", 0),
    ]
