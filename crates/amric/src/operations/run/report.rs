//! What became of each input of a batch.

use crate::operations::compress::CompressReport;
use serde::Serialize;

/// What a [`Batch`](crate::Batch) has come to.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct BatchReport {
    /// The inputs that have had their turn.
    pub files: Vec<BatchItem>,
    /// Their sums.
    pub totals: BatchTotals,
    /// What the user should know about the whole. Each archive's report has warnings of its own.
    pub warnings: Vec<String>,
}

/// One input and its archive.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BatchItem {
    /// A plotfile, a checkpoint, or a run's folder for the rest of it.
    pub input: String,
    /// The archive.
    pub output: String,
    /// What was done.
    #[serde(flatten)]
    pub status: BatchStatus,
}

/// What was done with an input.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "status", rename_all = "lowercase")]
#[non_exhaustive]
pub enum BatchStatus {
    /// It has a new archive.
    Compressed {
        /// What that came to.
        report: Box<CompressReport>,
    },
    /// It had its archive already.
    Skipped {
        /// Whether all of that was checked. If not, it passed only a
        /// [quick check](crate::Archive::matches).
        verified: bool,
    },
    /// It has no good archive.
    Failed {
        /// Why.
        error: String,
    },
}

/// Counts of the inputs, and the sizes of all that now have an archive.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct BatchTotals {
    /// The inputs with a new archive.
    pub compressed: usize,
    /// Those that had one already.
    pub skipped: usize,
    /// Those with no good one.
    pub failed: usize,
    /// The size of the inputs' files.
    pub input_bytes: u64,
    /// The size of the archives.
    pub archive_bytes: u64,
    /// The size of particles and other side files in the inputs.
    pub side_bytes: u64,
    /// The size of those in the archives.
    pub stored_side_bytes: u64,
}

/// The sizes of one input and its archive, as in [`BatchTotals`].
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sizes {
    pub input: u64,
    pub archive: u64,
    pub side: u64,
    pub stored_side: u64,
}

impl BatchReport {
    pub(super) fn add(&mut self, item: BatchItem, sizes: Sizes) {
        let totals = &mut self.totals;
        match item.status {
            BatchStatus::Compressed { .. } => totals.compressed += 1,
            BatchStatus::Skipped { .. } => totals.skipped += 1,
            BatchStatus::Failed { .. } => totals.failed += 1,
        }
        totals.input_bytes += sizes.input;
        totals.archive_bytes += sizes.archive;
        totals.side_bytes += sizes.side;
        totals.stored_side_bytes += sizes.stored_side;
        self.files.push(item);
    }
}
