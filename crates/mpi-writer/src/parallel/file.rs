//! The file that a team writes: opening, plain writes, and closing.

use super::extents::{Extent, Own};
use super::plain_path::PlainPath;
use super::raw;
use super::team::Team;
use crate::error::Error;
use crate::statistics::Statistics;
use std::path::{Path, PathBuf};

/// An existing file, open for writing on every rank of a [`Team`].
///
/// Every method is collective, and so is dropping it. Every method gives all ranks the same error,
/// after which the extents hold unknown bytes. A write changes no byte outside its extents, and
/// extends the file if they lie beyond its end.
///
/// ```no_run
/// use amric_mpi_writer::{Extent, Options, SharedFile, Team};
///
/// let universe = amric_mpi_writer::mpi::initialize().expect("MPI starts once");
/// let team = Team::new(&universe.world());
/// team.agree(if team.rank() == 0 { std::fs::write("out", b"header") } else { Ok(()) })?;
///
/// let mut file = SharedFile::open(&team, "out".as_ref())?;
/// let own = Extent { offset: 6 + 4 * team.rank() as u64, bytes: b"data" };
/// file.write_two_phase(&[own], &Options::default())?;
/// println!("{} write calls", file.close()?.calls);
/// # Ok::<(), amric_mpi_writer::Error>(())
/// ```
pub struct SharedFile<'a> {
    pub(super) team: &'a Team,
    pub(super) file: raw::File,
    /// This rank's calls so far.
    pub(super) own: Statistics,
    pub(super) path: PathBuf,
    /// MPI knows the file by this name, so it is dropped after `file`.
    _plain: PlainPath,
}

impl<'a> SharedFile<'a> {
    /// Opens the file, which all ranks must see at `path`. It is neither created nor truncated.
    pub fn open(team: &'a Team, path: &Path) -> Result<Self, Error> {
        let describe = |error: String| format!("cannot open {}: {error}", path.display());
        // `MPI_File_open` can hang if it fails on only some ranks, and does not say why it failed.
        let reachable = std::fs::File::options().read(true).write(true).open(path);
        let plain = reachable.and_then(|_| PlainPath::new(path));
        let plain = team.agree(plain.map_err(|error| describe(error.to_string())))?;
        let file =
            team.agree(raw::File::open(team.communicator(), &plain.path).map_err(describe))?;
        Ok(Self { team, file, own: Statistics::default(), path: path.to_owned(), _plain: plain })
    }

    /// Each rank writes its own extents, with one call for each. This is the baseline that the other
    /// writes improve on. Overlaps between ranks are not detected.
    pub fn write_independent(&mut self, extents: &[Extent<'_>]) -> Result<(), Error> {
        let own = self.team.agree(Own::new(extents, self.team.rank()))?;
        self.own.writers = 1;
        let result = own.calls().try_for_each(|extent| self.write_at(extent));
        self.agree(result)
    }

    /// Puts everything on the disk, closes the file, and tells every rank about all writes since it
    /// was opened. Dropping closes it too, but neither syncs nor reports errors.
    pub fn close(self) -> Result<Statistics, Error> {
        let closed = self.file.close().map_err(|error| cannot_write(&self.path, &error));
        self.team.agree(closed)?;
        Ok(self.team.combine(&self.own))
    }

    /// One call, without the other ranks.
    pub(super) fn write_at(&mut self, extent: Extent<'_>) -> Result<(), String> {
        self.own.add_calls(&Statistics::call(extent.bytes.len() as u64));
        self.file.write_at(extent.offset, extent.bytes)
    }

    /// Shares the outcome of a write.
    pub(super) fn agree(&self, result: Result<(), String>) -> Result<(), Error> {
        self.team.agree(result.map_err(|error| cannot_write(&self.path, &error)))
    }
}

fn cannot_write(path: &Path, error: &str) -> String {
    format!("cannot write {}: {error}", path.display())
}
