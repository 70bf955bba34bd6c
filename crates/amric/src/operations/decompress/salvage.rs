//! Restores all that is intact of a damaged archive.

use super::destination::Destination;
use super::losses::Remains;
use super::restore::{RestoreReport, write};
use crate::archive::Archive;
use crate::error::Result;
use crate::operations::damage::{check_parity, repair_into};
use crate::operations::verify::Damage;
use crate::options::{Format, RestoreOptions};
use crate::output::leftovers;
use crate::pipeline::Workers;
use crate::ranks::Ranks;
use std::path::Path;

/// What salvaging came to.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct SalvageReport {
    /// What was written.
    #[serde(flatten)]
    pub restored: RestoreReport,
    /// Whether the archive has lost nothing, so that the result is that of a sound one.
    pub complete: bool,
    /// The lost chunks. Their cells are NaN, and their particles are left out.
    pub lost: Vec<Damage>,
    /// The number of particles in those.
    pub lost_particles: u64,
    /// The files whose bytes are lost. Those that belong to a mesh or a species are written anew
    /// without them, and the others are left out.
    pub lost_files: Vec<String>,
}

/// See [`Engine::salvage`](crate::Engine::salvage).
pub fn salvage(
    workers: &Workers,
    path: &Path,
    output: &Path,
    options: &RestoreOptions,
) -> Result<SalvageReport> {
    let ranks = Ranks::alone();
    let mut report = ranks.staged_plotfile(output, options.force, Some(path), |draft| {
        let (progress, repaired) = (&workers.progress, draft.with_file_name("repaired.h5"));
        let parity = if path.is_file() { check_parity(progress, path)? } else { None };
        let use_parity = parity.is_some_and(|parity| !parity.intact);
        if use_parity {
            repair_into(progress, path, &repaired)?;
        }
        let damaged = Archive::recover(if use_parity { &repaired } else { path }, path)?;
        let Remains { archive, shell, lost, lost_particles, lost_files, warnings } =
            workers.install(|| Remains::of(workers, &damaged))?;
        let mut options = options.clone();
        options.format = options.format.or(damaged.origin().ok().as_ref().and_then(Format::of));
        let mut to = Destination::new(&archive, Ok(shell), &options)?;
        to.warnings.extend(warnings);
        if use_parity {
            to.warnings.push(format!("{} is damaged, and its parity was used", path.display()));
        }
        let restored = write(workers, &ranks, &archive, to, draft)?;
        let complete = lost.is_empty() && lost_files.is_empty();
        Ok(SalvageReport { restored, complete, lost, lost_particles, lost_files })
    })?;
    report.restored.warnings.extend(leftovers(output));
    Ok(report)
}
