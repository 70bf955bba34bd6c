"""The HDF5 filter of amric. Importing this package registers it with h5py.

yt finds the package by itself, so `yt.load` opens an archive without an import.
"""

import os
from pathlib import Path
from typing import Final

import h5py

from amric._filter import Filter

__all__ = ["PLUGIN_PATH", "Filter"]

PLUGIN_PATH: Final = str(Path(__file__).with_name("plugins"))
"""The folder that holds the plugin: the value of HDF5_PLUGIN_PATH for other programs."""

h5py.h5pl.prepend(os.fsencode(PLUGIN_PATH))
