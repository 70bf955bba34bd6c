"""What the operations return. The names are the keys of the command's `--json`, and sizes are in
bytes. `dataclasses.asdict` gives plain data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class NeedInfo:
    """One thing that `keep` asked for, and what it came to."""

    measure: str
    limit: float
    measured: float


@dataclass(frozen=True)
class ParityInfo:
    """The parity that follows an archive."""

    bytes: int
    share: float
    block_bytes: int
    blocks: int
    burst_bytes: int
    """The longest run of damaged bytes that it undoes."""


@dataclass(frozen=True)
class ParityCheck(ParityInfo):
    """What the parity says of its archive."""

    intact: bool
    damaged_blocks: int
    repairable: bool
    margin_blocks: int


@dataclass(frozen=True)
class FieldInfo:
    """How one field is compressed."""

    name: str
    bound: str
    """The bound that was asked for."""
    resolved_bound: str
    """What that came to. It is not relative to the range."""
    exact: bool
    min: float | None
    """The original's smallest finite value, if there is one."""
    max: float | None
    stored_bytes: int
    ratio: float
    largest_error: float | None
    needs: list[NeedInfo]


@dataclass(frozen=True)
class SpeciesInfo:
    """One species of particles. In a plotfile it has no `components`, only their `names`."""

    name: str
    particles: int
    names: list[str]
    raw_bytes: int
    stored_bytes: int
    order_kept: bool
    components: list[FieldInfo]


@dataclass(frozen=True)
class MultiFabInfo:
    """One extra MultiFab. In a plotfile it has no `fields`."""

    name: str
    raw_bytes: int
    stored_bytes: int
    fields: list[FieldInfo]


@dataclass(frozen=True)
class RestoreReport:
    """What restoring came to."""

    format: str
    levels: int
    fields: list[str]
    raw_bytes: int
    species: list[str]
    warnings: list[str]


@dataclass(frozen=True)
class FieldErrors:
    """The errors of one field. Under `pwrel`, the first two are fractions of each value."""

    name: str
    bound: str
    allowed_error: float
    max_error: float
    breaches: int
    """Values beyond the bound or the original's range, and NaNs or infinities changed."""
    psnr: float | None
    """In dB; None if there is no error."""
    mean_error: float
    integral_change: float
    """The change in the volume integral, as a fraction of the integral of the magnitude."""
    dropped_cells: int
    dropped_max_error: float
    needs: list[NeedInfo]


@dataclass(frozen=True)
class ComponentErrors:
    """The errors of one component of particles, such as `DM/xvel`."""

    name: str
    bound: str
    allowed_error: float
    max_error: float
    breaches: int


@dataclass(frozen=True)
class Damage:
    """A part of an archive that cannot be read. Side files have no field and no level."""

    owner: str | None
    """The species or the extra MultiFab, if it is part of one."""
    field: str | None
    level: int | None
    boxes: list[int]
    problem: str


@dataclass(frozen=True)
class VerifyReport:
    """What a verification found. It is true if all is well."""

    ok: bool
    chunks: int
    damage: list[Damage]
    fields: list[FieldErrors]
    """It is empty if there was no original."""
    omitted: list[str]
    extras: list[FieldErrors]
    components: list[ComponentErrors]
    side_files_compared: bool
    differing_file: str | None
    difference: str | None
    parity: ParityCheck | None

    def __bool__(self) -> bool:
        return self.ok


@dataclass(frozen=True)
class CompressReport:
    """What compressing came to."""

    preset: str
    input_bytes: int
    archive_bytes: int
    raw_bytes: int
    """The size of the fields' values in the input."""
    ratio: float
    """`raw_bytes` over `archive_bytes`."""
    whole_ratio: float
    """`input_bytes` over `archive_bytes`."""
    field_ratio: float
    """`raw_bytes` over the size of the fields' chunks."""
    side_bytes: int
    stored_side_bytes: int
    verified: bool
    verification: VerifyReport | None
    fields: list[FieldInfo]
    omitted: list[str]
    species: list[SpeciesInfo]
    extras: list[MultiFabInfo]
    bytes_with_bounded_particles: int | None
    """If exact particles fill the archive, an estimate of its size with a bound on them."""
    warnings: list[str]


@dataclass(frozen=True)
class LevelInfo:
    """One level. Lists have an entry for each dimension, x first."""

    domain_lo: list[int]
    domain_hi: list[int]
    cell_size: list[float]
    ghost: list[int]
    nodal: list[bool]
    boxes: int
    cells: int
    bits: int
    step: int


@dataclass(frozen=True)
class Provenance:
    """What made an archive."""

    version: str
    source: str | None
    options: str


@dataclass(frozen=True)
class ArchiveInfo:
    """How an archive is compressed."""

    version: int
    preset: str
    covered: str
    ratio: float
    whole_ratio: float
    field_ratio: float
    chunks: int
    view: bool
    provenance: Provenance | None
    parity: ParityInfo | None
    stored_side_bytes: int
    fields: list[FieldInfo]
    omitted: list[str]


@dataclass(frozen=True)
class Info:
    """What a plotfile or an archive holds."""

    format: str | None
    """That of the plotfile or the archive's original; None if it was written from memory."""
    kind: str
    """One of plotfile, checkpoint, particles and files. Only the first has a geometry."""
    bytes: int
    raw_bytes: int
    side_bytes: int
    dims: int
    time: float
    prob_lo: list[float]
    prob_hi: list[float]
    coordinate_system: int
    fields: list[str]
    levels: list[LevelInfo]
    species: list[SpeciesInfo]
    extras: list[MultiFabInfo]
    archive: ArchiveInfo | None


@dataclass(frozen=True)
class FieldTrial:
    """One field of a `Trial`. Its errors are those of `FieldErrors`."""

    name: str
    bound: str
    stored_bytes: int
    ratio: float
    psnr: float | None
    max_error: float
    integral_change: float
    median_relative_error: float


@dataclass(frozen=True)
class Trial:
    """What one bound of a sweep comes to."""

    bound: str
    preset: str
    stored_bytes: int
    ratio: float
    fields: list[FieldTrial]
    species: list[SpeciesInfo]


@dataclass(frozen=True)
class SalvageReport(RestoreReport):
    """What was restored of a damaged archive, and what was lost."""

    complete: bool
    lost: list[Damage]
    lost_particles: int
    lost_files: list[str]


@dataclass(frozen=True)
class RepairReport:
    """What repairing came to."""

    exact: bool
    found: ParityCheck
    beyond_repair: list[dict[str, int]]
    """The `start` and the `end` of each run of bytes that stays damaged."""
    warnings: list[str]


@dataclass(frozen=True)
class BatchItem:
    """What became of one input of a run."""

    input: str
    output: str
    status: str
    """One of compressed, skipped and failed, which set one each of the following."""
    report: CompressReport | None
    verified: bool | None
    error: str | None


@dataclass(frozen=True)
class BatchTotals:
    compressed: int
    skipped: int
    failed: int
    input_bytes: int
    archive_bytes: int
    side_bytes: int
    stored_side_bytes: int


@dataclass(frozen=True)
class BatchReport:
    """What compressing a run came to."""

    files: list[BatchItem]
    totals: BatchTotals
    warnings: list[str]


@dataclass(frozen=True)
class RunRestoreReport:
    """What restoring a run came to."""

    restored: list[str]
    raw_bytes: int
    warnings: list[str]
