//! Rebuilds a damaged archive from its parity.

use super::check::{ParityCheck, survey, watched};
use crate::error::{Error, ErrorKind, Result};
use crate::output::{Product, Staging, leftovers};
use crate::progress::Progress;
use std::fs::File;
use std::ops::Range;
use std::path::Path;

/// What repairing came to.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct RepairReport {
    /// Whether the output is exactly the file that was once written, parity included.
    pub exact: bool,
    /// What was wrong with the input.
    pub found: ParityCheck,
    /// The bytes of the output in which damage remains, or may.
    pub beyond_repair: Vec<Range<u64>>,
    /// What the user should know.
    pub warnings: Vec<String>,
}

/// See [`Engine::repair`](crate::Engine::repair).
pub fn repair(
    progress: &Progress,
    path: &Path,
    output: &Path,
    force: bool,
) -> Result<RepairReport> {
    let staging = Staging::of(Product::Archive, output, Some(path), force)?;
    let no_parity = || {
        let problem = "has no parity, or has lost all of it, so it cannot be repaired; \
            `amric decompress --salvage` restores what is intact";
        Error::about(ErrorKind::Input, path, problem)
    };
    let repaired = repair_into(progress, path, staging.path());
    let report = staging.finish(repaired.and_then(|report| report.ok_or_else(no_parity)))?;
    Ok(RepairReport { warnings: leftovers(output), ..report })
}

/// Writes the best that can be made of the archive at `path` to a new file, if it has parity.
pub fn repair_into(progress: &Progress, path: &Path, draft: &Path) -> Result<Option<RepairReport>> {
    let Some(found) = survey(progress, path)? else { return Ok(None) };
    let (from, bytes) =
        (File::open(path).map_err(Error::io(path))?, found.trailer.layout.file_bytes());
    let result = watched(progress, 4 * bytes, draft, |watcher| {
        let to = File::create_new(draft)?;
        amric_parity::repair(&from, &found, &to, watcher)?;
        amric_parity::Survey::of(&to, found.trailer, watcher)
    })?;
    Ok(Some(RepairReport {
        exact: result.is_intact(),
        found: ParityCheck::of(&found),
        beyond_repair: result.beyond_repair(),
        warnings: Vec::new(),
    }))
}
