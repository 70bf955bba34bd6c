//! `amric view`.

use crate::failure::Outcome;
use crate::options::SelectionFlags;
use crate::report::{say, warn};
use amric::Archive;
use amric::internal::leftovers;
use std::path::PathBuf;

/// Write a small side file through which ParaView, VisIt or h5py read an archive in place
///
/// An archive that is not too large holds this view itself. Readers need the filter plugin.
#[derive(clap::Args)]
pub struct View {
    /// The archive
    archive: PathBuf,
    /// The side file to write
    #[arg(short, long)]
    output: PathBuf,
    /// Replace an existing file
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    selection: SelectionFlags,
}

impl View {
    pub fn run(self) -> Outcome {
        warn(&leftovers(&self.output));
        let archive = Archive::open(&self.archive)?;
        let selection = self.selection.selection(&archive.hierarchy().fields);
        archive.write_view(&self.output, &selection, self.force)?;
        let (output, archive) = (self.output.display(), self.archive.display());
        say(&[format!("{output}: a view that holds no values and needs {archive}")])
    }
}
