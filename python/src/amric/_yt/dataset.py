"""Opens an archive as the kind of dataset that yt would make of the restored plotfile. Only its
grids and values are replaced."""

import os
from functools import cache, lru_cache
from typing import Any

import numpy as np
from yt.data_objects.static_output import Dataset
from yt.frontends.amrex.data_structures import AMReXDataset, BoxlibDataset, OrionHierarchy
from yt.frontends.amrex.fields import BoxlibFieldInfo
from yt.frontends.chombo.data_structures import ChomboDataset
from yt.utilities.hierarchy_inspection import find_lowest_subclasses
from yt.utilities.object_registries import output_type_registry

from amric._yt.index import FIELD_TYPE, ArchiveIndex
from amric._yt.original import Original, is_archive


class Hdf5FieldInfo(BoxlibFieldInfo):
    """Adds the names that yt gives to the fields of an HDF5 plotfile."""

    def setup_fluid_fields(self) -> None:
        super().setup_fluid_fields()
        for _, name in self.field_list:
            self.alias(("chombo", name), (FIELD_TYPE, name))


class FromArchive:
    """Makes a dataset class for AMReX's plotfiles read an archive."""

    _instantiated: float
    fluid_types: tuple[str, ...]

    def __init__(self, filename: str, *args: Any, **kwargs: Any) -> None:
        # yt hands out the same object for as long as it lives.
        if self._instantiated:
            return
        self._original = Original(filename)
        if self._original.was_hdf5:
            self.fluid_types += ("chombo",)
            self._field_info_class = Hdf5FieldInfo
        # yt would write into an array that all datasets share.
        self.domain_offset = np.zeros(3, np.int64)
        parent: Any = super()
        with self._original.folder() as folder:
            parent.__init__(folder, *args, **kwargs)

    @property
    def filename(self) -> str:
        return self._original.data.path

    @property
    def unique_identifier(self) -> str:
        return str(Dataset.unique_identifier.func(self))

    @classmethod
    def _is_valid(cls, *args: Any, **kwargs: Any) -> bool:
        return False


@cache
def archive_class(native: Any) -> Any:
    # Orion's index would look for particles in text files, whenever they are needed.
    own = () if native._index_class is OrionHierarchy else (native._index_class,)
    index = type(native._index_class)(
        f"Amric{native._index_class.__name__}", (ArchiveIndex, *own), {}
    )
    members = {"_index_class": index, "__module__": __name__}
    return type(native)(f"Amric{native.__name__}", (FromArchive, native), members)


def native_classes() -> list[Any]:
    kinds = [kind for kind in output_type_registry.values() if issubclass(kind, BoxlibDataset)]
    return [kind for kind in kinds if not issubclass(kind, FromArchive)]


def accepting(filename: str, options: dict[str, Any]) -> list[Any]:
    """yt's classes that would accept the restored plotfile; none if the file is no archive."""
    if not os.path.isfile(filename):
        return []
    status = os.stat(filename)
    identity = (status.st_dev, status.st_ino, status.st_ctime_ns, len(native_classes()))
    return _accepting(filename, options.get("cparam_filename"), identity)


# `yt.load` asks each of the classes below about the same file.
@lru_cache(maxsize=1)
def _accepting(filename: str, notes: str | None, _identity: tuple[int, ...]) -> list[Any]:
    if not is_archive(filename):
        return []
    try:
        original = Original(filename)
    except (OSError, ValueError):
        # Whichever class is chosen will say what is wrong.
        return native_classes()
    with original.folder() as folder:
        return [kind for kind in native_classes() if kind._is_valid(folder, cparam_filename=notes)]


class AmricAs(ChomboDataset):
    """What `yt.load` finds. It keeps the classes that accept a file and have the `hint` in their
    names, and of those the subclass. So there is one of these for each class for plotfiles, named
    after it. An archive with the view is also a Chombo file, hence the base class."""

    native: Any = None

    def __new__(cls, filename: str, *args: Any, **kwargs: Any) -> Any:
        return archive_class(cls._choose(filename, kwargs))(filename, *args, **kwargs)

    @classmethod
    def _choose(cls, filename: str, options: dict[str, Any]) -> Any:
        return cls.native

    @classmethod
    def _is_valid(cls, filename: str, *args: Any, **kwargs: Any) -> bool:
        return cls.native in accepting(filename, kwargs)


HINTED: list[Any] = [
    type(f"AmricAs{native.__name__}", (AmricAs,), {"native": native, "__module__": __name__})
    for native in native_classes()
]


class AmricDataset(*HINTED):  # type: ignore[misc]
    """The choice without a hint, since it is a subclass of all the others."""

    @classmethod
    def _choose(cls, filename: str, options: dict[str, Any]) -> Any:
        kinds = find_lowest_subclasses(accepting(filename, options))
        # The notes of most codes also name AMReX itself.
        return min(kinds, key=lambda kind: kind is AMReXDataset, default=BoxlibDataset)

    @classmethod
    def _is_valid(cls, filename: str, *args: Any, **kwargs: Any) -> bool:
        return bool(accepting(filename, kwargs))
