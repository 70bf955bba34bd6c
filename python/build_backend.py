"""maturin's build, with the filter plugin put into the package first.

The plugin is a library of its own, since programs without Python load it too. It is the file that
AMRIC_PLUGIN names, or a new build.
"""

import json
import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import maturin

PLUGIN = "libh5z_amric.so"
HERE = Path(__file__).parent

prepare_metadata_for_build_wheel = maturin.prepare_metadata_for_build_wheel


def build_plugin() -> Path:
    command = ["cargo", "build", "--locked", "--release", "--package=amric-h5plugin"]
    command.append("--message-format=json-render-diagnostics")
    done = subprocess.run(command, cwd=HERE.parent, stdout=subprocess.PIPE, check=True)
    # Only cargo knows its target folder.
    messages = (json.loads(line) for line in done.stdout.splitlines())
    files = (Path(name) for message in messages for name in message.get("filenames", ()))
    return next(file for file in files if file.name == PLUGIN)


def prepare() -> None:
    # A cluster's module sets this, and the wheel would then link that HDF5 instead of its own.
    os.environ.pop("HDF5_DIR", None)
    plugin = os.environ.get("AMRIC_PLUGIN") or build_plugin()
    place = HERE / "src/amric/plugins" / PLUGIN
    place.parent.mkdir(exist_ok=True)
    # Overwriting a library would crash the programs that have loaded it.
    os.replace(shutil.copy(plugin, place.with_suffix(".new")), place)


def build_wheel(
    wheel_directory: str,
    config_settings: Mapping[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    prepare()
    return str(maturin.build_wheel(wheel_directory, config_settings, metadata_directory))


def build_editable(
    wheel_directory: str,
    config_settings: Mapping[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    prepare()
    return str(maturin.build_editable(wheel_directory, config_settings, metadata_directory))
