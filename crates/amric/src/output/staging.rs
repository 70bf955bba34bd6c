//! Output is written in a hidden folder beside its place, and gets its name only when it is whole.

use super::partial::{Partial, leftovers};
use super::place::{self, Product, exists};
use crate::error::{Error, ErrorKind, Result};
use rustix::fs::{CWD, RenameFlags, renameat_with};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

/// An output under way. Dropping it removes all that was written.
pub struct Staging {
    folder: Partial,
    draft: PathBuf,
    target: PathBuf,
    real_folder: PathBuf,
    product: Product,
    force: bool,
}

impl Staging {
    /// Checks that `target`, which is to be neither an archive nor a plotfile, may be written
    /// without harm to `input` or anything else.
    pub fn new(target: &Path, input: Option<&Path>, force: bool) -> Result<Self> {
        Self::of(Product::Other, target, input, force)
    }

    /// The same for any product.
    pub(crate) fn of(
        product: Product,
        target: &Path,
        input: Option<&Path>,
        force: bool,
    ) -> Result<Self> {
        let refuse = |problem: &str| Err(Error::about(ErrorKind::Usage, target, problem));
        place::check_name(target)?;
        let Some(name) = target.file_name() else {
            return refuse("is a folder; give the output a name of its own");
        };
        let (parent, target) = (place::parent(target), target.with_file_name(name));
        let real_folder = parent.canonicalize().map_err(Error::io(parent))?;
        if let Some(input) = input {
            let input = input.canonicalize().map_err(Error::io(input))?;
            let real = real_folder.join(name);
            let followed = real.canonicalize().unwrap_or_else(|_| real.clone());
            if real.starts_with(&input) || input.starts_with(followed) {
                return refuse("overlaps the input, which is never changed");
            }
        }
        place::check_outside_data(&target, &real_folder)?;
        place::check_target(&target, product, force)?;
        let folder = Partial::create(parent);
        let folder = folder.map_err(|cause| Error::io(&target)(cause.kind().into()))?;
        let draft = folder.path().join("draft");
        Ok(Self { folder, draft, target, real_folder, product, force })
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
            let mut message = vec![error.to_string().replace(&draft, &target)];
            if error.kind() == ErrorKind::Io {
                // They may be what fills the disk.
                message.extend(leftovers(&self.target));
            }
            Error::new(error.kind(), message.join("; "))
        })?;
        // The work may have taken hours, in which something else took the name.
        place::check_target(&self.target, self.product, self.force)?;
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

fn sync(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}
