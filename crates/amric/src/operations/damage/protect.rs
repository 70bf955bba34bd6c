//! Gives an archive parity.

use super::check::{ParityInfo, check_parity, watched};
use crate::archive::Archive;
use crate::error::{Error, ErrorKind, Result};
use crate::options::checked_parity;
use crate::output::{Product, Staging};
use crate::progress::Progress;
use amric_archive::find_trailer;
use amric_parity::copy_start;
use std::fs::File;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

/// Appends parity to a finished archive that does not have its name yet.
pub fn add_parity(progress: &Progress, draft: &Path, share: f64) -> Result<ParityInfo> {
    let file = File::options().read(true).write(true).open(draft).map_err(Error::io(draft))?;
    let bytes = file.metadata().map_err(Error::io(draft))?.len();
    let layout = watched(progress, 2 * bytes, draft, |w| amric_parity::protect(&file, share, w))?;
    Ok(ParityInfo::of(&layout))
}

/// See [`Engine::protect`](crate::Engine::protect).
pub fn protect(progress: &Progress, path: &Path, share: f64) -> Result<ParityInfo> {
    if checked_parity(share)? == 0.0 {
        return Err(Error::usage("protecting takes more than 0% of parity"));
    }
    // The file that a link leads to is the one to protect.
    let real = path.canonicalize().map_err(Error::io(path))?;
    let path = if path.is_symlink() { &real } else { path };
    let archive = Archive::open(path)?;
    // Parity over damaged bytes would vouch for them.
    match check_parity(progress, path)?.map(|check| check.fault()) {
        Some(Some(fault)) => {
            return Err(Error::about(ErrorKind::Damaged, path, format!("is damaged: {fault}")));
        }
        Some(None) => {}
        None => check_sums(progress, &archive)?,
    }
    let staging = Staging::of(Product::Archive, path, None, true)?;
    let bytes = find_trailer(path)?.map_or(archive.store.bytes, |old| old.layout.data_bytes());
    let copied = watched(progress, bytes, staging.path(), |watcher| {
        let (old, new) = (File::open(path)?, File::create_new(staging.path())?);
        copy_start(&old, &new, bytes, watcher)?;
        Ok((old.metadata()?, new))
    });
    let protected = copied.and_then(|(old, new)| {
        let parity = add_parity(progress, staging.path(), share)?;
        // Only root may give a file away, and only to some groups may others.
        let _ = fchown(&new, None, Some(old.gid())).and(fchown(&new, Some(old.uid()), None));
        new.set_permissions(old.permissions()).map_err(Error::io(path)).map(|()| parity)
    });
    staging.finish(protected)
}

/// Checks the checksum of every part, one at a time and without decoding it.
fn check_sums(progress: &Progress, archive: &Archive) -> Result<()> {
    archive.store.check_spare()?;
    progress.start(archive.store.bytes);
    for part in archive.index.catalog().parts(archive.origin()?.side().blocks()) {
        progress.advance(archive.store.read_intact(part)?.len() as u64);
        progress.check()?;
    }
    Ok(())
}
