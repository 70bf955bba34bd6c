"""The commands as functions. Each releases the GIL, and Ctrl-C stops it and leaves no output."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, overload

import numpy as np

from amric import _native
from amric._errors import AnyPath, IncompleteError, UsageError, VerifyError, existing
from amric._options import (
    Bound,
    CodingOptions,
    CompressOptions,
    Resources,
    only_resources,
    resources,
    words,
)
from amric._reports import CompressReport, Info, RestoreReport, SalvageReport, Trial, VerifyReport
from amric._typed import report

if TYPE_CHECKING:
    from typing_extensions import Unpack

Sizes = float | Iterable[float]
Names = str | Iterable[str]

DEFAULT_SWEEP = (1e-2, 1e-3, 1e-4, 1e-5, 1e-6)


def compress(
    plotfile: AnyPath, output: AnyPath, **options: "Unpack[CompressOptions]"
) -> CompressReport:
    """Compresses a plotfile into an archive, which appears only once it is whole and on the disk.

    The keywords are the flags of `amric compress`, as in `rel=1e-3, verify=True`. A flag that may
    be repeated takes a list, or a dictionary: `field={"Temp": "pwrel:0.1"}`.
    """
    source, target = existing(plotfile), os.path.expanduser(output)
    with resources(source, options) as using:
        found = _native.compress(source, target, words(options), using)
    return report(CompressReport, found)


def decompress(
    archive: AnyPath,
    output: AnyPath,
    *,
    to: Literal["plotfile", "hdf5"] | None = None,
    fields: Names | None = None,
    max_level: int | None = None,
    species: Names | None = None,
    salvage: bool = False,
    force: bool = False,
    **options: "Unpack[Resources]",
) -> RestoreReport:
    """Restores an archive, or a part of it.

    Args:
        to: The format. The default is that of the original.
        fields: Only these, in this order.
        max_level: Only the levels up to this one.
        species: Only these particles. A part of the fields or levels has none by default.
        salvage: Restore all that is intact of a damaged archive. If anything is lost, the output is
            kept, and an `IncompleteError` has a `SalvageReport`.
        force: Replace an existing plotfile.
    """
    only_resources(options)
    if max_level is not None and max_level < 0:
        raise UsageError(f"max_level must not be negative, and is {max_level}")
    source, target = existing(archive), os.path.expanduser(output)
    part = {"fields": _names(fields), "max_level": max_level, "species": _names(species)}
    restore = {"to": to, "force": force, **part}
    with resources(source, options) as using:
        found = (_native.salvage if salvage else _native.decompress)(source, target, restore, using)
    result: RestoreReport = report(SalvageReport if salvage else RestoreReport, found)
    if salvage and not found["complete"]:
        raise IncompleteError(f"{target} holds what is intact of {source}, and not all", result)
    return result


@overload
def verify(
    archive: AnyPath, /, *, check: bool = True, **options: "Unpack[Resources]"
) -> VerifyReport: ...
@overload
def verify(
    original: AnyPath, archive: AnyPath, /, *, check: bool = True, **options: "Unpack[Resources]"
) -> VerifyReport: ...
def verify(*paths: AnyPath, check: bool = True, **options: "Unpack[Resources]") -> VerifyReport:
    """`verify(archive)` decodes all of it and checks its checksums. `verify(original, archive)`
    also compares every value and side file.

    Args:
        check: Raise a `VerifyError` if there is a fault. Without it, look at the report's `ok`.
    """
    only_resources(options)
    if len(paths) not in (1, 2):
        raise TypeError("verify takes an archive, or an original and its archive")
    *original, archive = map(existing, paths)
    with resources(archive, options) as using:
        found, fault = _native.verify(original[0] if original else None, archive, using)
    result = report(VerifyReport, found)
    if check and fault is not None:
        raise VerifyError(fault, result)
    return result


def info(path: AnyPath) -> Info:
    """Describes a plotfile or an archive."""
    return report(Info, _native.Source(existing(path)).info())


def sweep(
    plotfile: AnyPath,
    *,
    rel: Sizes = (),
    abs: Sizes = (),
    pwrel: Sizes = (),
    lossless: bool = False,
    bounds: Iterable[Bound] = (),
    fields: Names | None = None,
    **options: "Unpack[CodingOptions]",
) -> list[Trial]:
    """Tries each bound on a plotfile, and writes nothing. Without one it tries `rel` from 1e-2 to
    1e-6.

    Args:
        bounds: Any others, as text.
        fields: Only these.
    """
    kinds = {"rel": rel, "abs": abs, "pwrel": pwrel}
    tried = [f"{kind}:{size}" for kind, sizes in kinds.items() for size in _sizes(sizes)]
    tried += [*(_names(bounds) or ()), *(["lossless"] if lossless else [])]
    tried = tried or [f"rel:{size}" for size in DEFAULT_SWEEP]
    trials = [words({"bound": bound, **options}) for bound in tried]
    source = existing(plotfile)
    with resources(source, options) as using:
        found = _native.sweep(source, trials, _names(fields) or [], using)
    return [report(Trial, trial) for trial in found]


def _sizes(sizes: Sizes) -> list[float]:
    return [float(size) for size in (sizes if np.iterable(sizes) else [sizes])]


def _names(names: Names | None) -> list[str] | None:
    return None if names is None else [names] if isinstance(names, str) else list(names)
