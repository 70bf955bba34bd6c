//! Many plotfiles into a folder of archives, and a run's whole folder there and back.

mod batch;
mod plan;
mod report;
mod rest;
mod restore;
mod search;
mod task;

pub use batch::Batch;
pub use report::{BatchItem, BatchReport, BatchStatus, BatchTotals};
pub use restore::{RunRestoreReport, decompress_run};
pub use search::is_only_archives;
