"""Keeping data for long: whole runs, and parity against damage."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from amric import _native
from amric._errors import AnyPath, IncompleteError, existing
from amric._options import CompressOptions, Resources, only_resources, resources, words
from amric._reports import BatchReport, ParityInfo, RepairReport, RunRestoreReport
from amric._typed import report, warn

if TYPE_CHECKING:
    from typing_extensions import Unpack


def compress_run(
    inputs: AnyPath | Iterable[AnyPath], folder: AnyPath, **options: "Unpack[CompressOptions]"
) -> BatchReport:
    """Gives each plotfile and checkpoint among `inputs`, or in a run's folder, an archive in
    `folder`, unless it has one there. If some fail, the others are done before an `IncompleteError`
    is raised.
    """
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    sources, target = [existing(path) for path in paths], os.path.expanduser(folder)
    with resources(target, options) as using:
        found = _native.compress_run(sources, target, words(options), using)
    result = report(BatchReport, found)
    for item in found["files"]:
        warn(item.get("report", {}))
    if errors := [item.error for item in result.files if item.error is not None]:
        raise IncompleteError(f"{len(errors)} of {len(result.files)} failed: {errors[0]}", result)
    return result


def decompress_run(
    folder: AnyPath, output: AnyPath, *, force: bool = False, **options: "Unpack[Resources]"
) -> RunRestoreReport:
    """Restores the run whose archives `compress_run` put into `folder`."""
    only_resources(options)
    source = existing(folder)
    with resources(source, options) as using:
        found = _native.decompress_run(source, os.path.expanduser(output), force, using)
    return report(RunRestoreReport, found)


def protect(archive: AnyPath, parity: str, **options: "Unpack[Resources]") -> ParityInfo:
    """Gives a sound archive parity of a share of its size, such as "2%"."""
    only_resources(options)
    source = existing(archive)
    with resources(source, options) as using:
        return report(ParityInfo, _native.protect(source, str(parity), using))


def repair(
    archive: AnyPath, output: AnyPath, *, force: bool = False, **options: "Unpack[Resources]"
) -> RepairReport:
    """Rebuilds a damaged archive from its parity. If the damage is too much, the output is the best
    that can be made, and an `IncompleteError` is raised."""
    only_resources(options)
    source, target = existing(archive), os.path.expanduser(output)
    with resources(source, options) as using:
        found = _native.repair(source, target, force, using)
    result = report(RepairReport, found)
    if not result.exact:
        raise IncompleteError(f"{source} has more damage than its parity can undo", result)
    return result
