//! Compares the rest of a run's folder with the archive that an earlier command made of it.

use super::task::Rest;
use crate::archive::Archive;
use crate::error::{Error, ErrorKind, Result};
use crate::operations::resume::would_lose;
use crate::pipeline::Workers;
use crate::ranks::{Ranks, Turn};
use crate::source::Plotfile;
use amric_archive::format::Origin;
use amric_plotfile::Recipe;
use std::path::Path;

/// Collective: whether `archive` holds `rest`, which has been opened as `now`. If it does not, it may be
/// replaced: a running simulation adds files and lengthens logs, and that loses nothing. A file that
/// has changed otherwise takes `force`, and one that is gone is an error even then.
pub fn is_current(
    workers: &Workers,
    ranks: &Ranks,
    rest: &Rest,
    now: &Plotfile,
    archive: &Archive,
    force: bool,
) -> Result<bool> {
    let refusal = |problem: String| Error::about(ErrorKind::Exists, archive.path(), problem);
    let (members, recipe, folder) = ranks.each(workers, || {
        match (&archive.index.members, archive.origin()?, now.folder()) {
            (Some(members), Origin::Folder(recipe), Some(folder)) => Ok((members, recipe, folder)),
            _ => Err(refusal("exists, but is not the rest of a run; move it away".into())),
        }
    })?;
    let (root, turn) = (now.path(), ranks.turn());
    let files = recipe.places(root).files;
    ranks.first(workers, || {
        let is_above_member = |path: &Path| {
            rest.members.iter().any(|member| root.join(&member.original).starts_with(path))
        };
        let mut paths = (0..files.count()).map(|file| files.path(file));
        match paths.find(|path| path.symlink_metadata().is_err() && !is_above_member(path)) {
            Some(lost) => {
                Err(would_lose(archive, now, lost.strip_prefix(root).unwrap_or(lost).display()))
            }
            None => Ok(()),
        }
    })?;
    if force {
        return Ok(false);
    }
    ranks.each(workers, || {
        let Some(file) = rewritten_file(workers, turn, root, &recipe, archive)? else {
            return Ok(());
        };
        let file = files.path(file).display();
        Err(refusal(format!("holds another {file}; --force would replace that with today's")))
    })?;
    let is_same = || {
        Ok(*members == rest.members
            && folder.difference(&recipe, archive.index.outline())?.is_none())
    };
    Ok(ranks.broadcast_flag(ranks.first(workers, is_same)? == Some(true)))
}

/// A file under `root` that does not start with the bytes that this rank's blocks hold of it.
fn rewritten_file(
    workers: &Workers,
    turn: Turn,
    root: &Path,
    recipe: &Recipe,
    archive: &Archive,
) -> Result<Option<usize>> {
    let (files, side) = (recipe.places(root).files, recipe.side());
    workers.progress.start(turn.of(0..side.blocks()).map(|n| side.block_bytes(n) as u64).sum());
    for block in turn.of(0..side.blocks()) {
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
