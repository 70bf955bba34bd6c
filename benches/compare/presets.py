"""Measures amric through its command line."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .result import Result

PRESETS = ("balanced", "fast", "mgard", "sz-interp", "sz-lr")


@dataclass(frozen=True)
class Amric:
    """The program, and a folder for its files."""

    program: Path
    scratch: Path

    def run(self, *arguments: str | Path) -> str:
        """Returns what a command prints. A failure ends the run."""
        done = subprocess.run(
            [self.program, *arguments], capture_output=True, text=True, check=False
        )
        if done.returncode != 0:
            raise SystemExit(done.stderr.strip() or f"amric ended with {done.returncode}")
        return done.stdout

    def report(self, *arguments: str | Path) -> Any:
        """Returns a command's report."""
        return json.loads(self.run(*arguments, "--json"))

    def measure(self, plotfile: Path, *coding: str) -> Result:
        """Writes and verifies a real archive, and then times the codec."""
        archive = self.scratch / "lossy.h5"
        written = self.report("compress", plotfile, "--output", archive, "--force", *coding)
        fields = self.report("verify", plotfile, archive)["fields"]
        timed = self.report("bench", "codec", plotfile, "--threads", "1", *coding)
        shares = [f["max_error"] / f["allowed_error"] for f in fields if f["allowed_error"]]
        return Result(
            ratio=written["ratio"],
            psnr=[field["psnr"] for field in fields],
            compress_mb_per_s=timed["compress_mb_per_s"],
            decompress_mb_per_s=timed["decompress_mb_per_s"],
            excess=max(shares, default=0.0),
            side_share=written["stored_side_bytes"] / written["archive_bytes"],
        )
