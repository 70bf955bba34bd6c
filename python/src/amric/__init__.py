"""Compresses AMR plotfiles within a strict error bound, and reads them into NumPy.

Importing the package also registers its HDF5 filter with h5py. yt and xarray find it by
themselves.
"""

import os
from pathlib import Path
from typing import Final

import h5py

from amric import _native
from amric._dataset import Dataset
from amric._dataset import open as open
from amric._errors import (
    AmricWarning,
    DamagedError,
    DeviceError,
    Error,
    ExistsError,
    IncompleteError,
    InputError,
    MismatchError,
    MissingError,
    NotFoundError,
    StorageError,
    UnsupportedError,
    UsageError,
    VerifyError,
)
from amric._filter import Filter
from amric._geometry import Level
from amric._keeping import compress_run, decompress_run, protect, repair
from amric._mesh import Field, Mesh
from amric._operations import compress, decompress, info, sweep, verify
from amric._reports import (
    ArchiveInfo,
    BatchItem,
    BatchReport,
    BatchTotals,
    ComponentErrors,
    CompressReport,
    Damage,
    FieldErrors,
    FieldInfo,
    FieldTrial,
    Info,
    LevelInfo,
    MultiFabInfo,
    NeedInfo,
    ParityCheck,
    ParityInfo,
    Provenance,
    RepairReport,
    RestoreReport,
    RunRestoreReport,
    SalvageReport,
    SpeciesInfo,
    Trial,
    VerifyReport,
)
from amric._species import Species
from amric._write import LevelData, write

# `open` is left out, since `from amric import *` must not hide the built-in one.
__all__ = [
    "PLUGIN_PATH",
    "AmricWarning",
    "ArchiveInfo",
    "BatchItem",
    "BatchReport",
    "BatchTotals",
    "ComponentErrors",
    "CompressReport",
    "Damage",
    "DamagedError",
    "Dataset",
    "DeviceError",
    "Error",
    "ExistsError",
    "Field",
    "FieldErrors",
    "FieldInfo",
    "FieldTrial",
    "Filter",
    "IncompleteError",
    "Info",
    "InputError",
    "Level",
    "LevelData",
    "LevelInfo",
    "Mesh",
    "MismatchError",
    "MissingError",
    "MultiFabInfo",
    "NeedInfo",
    "NotFoundError",
    "ParityCheck",
    "ParityInfo",
    "Provenance",
    "RepairReport",
    "RestoreReport",
    "RunRestoreReport",
    "SalvageReport",
    "Species",
    "SpeciesInfo",
    "StorageError",
    "Trial",
    "UnsupportedError",
    "UsageError",
    "VerifyError",
    "VerifyReport",
    "compress",
    "compress_run",
    "decompress",
    "decompress_run",
    "info",
    "protect",
    "repair",
    "sweep",
    "verify",
    "write",
]

__version__: Final = _native.VERSION

PLUGIN_PATH: Final = str(Path(__file__).with_name("plugins"))
"""The folder that holds the plugin: the value of HDF5_PLUGIN_PATH for other programs."""

h5py.h5pl.prepend(os.fsencode(PLUGIN_PATH))
