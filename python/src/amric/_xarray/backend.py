"""One level of an archive or a plotfile as a lazy xarray dataset."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import xarray as xr
from xarray.backends import BackendArray, BackendEntrypoint
from xarray.core import indexing

from amric._dataset import Dataset
from amric._errors import existing
from amric._geometry import Values, number_of
from amric._names import distinct
from amric._xarray.blocks import block_sides

AXES = ("x", "y", "z")
TIME = "time"
# Each open archive keeps its last chunks, so a long series must not keep all its files open.
OPEN_DATASETS = 4


@dataclass(frozen=True)
class Handle:
    """What another process needs to open a dataset."""

    path: str
    threads: int | None
    changed: int
    """When the file last changed, so that a replaced one is opened anew."""


@lru_cache(maxsize=OPEN_DATASETS)
def opened(handle: Handle) -> Dataset:
    return Dataset(handle.path, threads=handle.threads)


class LevelArray(BackendArray):
    """One field on the whole domain of a level."""

    def __init__(self, handle: Handle, field: int, level: int, fill: bool) -> None:
        self.handle, self.field, self.level, self.fill = handle, field, level, fill
        levels = opened(handle).levels[0 if fill else level : level + 1]
        self.shape = levels[-1].shape
        self.dtype = np.result_type(*(one.dtype for one in levels))

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Any:
        support = indexing.IndexingSupport.BASIC
        return indexing.explicit_indexing_adapter(key, self.shape, support, self._select)

    def _select(self, key: tuple[int | slice, ...]) -> Values:
        chosen = [range(side)[part] for side, part in zip(self.shape, key, strict=True)]
        ranges = [range(one, one + 1) if isinstance(one, int) else one for one in chosen]
        shape = [len(one) for one in chosen if isinstance(one, range)]
        return (self._read(ranges) if all(ranges) else np.empty(0, self.dtype)).reshape(shape)

    def _read(self, ranges: list[range]) -> Values:
        """The cells of a rising range along each axis. What a stride skips takes no memory but
        that of one plane."""
        planes, *others = ranges
        if len(planes) > 1 and planes.step > 1 and others:
            return np.concatenate([self._read([range(n, n + 1), *others]) for n in planes])
        data = opened(self.handle)
        field, corner = data[self.field], np.array(data.levels[self.level].lo)
        lo, hi = (corner + [one[end] for one in reversed(ranges)] for end in (0, -1))
        values = (field.covering_grid if self.fill else field.region)(self.level, lo, hi)
        return np.ascontiguousarray(values[tuple(slice(None, None, one.step) for one in ranges)])


class AmricBackend(BackendEntrypoint):
    """`xr.open_dataset(path, engine="amric", level=0, fill=True)`.

    With `fill`, cells that the level lacks come from coarser levels; without it they are NaN.
    """

    description = "Open amric's archives, and plotfiles of AMReX and Chombo"
    open_dataset_parameters = ("filename_or_obj", "drop_variables", "level", "fill", "threads")

    def open_dataset(
        self,
        filename_or_obj: Any,
        *,
        drop_variables: str | Iterable[str] | None = None,
        level: int = 0,
        fill: bool = True,
        threads: int | None = None,
    ) -> xr.Dataset:
        path = os.path.abspath(existing(filename_or_obj))
        handle = Handle(path, threads, os.stat(path).st_ctime_ns)
        data = opened(handle)
        level = number_of("level", level, len(data.levels))
        axes = AXES[: data.dims]
        sides = block_sides(data.levels[level], data._reader.pieces(level))
        encoding = {"preferred_chunks": dict(zip(axes, sides, strict=True))}

        def variable(field: int) -> xr.Variable:
            values = indexing.LazilyIndexedArray(LevelArray(handle, field, level, fill))
            return xr.Variable(axes[::-1], values, encoding=encoding)

        dropped = {drop_variables} if isinstance(drop_variables, str) else {*(drop_variables or ())}
        names = distinct([*axes, TIME, *data.fields])[len(axes) + 1 :]
        coordinates = {**dict(zip(axes, data.coordinates(level), strict=True)), TIME: data.time}
        dataset = xr.Dataset(
            {name: variable(field) for field, name in enumerate(names)},
            coordinates,
            {"level": level, "coordinate_system": data.coordinate_system},
        ).drop_vars(dropped, errors="ignore")
        dataset.set_close(opened.cache_clear)
        return dataset
