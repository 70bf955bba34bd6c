"""The results as pictures, with a column for each plotfile."""

from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, StrMethodFormatter

from .codecs import RIVALS
from .result import Results, mean_psnr
from .table import bound_text

PANEL_INCHES = (3.9, 3.3)
LEAST_WIDTH_INCHES = 7.5
MARKERS = "os*D^vPX"


def rate_distortion(runs: dict[str, Results], path: Path) -> None:
    """Draws each compressor's PSNR against its ratio."""
    figure, (panels,) = _figure(1, len(runs))
    for axes, (plotfile, results) in zip(panels, runs.items(), strict=True):
        for n, (name, row) in enumerate(results.items()):
            points = [
                (result.ratio, psnr)
                for rel, result in sorted(row.items())
                if result and (psnr := mean_psnr(results, name, rel)) is not None
            ]
            line = "--" if name in RIVALS else "-"
            axes.plot([p[0] for p in points], [p[1] for p in points], line, **_style(n, name))
        _dress(axes, plotfile, "ratio", "PSNR (dB)")
    _save(figure, path)


def ratio_against_speed(runs: dict[str, Results], rel: float, path: Path) -> None:
    """Draws each compressor's ratio against its speed in each direction, at one bound."""
    figure, rows = _figure(2, len(runs))
    for panels, direction in zip(rows, ("compress", "decompress"), strict=True):
        for axes, (plotfile, results) in zip(panels, runs.items(), strict=True):
            for n, (name, row) in enumerate(results.items()):
                found = [result] if (result := row[rel]) else []
                speeds = [getattr(one, f"{direction}_mb_per_s") for one in found]
                ratios = [one.ratio for one in found]
                axes.plot(speeds, ratios, linestyle="", markersize=8, **_style(n, name))
            _dress(axes, f"{plotfile} at {bound_text(rel)}", f"{direction} (MB/s)", "ratio")
            axes.margins(0.1)
            axes.set_ylim(bottom=0)
    _save(figure, path)


def _figure(rows: int, columns: int) -> tuple[Figure, Any]:
    size = (max(columns * PANEL_INCHES[0], LEAST_WIDTH_INCHES), rows * PANEL_INCHES[1] + 0.4)
    figure = Figure(figsize=size, layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False)


def _style(n: int, name: str) -> dict[str, Any]:
    """amric's markers are filled, and the rivals' hollow."""
    face = "white" if name in RIVALS else f"C{n}"
    return {"label": name, "color": f"C{n}", "marker": MARKERS[n % len(MARKERS)], "mfc": face}


def _dress(axes: Axes, title: str, across: str, up: str) -> None:
    axes.set_title(title, parse_math=False)
    axes.set(xlabel=across, ylabel=up, xscale="log")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.minorticks_off()
    axes.grid(color="0.9")


def _save(figure: Figure, path: Path) -> None:
    handles, labels = figure.axes[0].get_legend_handles_labels()
    columns = len(labels) if figure.get_figwidth() > 10 else 4
    figure.legend(handles, labels, loc="outside lower center", ncols=columns, frameon=False)
    # Text stays text, so the file is small; and equal figures give equal files.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "amric"}):
        figure.savefig(path, metadata={"Date": None})
