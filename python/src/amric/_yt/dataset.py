"""Opens an archive as the kind of dataset that yt would make of the restored plotfile.

yt takes units, cosmology, periodicity and derived fields from the notes beside `Header`, with a
class for each code. So that class is shown a temporary folder of those notes and the top of
`Header`, and only its grids and values are replaced.
"""

import os
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from yt.data_objects.static_output import Dataset
from yt.frontends.amrex.data_structures import AMReXDataset, BoxlibDataset
from yt.frontends.amrex.fields import BoxlibFieldInfo
from yt.frontends.chombo.data_structures import ChomboDataset
from yt.utilities.hierarchy_inspection import find_lowest_subclasses
from yt.utilities.object_registries import output_type_registry

from amric._archive import Archive, is_archive
from amric._index import Index
from amric._origin import Origin
from amric._yt.grids import FIELD_TYPE, ArchiveIndex
from amric._yt.nesting import obstacle, ratio, shown_levels


def header_top(index: Index) -> str:
    """A `Header` up to its coordinate system. The fields are left to the index."""
    levels = shown_levels(index)

    def point(numbers: Any, separator: str = " ") -> str:
        return separator.join(map(str, numbers[: index.dims]))

    lo, end = levels[0].domain - levels[0].domain[0]
    lines = ["HyperCLaw-V1.1", 0, index.dims, index.time, len(levels) - 1]
    lines += [point(index.prob_lo), point(index.prob_hi)]
    lines += [" ".join(str(ratio(*pair)[0]) for pair in pairwise(levels))]
    lines += [f"(({point(lo, ',')}) ({point(end - 1, ',')}))", 0]
    lines += [point(level.cell_size) for level in levels]
    return "".join(f"{line}\n" for line in [*lines, index.coordinate_system])


@contextmanager
def notes_folder(index: Index, notes: dict[str, bytes]) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as outer:
        # yt also looks for notes in a plotfile's parent.
        folder = Path(outer, "plotfile")
        folder.mkdir()
        for name, content in notes.items():
            (folder / name).write_bytes(content)
        (folder / "Header").write_text(header_top(index))
        yield str(folder)


def open_archive(filename: str) -> tuple[Archive, Origin]:
    archive = Archive(os.path.abspath(os.path.expanduser(filename)))
    if why := obstacle(archive.index):
        raise ValueError(f"yt cannot express {filename}: {why}; `amric extract` reads its values")
    try:
        return archive, archive.origin()
    except OSError as error:
        warnings.warn(f"{error}; units and parameters are yt's defaults", stacklevel=1)
        return archive, Origin()


class Hdf5FieldInfo(BoxlibFieldInfo):
    """Adds the names that yt gives to the fields of an HDF5 plotfile."""

    def setup_fluid_fields(self) -> None:
        super().setup_fluid_fields()
        for _, name in self.field_list:
            self.alias(("chombo", name), (FIELD_TYPE, name))


class FromArchive:
    """Makes a dataset class for AMReX's plotfiles read an archive."""

    _index_class = ArchiveIndex
    _instantiated: float
    fluid_types: tuple[str, ...]

    def __init__(self, filename: str, *args: Any, **kwargs: Any) -> None:
        # yt hands out the same object for as long as it lives.
        if self._instantiated:
            return
        self._archive, self._origin = open_archive(filename)
        if self._origin.was_hdf5:
            self.fluid_types += ("chombo",)
            self._field_info_class = Hdf5FieldInfo
        # yt would write into an array that all datasets share.
        self.domain_offset = np.zeros(3, np.int64)
        parent: Any = super()
        with notes_folder(self._archive.index, self._origin.notes) as folder:
            parent.__init__(folder, *args, **kwargs)

    @property
    def filename(self) -> str:
        return self._archive.path

    @property
    def unique_identifier(self) -> str:
        return str(Dataset.unique_identifier.func(self))

    @classmethod
    def _is_valid(cls, *args: Any, **kwargs: Any) -> bool:
        return False


@cache
def archive_class(native: Any) -> Any:
    return type(native)(f"Amric{native.__name__}", (FromArchive, native), {"__module__": __name__})


class AmricDataset(ChomboDataset):
    """What `yt.load` finds. An archive with the view is also a Chombo file, and of two classes
    that accept a file yt takes the subclass."""

    def __new__(cls, filename: str, *args: Any, **kwargs: Any) -> Any:
        archive, origin = open_archive(filename)
        kinds = [kind for kind in output_type_registry.values() if issubclass(kind, BoxlibDataset)]
        with notes_folder(archive.index, origin.notes) as folder:
            kinds = find_lowest_subclasses([kind for kind in kinds if kind._is_valid(folder)])
        # The notes of most codes also name AMReX itself.
        native = min(kinds, key=lambda kind: kind is AMReXDataset)
        return archive_class(native)(archive.path, *args, **kwargs)

    @classmethod
    def _is_valid(cls, filename: str, *args: Any, **kwargs: Any) -> bool:
        return is_archive(filename)
