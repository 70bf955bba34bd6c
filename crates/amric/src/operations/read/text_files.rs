//! Single files of an archive's original, without a restore.

use crate::archive::Archive;
use crate::error::{Error, Result};
use crate::pipeline::guarded;
use amric_archive::format::Origin;
use amric_plotfile::SideBytes;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Why a file is not read to its end.
enum Stop {
    NoRoom,
    Failed(Error),
}

impl Archive {
    /// Files of the original folder that hold no values or particles, such as `Header` and
    /// `job_info`, by their paths within it. Those that are `wanted` are taken while they fit in
    /// `room` bytes altogether. An archive that was not made from a folder has none.
    pub fn text_files(
        &self,
        wanted: impl Fn(&Path) -> bool,
        mut room: usize,
    ) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
        guarded(|| {
            let mut files = BTreeMap::new();
            let Origin::Folder(recipe) = self.origin()? else { return Ok(files) };
            // Small files share a block.
            let mut last: Option<(usize, Vec<u8>)> = None;
            for path in recipe.text_files().into_iter().filter(|path| wanted(path)) {
                // A file that fits may still begin and end within a block.
                let mut allowed = 0..room / SideBytes::BLOCK as usize + 2;
                let block = |number: usize| {
                    allowed.next().ok_or(Stop::NoRoom)?;
                    let bytes = match last.take() {
                        Some((kept, bytes)) if kept == number => Ok(bytes),
                        _ => self.store.side_block(recipe.side(), number),
                    };
                    let bytes = bytes.map_err(|error| Stop::Failed(error.into()))?;
                    Ok(last.insert((number, bytes)).1.clone())
                };
                match recipe.read_file(self.index.outline(), path, block) {
                    Ok(Some(bytes)) if bytes.len() <= room => {
                        room -= bytes.len();
                        files.insert(path.into(), bytes);
                    }
                    Ok(_) | Err(Stop::NoRoom) => {}
                    Err(Stop::Failed(error)) => return Err(error),
                }
            }
            Ok(files)
        })
    }
}
