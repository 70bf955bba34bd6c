"""What an archive knows of its original, in the form that yt's classes for plotfiles read.

yt takes units, cosmology, periodicity and derived fields from the notes beside `Header`, with a
class for each code. So that class is shown a temporary folder of those notes, the top of `Header`,
and the `Header` of each species.
"""

import os
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

import h5py

from amric import _native
from amric._dataset import Dataset
from amric._errors import DamagedError, Error, UnsupportedError
from amric._species import Species
from amric._yt.nesting import obstacle, ratio, shown_levels

HEADER = "Header"


def is_archive(path: str) -> bool:
    """A damaged archive counts, so that yt shows what is wrong with it."""
    try:
        return os.path.isfile(path) and _native.is_archive(path)
    except UnsupportedError:
        return True
    except DamagedError:
        return _has_amric_group(path)
    except Error:
        return False


def _has_amric_group(path: str) -> bool:
    try:
        with h5py.File(path, "r", locking=False) as file:
            return isinstance(file.get("amric", getlink=True), h5py.HardLink)
    except (OSError, KeyError, RuntimeError):
        return False


class Original:
    """An open archive that yt can express, and the text of the plotfile that it was made from."""

    def __init__(self, path: str) -> None:
        self.data = Dataset(path)
        self.levels = shown_levels(self.data)
        if why := obstacle(self.data, self.levels):
            raise ValueError(f"yt cannot express {path}: {why}; `amric.open` reads its values")
        self.notes: dict[str, bytes] = {}
        self.species: dict[str, Species] = {}
        self._species_headers: dict[str, bytes] = {}
        self.was_hdf5, self.may_have_dropped = False, True
        try:
            info = self.data._opened.info()
            self.was_hdf5 = info["format"] == "hdf5"
            self.may_have_dropped = info["archive"]["covered"] == "drop"
            self.notes = self.data._opened.notes()
            self._find_species()
        except OSError as error:
            warnings.warn(f"{error}; units and parameters are yt's defaults", stacklevel=1)

    def _find_species(self) -> None:
        """yt looks for species in the folders beside `Header`, and puts them on its own grids."""
        headers = self.data._opened.headers() if self.data.particles else {}
        grids = sum(len(level.boxes) for level in self.levels)
        for name, species in self.data.particles.items():
            header = headers.get(f"{name}/{HEADER}")
            if sum(map(len, species.counts)) > grids:
                why = "it has more grids than the mesh"
                warnings.warn(f"yt cannot show {name}: {why}; `amric.open` reads it", stacklevel=1)
            elif header is not None:
                self.species[name], self._species_headers[name] = species, header

    def header(self) -> bytes:
        """The whole `Header`, if there was one and it can be read."""
        try:
            return self.data._opened.headers().get(HEADER, b"")
        except DamagedError:
            return b""

    @contextmanager
    def folder(self) -> Iterator[str]:
        with tempfile.TemporaryDirectory() as outer:
            # yt also looks for notes in a plotfile's parent.
            folder = Path(outer, "plotfile")
            folder.mkdir()
            for name, content in self.notes.items():
                (folder / name).write_bytes(content)
            for name, header in self._species_headers.items():
                (folder / name).mkdir()
                (folder / name / HEADER).write_bytes(header)
            (folder / HEADER).write_text(self._header_top())
            yield str(folder)

    def _header_top(self) -> str:
        """A `Header` up to its coordinate system. The fields are left to the index."""
        data, levels = self.data, self.levels

        def point(numbers: Sequence[Any], separator: str = " ") -> str:
            return separator.join(map(str, numbers[: data.dims]))

        lo, end = levels[0].domain - levels[0].domain[0]
        lines = ["HyperCLaw-V1.1", 0, data.dims, data.time, len(levels) - 1]
        lines += [point(data.prob_lo), point(data.prob_hi)]
        lines += [" ".join(str(ratio(*pair)[0]) for pair in pairwise(levels))]
        lines += [f"(({point(lo, ',')}) ({point(end - 1, ',')}))", 0]
        lines += [point(level.cell_size) for level in data.levels[: len(levels)]]
        return "".join(f"{line}\n" for line in [*lines, data.coordinate_system])
