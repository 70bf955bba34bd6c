"""What is measured."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Result:
    """One compressor on one plotfile at one bound."""

    ratio: float
    psnr: list[float | None]
    """Decibels for each field; `None` where there is no error."""
    compress_mb_per_s: float
    decompress_mb_per_s: float
    excess: float
    """The largest error, as a multiple of the bound."""
    side_share: float = 0.0
    """The share of an archive that particles and other side files take."""


Results = dict[str, dict[float, Result | None]]
"""The results on one plotfile, by compressor and bound. `None` stands for a crash."""


def mean_psnr(results: Results, name: str, rel: float) -> float | None:
    """One compressor's mean PSNR, over the fields that all compressors restore with some error."""
    own = results[name][rel]
    if own is None:
        return None
    everyone = [result.psnr for row in results.values() if (result := row[rel])]
    shared = [
        value
        for field, value in enumerate(own.psnr)
        if value is not None and all(psnr[field] is not None for psnr in everyone)
    ]
    return sum(shared) / len(shared) if shared else None
