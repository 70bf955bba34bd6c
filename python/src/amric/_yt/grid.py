"""A grid that costs little until it is used by itself."""

from functools import cached_property
from typing import Any

from yt.frontends.amrex.data_structures import BoxlibGrid
from yt.utilities.parallel_tools.parallel_analysis_interface import ParallelAnalysisInterface


class ArchiveGrid(BoxlibGrid):
    """yt makes each grid a whole data container, with a dozen arrays with units. That takes most
    of its time and memory on many boxes, although a selection only needs a grid's place. So this
    one has just that, and becomes a container when any other attribute is asked for."""

    _is_container = False
    _last_mask = _last_selector_id = None
    _last_count = -1

    def __init__(self, number: int, level: int, filename: str, index: Any) -> None:
        """`index` is a weak reference."""
        ParallelAnalysisInterface.__init__(self)
        self.id, self.Level, self.filename = number, level, filename
        self._index, self.ds = index, index.ds
        self.dds = index.cell_widths[level]
        self.ActiveDimensions = index.grid_dimensions[number]
        self._parent_id: list[int] = []
        self._children_ids: list[int] = []

    @cached_property
    def start_index(self) -> Any:
        return self._index.grid_start_index[self.id]

    @cached_property
    def LeftEdge(self) -> Any:
        return self._index.grid_left_edge[self.id]

    @cached_property
    def RightEdge(self) -> Any:
        return self._index.grid_right_edge[self.id]

    @cached_property
    def NumberOfParticles(self) -> Any:
        return self._index.grid_particle_count[self.id, 0]

    def __getattr__(self, name: str) -> Any:
        if not self._is_container and not name.startswith("__"):
            self._is_container = True
            own = {**vars(self), "start_index": self.start_index}
            super().__init__(self.id, 0, self.filename, self.ds.index)
            self.__dict__.update(own)
            self._setup_dx()
        return object.__getattribute__(self, name)
