"""yt's index of an archive's boxes."""

import weakref
from itertools import pairwise
from typing import Any

import numpy as np
from yt.config import ytcfg
from yt.frontends.amrex.data_structures import BoxlibHierarchy, WarpXHierarchy

from amric._geometry import Integers, Values
from amric._names import distinct
from amric._yt.grid import ArchiveGrid
from amric._yt.io import RAW_TYPE, ArchiveIO, raw_mesh
from amric._yt.nesting import meeting, ratio
from amric._yt.original import Original
from amric._yt.particles import ShownSpecies

FIELD_TYPE = "boxlib"
# `Header` has so many lines before its levels, besides one for each field and each level.
HEADER_LINES = 12
# An edge that is off by more than this part of a cell is not off by rounding.
ROUNDING = 1e-6


def adopt_edges(edges: Values, original: Original, level: int, header: list[bytes]) -> None:
    """Rounds a level's edges as the simulation did in its `Header`. The last bit decides which
    cells a slice along a face takes."""
    data = original.data
    first = HEADER_LINES + len(data.fields) + len(data.levels) + 2
    first += sum(len(coarser.boxes) * data.dims + 3 for coarser in data.levels[:level])
    words = b" ".join(header[first : first + len(edges) * data.dims]).split()
    try:
        written = np.array(words, np.float64).reshape(len(edges), data.dims, 2).swapaxes(1, 2)
    except ValueError:
        return
    own = edges[..., : data.dims]
    close = np.abs(written - own) <= ROUNDING * np.array(data.levels[level].cell_size)
    np.copyto(own, written, where=close)


class ArchiveIndex(BoxlibHierarchy):
    """It goes before a code's own class, which still names the particles and reads the notes."""

    grid = ArchiveGrid

    def __init__(self, ds: Any, dataset_type: str) -> None:
        self._original: Original = ds._original
        self._levels = self._original.levels
        self.max_level, self.dimensionality = len(self._levels) - 1, ds.dimensionality
        self.first_grid = np.cumsum([0] + [len(level.boxes) for level in self._levels]).tolist()
        self.species: dict[str, ShownSpecies] = {}
        with self._original.folder() as ds.output_dir:
            super().__init__(ds, ArchiveIO._dataset_type)
        self.directory = ds.directory

    def _cache_endianness(self, test_grid: Any) -> None:
        """There is no file to look into."""

    def _read_particles(self, directory_name: str, *args: Any, **kwargs: Any) -> None:
        # yt reads the species' `Header`, and stops when it finds no data files.
        super()._read_particles(directory_name, *args, **kwargs)
        header = self.particle_headers[directory_name]
        species = ShownSpecies(self._original.species[directory_name], header)
        if species.counts.any():
            self.species[directory_name] = species
            self.grid_particle_count[: len(species.counts), 0] += species.counts
            self.field_list.extend(header.known_fields)

    def _count_grids(self) -> None:
        self.num_grids = self.first_grid[-1]

    def _parse_index(self) -> None:
        data, origin = self._original.data, self.ds.domain_left_edge.d
        self.level_dds = np.tile(self.ds.domain_width.d, (len(self._levels), 1))
        self.level_dds[:, : data.dims] = [one.cell_size for one in data.levels[: len(self._levels)]]
        self.cell_widths = [self.ds.arr(widths, "code_length") for widths in self.level_dds]
        self.grid_start_index = np.empty((self.num_grids, 3), np.int64)
        header = self._original.header().splitlines()
        for n, level in enumerate(self._levels):
            rows = slice(*self.first_grid[n : n + 2])
            # yt's projections fail unless indices count from the domain's corner.
            cells = level.boxes - level.domain[0]
            self.grid_start_index[rows] = cells[:, 0]
            edges = origin + self.level_dds[n] * cells
            adopt_edges(edges, self._original, n, header)
            self.grid_left_edge[rows], self.grid_right_edge[rows] = edges[:, 0], edges[:, 1]
            self.grid_dimensions[rows] = cells[:, 1] - cells[:, 0]
            self.grid_levels[rows] = n

    def _populate_grid_objects(self) -> None:
        proxy, grids = weakref.proxy(self), []
        for n in range(len(self._levels)):
            files = enumerate(self._files(n), self.first_grid[n])
            grids += [self.grid(number, n, file, proxy) for number, file in files]
        self.grids = np.fromiter(grids, object, len(grids))
        for n, (coarse, fine) in enumerate(pairwise(self._levels)):
            pairs = meeting(coarse.boxes * ratio(coarse, fine), fine.boxes)
            pairs += self.first_grid[n : n + 2]
            for parent, child in pairs.tolist():
                grids[parent]._children_ids.append(child)
                grids[child]._parent_id.append(parent)
            if ytcfg.get("yt", "reconstruct_index"):
                self._clamp_edges(pairs, self.level_dds[n])

    def _files(self, level: int) -> list[str]:
        """yt sorts and batches grids by file. With one "file" for each chunk, it is done with a
        chunk before it needs the next."""
        data = self._original.data
        pieces = data._reader.pieces(level)
        _, first_pieces = np.unique(pieces["boxes"], return_index=True)
        chunks = range(pieces["chunks"][-1] + 1)
        names = [f"{data.path}:{level:02}:{chunk:08}" for chunk in chunks]
        return [names[chunk] for chunk in pieces["chunks"][first_pieces].tolist()]

    def _clamp_edges(self, pairs: Integers, widths: Values) -> None:
        """Moves the edges of each child onto the faces of its first parent's cells, with the
        arithmetic that yt uses for one grid at a time."""
        children, first = np.unique(pairs[:, 1], return_index=True)
        corners = self.grid_left_edge.d[pairs[first, 0]]
        for edges in (self.grid_left_edge.d, self.grid_right_edge.d):
            edges[children] = np.rint((edges[children] - corners) / widths) * widths + corners

    def _detect_output_fields(self) -> None:
        self.field_list = [(FIELD_TYPE, name) for name in distinct(self._original.data.fields)]
        self.field_indexes = {name: n for n, (_, name) in enumerate(self.field_list)}
        if isinstance(self, WarpXHierarchy):
            self._detect_raw_fields()

    def _detect_raw_fields(self) -> None:
        """WarpX's staggered fields, which have a MultiFab for each level."""
        prefix, extras = raw_mesh(0, ""), self._original.data.extras
        self.raw_fields = [path.removeprefix(prefix) for path in extras if path.startswith(prefix)]
        self.field_list += [(RAW_TYPE, name) for name in self.raw_fields]
        self.ds.nodal_flags = {
            name: np.array(extras[prefix + name].levels[0].nodal, np.int64)
            for name in self.raw_fields
        }
