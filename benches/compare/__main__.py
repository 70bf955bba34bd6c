"""The command line of the comparison."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from . import __doc__ as method
from . import arrays, particles, plots, rates, rivals, table
from .codecs import RIVALS
from .presets import PRESETS, Amric
from .result import Results


def _fraction(text: str) -> float:
    if not 0 < float(text) < 1:
        raise argparse.ArgumentTypeError("it must lie between 0 and 1")
    return float(text)


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="cargo xtask compare",
        description=method,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("plotfiles", metavar="PLOTFILE", nargs="+", type=Path)
    parser.add_argument("--amric", type=Path, required=True, help="the program; xtask sets it")
    parser.add_argument("--output", type=Path, required=True, help="the folder for the results")
    parser.add_argument(
        "--rel",
        metavar="X",
        nargs="+",
        type=_fraction,
        default=[1e-2, 1e-3, 1e-4],
        help="the bounds (default: 1e-2 1e-3 1e-4); the plot of speeds shows the middle one",
    )
    parser.add_argument(
        "--runs", metavar="N", type=int, default=3, help="timings of each rival (default: 3)"
    )
    arguments = parser.parse_args()
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    if len({path.resolve().name for path in arguments.plotfiles}) < len(arguments.plotfiles):
        parser.error("the plotfiles' names must differ")
    return arguments


def _compare(
    amric: Amric, plotfile: Path, levels: list[arrays.Level], bounds: list[float], runs: int
) -> Results:
    results: Results = {}
    for rel in bounds:
        print(f"{plotfile} at {table.bound_text(rel)}", file=sys.stderr)
        for preset in PRESETS:
            own = amric.measure(plotfile, "--rel", repr(rel), "--preset", preset)
            results.setdefault(f"amric {preset}", {})[rel] = own
        for rival in RIVALS:
            results.setdefault(rival, {})[rel] = rivals.measure(rival, levels, rel, runs)
    return results


def main() -> None:
    """Measures, prints the table, and writes it and the plots."""
    arguments = _arguments()
    # The processes in which the rivals run inherit this.
    os.environ["OMP_NUM_THREADS"] = "1"
    bounds, output = sorted(set(arguments.rel), reverse=True), arguments.output
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        amric = Amric(arguments.amric, Path(scratch))
        paths = [path.resolve() for path in arguments.plotfiles]
        runs, fixed = {}, []
        for path in paths:
            levels = arrays.load(amric, path)
            runs[path.name] = _compare(amric, path, levels, bounds, arguments.runs)
            fixed.append(rates.table(amric, path, levels, arguments.runs))
        species = {path.name: particles.compare(amric, path, arguments.runs) for path in paths}
        setting = table.setting(amric.run("--version").strip())
    tables = [table.table(name, results) for name, results in runs.items()] + fixed
    tables += [particles.table(name, found) for name, found in species.items() if found]
    text = "\n".join([setting, *tables])
    (output / "compare.md").write_text(text)
    plots.rate_distortion(runs, output / "compare-rate-distortion.svg")
    plots.ratio_against_speed(runs, bounds[len(bounds) // 2], output / "compare-speed.svg")
    print(text)
    print(f"The table and the plots are in {output}", file=sys.stderr)


if __name__ == "__main__":
    main()
