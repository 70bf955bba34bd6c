//! Output is written in a hidden folder beside its place, and gets its name only when it is whole.

use crate::{Error, ErrorKind, Result};
use rustix::fs::{CWD, RenameFlags, renameat_with};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

/// How the hidden folder's name starts. Only a kill leaves one behind.
const PREFIX: &str = ".amric-partial-";

/// An output under way. Dropping it removes all that was written.
pub struct Staging {
    folder: tempfile::TempDir,
    draft: PathBuf,
    target: PathBuf,
    real_folder: PathBuf,
    force: bool,
}

impl Staging {
    /// Checks that `target` may be written without harm to `input` or anything else.
    pub fn new(target: &Path, input: Option<&Path>, force: bool) -> Result<Self> {
        let refuse = |kind, problem: &str| Err(Error::about(kind, target, problem));
        let Some(name) = target.file_name() else {
            return refuse(ErrorKind::Usage, "is a folder; give the output a name of its own");
        };
        let parent = target.parent().filter(|parent| *parent != "").unwrap_or(".".as_ref());
        let real_folder = parent.canonicalize().map_err(Error::io(parent))?;
        let real = real_folder.join(name);
        if let Some(input) = input {
            let input = input.canonicalize().map_err(Error::io(input))?;
            let followed = real.canonicalize().unwrap_or_else(|_| real.clone());
            if real.starts_with(&input) || input.starts_with(followed) {
                return refuse(ErrorKind::Usage, "overlaps the input, which is never changed");
            }
        }
        match real.symlink_metadata() {
            Ok(_) if !force => return Err(exists(target)),
            Ok(found) if !(found.is_file() || found.is_symlink() || replaceable(&real)) => {
                return refuse(ErrorKind::Exists, "is no file or plotfile, so it is not replaced");
            }
            _ => {}
        }
        let folder = tempfile::Builder::new().prefix(PREFIX).tempdir_in(parent);
        let folder = folder.map_err(|cause| Error::io(target)(cause.kind().into()))?;
        let (draft, target) = (folder.path().join("draft"), target.with_file_name(name));
        Ok(Self { folder, draft, target, real_folder, force })
    }

    /// Writes one file at `target` with `fill`, as safely as any other output.
    pub fn write_file(
        target: &Path,
        input: Option<&Path>,
        force: bool,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> Result<()> {
        let staging = Self::new(target, input, force)?;
        let outcome = File::create_new(staging.path()).and_then(|mut file| fill(&mut file));
        staging.finish(outcome.map_err(Error::io(target)))
    }

    /// Where to write. Nothing is there yet.
    pub fn path(&self) -> &Path {
        &self.draft
    }

    /// The folder that the output will be in, with links resolved.
    pub fn real_folder(&self) -> &Path {
        &self.real_folder
    }

    /// Gives the draft its name if `outcome` is a success. An error speaks of that name too.
    pub fn finish<T>(self, outcome: Result<T>) -> Result<T> {
        let value = outcome.map_err(|error| {
            let [draft, target] = [&self.draft, &self.target].map(|p| p.display().to_string());
            Error::new(error.kind(), error.to_string().replace(&draft, &target))
        })?;
        match sync(&self.draft).and_then(|()| self.rename()).and_then(|()| sync(&self.real_folder))
        {
            Ok(()) => Ok(value),
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => Err(exists(&self.target)),
            Err(cause) => Err(Error::io(&self.target)(cause)),
        }
    }

    fn rename(&self) -> io::Result<()> {
        let (draft, target) = (&self.draft, &self.target);
        let taken = target.symlink_metadata().is_ok();
        let flags =
            if taken && self.force { RenameFlags::EXCHANGE } else { RenameFlags::NOREPLACE };
        if renameat_with(CWD, draft, CWD, target, flags).is_ok() {
            return Ok(());
        }
        // Network file systems know only the plain rename.
        match target.symlink_metadata() {
            Ok(_) if !self.force => Err(io::ErrorKind::AlreadyExists.into()),
            Ok(old) if old.is_dir() || draft.is_dir() => {
                let aside = self.folder.path().join("replaced");
                fs::rename(target, &aside)?;
                fs::rename(draft, target).inspect_err(|_| drop(fs::rename(&aside, target)))
            }
            _ => fs::rename(draft, target),
        }
    }
}

fn exists(target: &Path) -> Error {
    Error::about(ErrorKind::Exists, target, "exists; give --force to replace it")
}

/// Whether a folder is a plotfile or empty. A slip of the hand must not remove any other.
fn replaceable(folder: &Path) -> bool {
    folder.join("Header").is_file() || folder.read_dir().is_ok_and(|mut all| all.next().is_none())
}

fn sync(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}
