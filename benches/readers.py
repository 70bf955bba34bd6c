"""Time and peak memory of reading from Python, from an archive and from its plotfile.

    python benches/readers.py boxes FOLDER       yt on 91,125 boxes, which it makes in FOLDER
    python benches/readers.py field PLOTFILE ARCHIVE NAME      a whole field, and a dask reduction

Each figure comes from a process of its own, and leaves imports out. The files should be in the page
cache, so take a second run.
"""

import argparse
import itertools
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

import amric

BOX_SIDE = 8
FIELD = "density"

Work = Callable[[], float]


def make_boxes(folder: Path, across: int) -> None:
    """One level of `across` cubed boxes with a smooth field."""
    side = across * BOX_SIDE
    wave = np.sin(np.arange(side) / 20)
    values = 4 + wave[:, None, None] + wave[:, None] * wave
    corners = np.array(list(itertools.product(range(0, side, BOX_SIDE), repeat=3)))
    level = amric.LevelData(
        domain=[[0] * 3, [side - 1] * 3],
        boxes=np.stack([corners, corners + BOX_SIDE - 1], axis=1)[..., ::-1],
        values={FIELD: [values[tuple(map(slice, lo, lo + BOX_SIDE))] for lo in corners]},
    )
    folder.mkdir(parents=True, exist_ok=True)
    amric.write([level], folder / "archive.h5", rel=1e-3)
    amric.decompress(folder / "archive.h5", folder / "plotfile")


def yt_selection(path: Path, name: str) -> Work:
    import yt

    yt.set_log_level("error")

    def work() -> float:
        # A selection refers to its dataset only weakly.
        ds = yt.load(path)
        return float(ds.all_data()["boxlib", name].d.max())

    return work


def yt_grids(path: Path, name: str) -> Work:
    import yt

    yt.set_log_level("error")

    def work() -> float:
        ds = yt.load(path, hint="BoxlibDataset")
        return max(float(grid["boxlib", name].d.flat[0]) for grid in ds.index.grids)

    return work


def whole_field(path: Path, name: str, threads: int | None = None) -> Work:
    def work() -> float:
        levels = amric.open(path, threads=threads)[name].read()
        return max(float(box.flat[0]) for boxes in levels for box in boxes)

    return work


def whole_field_on_one_thread(path: Path, name: str) -> Work:
    return whole_field(path, name, threads=1)


def dask_maximum(path: Path, name: str) -> Work:
    """Over the covering grid of the finest level."""
    import xarray as xr
    from dask.distributed import Client, LocalCluster

    def work() -> float:
        with LocalCluster(host="127.0.0.1", dashboard_address=None) as cluster, Client(cluster):
            lazy = xr.open_dataset(path, engine="amric", level=-1, threads=1, chunks={})
            return float(lazy[name].max())

    return work


def measure(prepare: Callable[[Path, str], Work], path: Path, name: str) -> str:
    work = prepare(path, name)
    start, cpu_start = time.perf_counter(), time.process_time()
    result = work()
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu_start
    kinds = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    megabytes = max(resource.getrusage(kind).ru_maxrss for kind in kinds) * 1024 / 1e6
    return f"{seconds:8.3f} s {cpu:8.3f} s of CPU {megabytes:6.0f} MB   result {result:.6e}"


def apart(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def show(prepare: Callable[[Path, str], Work], path: Path, name: str) -> None:
    print(f"{prepare.__name__:26} {path.name:16} {apart(measure, prepare, path, name)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    tasks = parser.add_subparsers(dest="task", required=True)
    boxes, field = tasks.add_parser("boxes"), tasks.add_parser("field")
    boxes.add_argument("folder", type=Path)
    boxes.add_argument("--across", type=int, default=45, help="boxes along each axis")
    field.add_argument("plotfile", type=Path)
    field.add_argument("archive", type=Path)
    field.add_argument("name")
    given = parser.parse_args()

    if given.task == "boxes":
        if not (given.folder / "plotfile").exists():
            apart(make_boxes, given.folder, given.across)
        for name in ("archive.h5", "plotfile"):
            show(yt_selection, given.folder / name, FIELD)
        return
    about = amric.info(given.archive)
    print(f"{given.name} has {about.raw_bytes / len(about.fields) / 1e6:.1f} MB")
    for prepare in (whole_field, whole_field_on_one_thread, dask_maximum):
        show(prepare, given.archive, given.name)
    for prepare in (whole_field, yt_grids):
        show(prepare, given.plotfile, given.name)


if __name__ == "__main__":
    main()
