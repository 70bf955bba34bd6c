"""Puts the filter plugin into the wheel: the file that AMRIC_PLUGIN names, or a new build."""

import json
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PLACE = "amric/plugins/libh5z_amric.so"


def build_plugin(repository: Path) -> Path:
    if shutil.which("cargo") is None:
        raise RuntimeError(
            "amric builds its HDF5 plugin with cargo, which is not on PATH; "
            "install Rust, or set AMRIC_PLUGIN to a built libh5z_amric.so"
        )
    command = ["cargo", "build", "--release", "--package=amric-h5plugin"]
    command.append("--message-format=json-render-diagnostics")
    done = subprocess.run(command, cwd=repository, stdout=subprocess.PIPE, check=True)
    # Only cargo knows its target folder.
    messages = (json.loads(line) for line in done.stdout.splitlines())
    files = (Path(name) for message in messages for name in message.get("filenames", ()))
    return next(file for file in files if file.name in ("libh5z_amric.so", "libh5z_amric.dylib"))


class PluginHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        given = os.environ.get("AMRIC_PLUGIN")
        plugin = Path(given) if given else build_plugin(Path(self.root).parent)
        if not plugin.is_file():
            raise RuntimeError(f"AMRIC_PLUGIN must be the full path of a file, and is {plugin}")
        if version == "editable":
            place = Path(self.root, "src", PLACE)
            place.parent.mkdir(exist_ok=True)
            # Overwriting a library would crash the programs that have loaded it.
            place.unlink(missing_ok=True)
            shutil.copy(plugin, place)
        else:
            build_data["force_include"][str(plugin.resolve())] = PLACE
        # HDF5 loads the plugin, so it depends on the machine but not on Python's version.
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")
