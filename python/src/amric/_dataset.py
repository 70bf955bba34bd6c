"""An archive or a plotfile that is open to read."""

import os
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from types import TracebackType

from amric import _native
from amric._errors import AnyPath, UsageError, existing
from amric._mesh import Mesh
from amric._names import ByName
from amric._options import thread_count
from amric._species import Species


class Dataset(Mesh):
    """What `amric.open` returns. Threads may share it, and it pickles as its path."""

    path: str
    is_archive: bool

    def __init__(self, path: AnyPath, *, threads: int | None = None) -> None:
        self.path, self._threads = os.path.abspath(existing(path)), threads
        source = _native.Source(self.path)
        self._source: _native.Source | None = source
        self.is_archive = source.is_archive
        super().__init__(source.mesh(thread_count(threads)))

    @cached_property
    def particles(self) -> Mapping[str, Species]:
        """Each species, by the name of its folder."""
        found = map(Species, self._opened.species(thread_count(self._threads)))
        return ByName("species", {species.name: species for species in found})

    @cached_property
    def extras(self) -> Mapping[str, Mesh]:
        """Each extra MultiFab, by its path without `_H`. It has one level, fields named
        `component_0` and so on, and no geometry of its own."""
        readers = self._opened.extras(thread_count(self._threads))
        return ByName("extra MultiFab", {reader.name: Mesh(reader) for reader in readers})

    def close(self) -> None:
        """Gives up the file and the cached chunks, as dropping the last reference does."""
        self._source = self._open_reader = None
        for name in ("particles", "extras"):
            for part in vars(self).get(name, {}).values():
                part._open_reader = None

    @property
    def _opened(self) -> _native.Source:
        if self._source is None:
            raise UsageError("the dataset is closed")
        return self._source

    def __enter__(self) -> "Dataset":
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.close()

    def __reduce__(self) -> tuple[Callable[[str], "Dataset"], tuple[str]]:
        return partial(Dataset, threads=self._threads), (self.path,)


def open(path: AnyPath, *, threads: int | None = None) -> Dataset:
    """Opens an archive, a native plotfile or an HDF5 plotfile.

    Args:
        threads: The most threads that one read uses. The default is one for each core.
    """
    return Dataset(path, threads=threads)
