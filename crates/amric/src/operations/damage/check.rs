//! What parity an archive has, and what it says about the archive's bytes.

use crate::error::{Error, Result};
use crate::progress::Progress;
use amric_archive::find_trailer;
use amric_parity::{Layout, Survey, Watcher};
use serde::Serialize;
use std::fs::File;
use std::io;
use std::path::Path;

/// The parity that follows an archive.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct ParityInfo {
    /// Its size, with its tables.
    pub bytes: u64,
    /// Its size over that of the archive without it.
    pub share: f64,
    /// Damage is counted in blocks of this size.
    pub block_bytes: usize,
    /// So many damaged blocks can always be repaired, wherever they lie.
    pub blocks: usize,
    /// A burst of damage can be repaired if it is no longer than this.
    pub burst_bytes: u64,
}

/// What checking every byte of a protected archive found.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct ParityCheck {
    /// The parity as it was written.
    #[serde(flatten)]
    pub written: ParityInfo,
    /// Whether the file is exactly as it was written.
    pub intact: bool,
    /// The damaged blocks, of the archive and of its parity.
    pub damaged_blocks: usize,
    /// Whether [`Engine::repair`](crate::Engine::repair) gives back the exact file.
    pub repairable: bool,
    /// How many more blocks can be lost, wherever they lie, before it does not.
    pub margin_blocks: usize,
}

impl ParityInfo {
    pub(super) fn of(layout: &Layout) -> Self {
        let bytes = layout.file_bytes() - layout.data_bytes();
        // A burst need not start where a block does, and may run on from the data into the parity.
        let burst_blocks = layout.groups() * (layout.group_parity() - 2);
        Self {
            bytes,
            share: bytes as f64 / layout.data_bytes() as f64,
            block_bytes: layout.block_bytes(),
            blocks: layout.group_parity(),
            burst_bytes: burst_blocks as u64 * layout.block_bytes() as u64,
        }
    }
}

impl ParityCheck {
    pub(super) fn of(survey: &Survey) -> Self {
        Self {
            written: ParityInfo::of(&survey.trailer.layout),
            intact: survey.is_intact(),
            damaged_blocks: survey.damaged_blocks() + survey.damaged_records(),
            repairable: survey.margin().is_some(),
            margin_blocks: survey.margin().unwrap_or(0),
        }
    }

    /// One line on the damage, if there is any.
    pub(crate) fn fault(&self) -> Option<String> {
        let what = match self.damaged_blocks {
            0 => "the file's length is wrong".into(),
            count => format!("{count} block(s) of {} bytes are damaged", self.written.block_bytes),
        };
        let outlook = if self.repairable {
            "`amric repair` gives back the exact archive"
        } else {
            "that is beyond its parity, but `amric decompress --salvage` restores what is left"
        };
        (!self.intact).then(|| format!("{what}; {outlook}"))
    }
}

/// The parity of the archive at `path`, if it has any.
pub fn parity_info(path: &Path) -> Result<Option<ParityInfo>> {
    Ok(find_trailer(path)?.map(|trailer| ParityInfo::of(&trailer.layout)))
}

/// Checks every byte of the archive at `path`, if it has parity.
pub fn check_parity(progress: &Progress, path: &Path) -> Result<Option<ParityCheck>> {
    Ok(survey(progress, path)?.as_ref().map(ParityCheck::of))
}

pub(super) fn survey(progress: &Progress, path: &Path) -> Result<Option<Survey>> {
    let Some(trailer) = find_trailer(path)? else { return Ok(None) };
    let work = |watcher: Watcher<'_>| Survey::of(&File::open(path)?, trailer, watcher).map(Some);
    watched(progress, trailer.layout.file_bytes(), path, work)
}

/// Does `work`, which reads about `bytes` and is about `path`, so that it can be watched and ended.
pub(super) fn watched<T>(
    progress: &Progress,
    bytes: u64,
    path: &Path,
    work: impl FnOnce(Watcher<'_>) -> io::Result<T>,
) -> Result<T> {
    progress.start(bytes);
    let outcome = work(&|bytes| {
        progress.advance(bytes as u64);
        progress.check().map_err(io::Error::other)
    });
    progress.check()?;
    outcome.map_err(Error::io(path))
}
