//! Compares the rest of a run's folder with the archive that an earlier command made of it.

use super::task::Rest;
use crate::archive::Archive;
use crate::error::{Error, ErrorKind, Result};
use crate::operations::resume::would_lose;
use crate::pipeline::Workers;
use crate::source::Plotfile;
use amric_archive::format::Origin;
use amric_plotfile::Recipe;
use std::path::Path;

/// Whether `archive` holds `rest`, which has been opened as `now`. If it does not, it may be
/// replaced: a running simulation adds files and lengthens logs, and that loses nothing. A file that
/// has changed otherwise takes `force`, and one that is gone is an error even then.
pub fn is_current(
    workers: &Workers,
    rest: &Rest,
    now: &Plotfile,
    archive: &Archive,
    force: bool,
) -> Result<bool> {
    let refuse = |problem: String| Err(Error::about(ErrorKind::Exists, archive.path(), problem));
    let (Some(members), Origin::Folder(recipe), Some(folder)) =
        (&archive.index.members, archive.origin()?, now.folder())
    else {
        return refuse("exists, but is not the rest of a run; move it away".into());
    };
    let files = recipe.places(now.path()).files;
    let is_above_member = |path: &Path| {
        rest.members.iter().any(|member| now.path().join(&member.original).starts_with(path))
    };
    let mut paths = (0..files.count()).map(|file| files.path(file));
    if let Some(lost) = paths.find(|p| p.symlink_metadata().is_err() && !is_above_member(p)) {
        return Err(would_lose(
            archive,
            now,
            lost.strip_prefix(now.path()).unwrap_or(lost).display(),
        ));
    }
    if force {
        return Ok(false);
    }
    if let Some(file) = rewritten_file(workers, now.path(), &recipe, archive)? {
        let file = files.path(file).display();
        return refuse(format!("holds another {file}; --force would replace that with today's"));
    }
    Ok(*members == rest.members && folder.difference(&recipe, archive.index.outline())?.is_none())
}

/// A file under `root` that does not start with the bytes that the archive holds of it.
fn rewritten_file(
    workers: &Workers,
    root: &Path,
    recipe: &Recipe,
    archive: &Archive,
) -> Result<Option<usize>> {
    let (files, side) = (recipe.places(root).files, recipe.side());
    workers.progress.start(side.bytes());
    for block in 0..side.blocks() {
        let stored = archive.store.side_block(side, block)?;
        let mut bytes = vec![0; stored.len()];
        for run in side.runs(block) {
            let read = files.read(std::slice::from_ref(&run), &mut bytes);
            if read.is_err() || bytes[run.span()] != stored[run.span()] {
                return Ok(Some(run.extent.file));
            }
        }
        workers.progress.advance(stored.len() as u64);
        workers.progress.check()?;
    }
    Ok(None)
}
