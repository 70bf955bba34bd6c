//! What an archive restores to, apart from its values and particles.

use crate::error::Result;
use crate::source::Plotfile;
use amric_archive::format::{Origin, Subject};
use amric_plotfile::Run;

/// A plotfile on the disk, or the one that a simulation would have written.
pub trait Original: Sync {
    fn subject(&self) -> Subject;

    /// The size of all its files.
    fn total_bytes(&self) -> u64;

    /// How to write it again. `exact` says for each mesh whether it comes back bit for bit.
    fn origin(&self, exact: &[bool]) -> Result<Origin>;

    /// Fills `bytes` with some runs of the origin's side bytes.
    fn read_side(&self, runs: &[Run], bytes: &mut [u8]) -> Result<()>;

    /// Fails if it has changed since it was opened.
    fn check_unchanged(&self) -> Result<()>;
}

impl Original for Plotfile {
    fn subject(&self) -> Subject {
        self.subject()
    }

    fn total_bytes(&self) -> u64 {
        self.total_bytes()
    }

    fn origin(&self, exact: &[bool]) -> Result<Origin> {
        self.origin(|mesh| exact[mesh])
    }

    fn read_side(&self, runs: &[Run], bytes: &mut [u8]) -> Result<()> {
        Ok(self.files().read(runs, bytes)?)
    }

    fn check_unchanged(&self) -> Result<()> {
        self.check_unchanged()
    }
}
