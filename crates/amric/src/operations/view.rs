//! A small file that shows a part of an archive to programs that read Chombo's layout.

use crate::archive::Archive;
use crate::error::{Error, Result};
use crate::options::Selection;
use crate::output::Staging;
use amric_archive::chombo::Shown;
use std::path::Path;

impl Archive {
    /// Writes a small HDF5 file that shows a part of this archive in Chombo's layout, for tools
    /// that have the filter plugin. It refers to the archive by name if both are in one folder,
    /// and by its full path otherwise. `force` lets it replace a file.
    pub fn write_view(
        &self,
        output: impl AsRef<Path>,
        selection: &Selection,
        force: bool,
    ) -> Result<()> {
        let (part, fields) = selection.apply(self.hierarchy())?;
        let staging = Staging::new(output.as_ref(), Some(self.path()), force)?;
        let full = self.path().canonicalize().map_err(Error::io(self.path()))?;
        let name = full.strip_prefix(staging.real_folder()).ok().filter(|n| n.iter().count() == 1);
        let shown = Shown { part: &part, fields: &fields, plan: &self.contents.index.plan };
        let written = self.store.write_view(staging.path(), shown, name.unwrap_or(&full));
        staging.finish(written.map_err(Error::from))
    }
}
