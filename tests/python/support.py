"""Runs the built command and HDF5's tools. AMRIC_BUILD_DIR names the folder that holds `amric`."""

import os
import subprocess
from pathlib import Path

import amric

PROGRAM = Path(os.environ["AMRIC_BUILD_DIR"], "amric").absolute()
DATA = Path(__file__).parents[1] / "data"
FORMATS = DATA / "formats"
FAILURE, USAGE = 1, 2


def run(*words, status=0, **environment):
    """Runs a program that can find the plugin, and checks its exit status unless that is None."""
    environment = {**os.environ, "HDF5_PLUGIN_PATH": amric.PLUGIN_PATH, **environment}
    done = subprocess.run(
        list(map(str, words)),
        env=environment,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert status in (None, done.returncode), done.stdout + done.stderr
    return done


def command(*words, status=0):
    return run(PROGRAM, *words, status=status)


def compress(plotfile, *options, to="archive.h5"):
    command("compress", plotfile, "-o", to, *(options or ("--rel", 1e-3)))
    return Path(to).absolute()


def restore(archive, *options, to="restored"):
    command("decompress", archive, "-o", to, *options)
    return Path(to).absolute()


def flip_a_bit(path, offset):
    content = bytearray(path.read_bytes())
    content[offset] ^= 4
    path.write_bytes(content)
