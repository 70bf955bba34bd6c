//! Steps that succeed on all ranks or on none. Everything here is collective.

use super::team::Ranks;
use crate::output::Staging;
use crate::pipeline::{Workers, guarded};
use crate::{Error, Hierarchy, Result};
use amric_plotfile::Files;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fmt::Debug;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

impl Ranks {
    /// Every rank does `task` on its engine's threads.
    pub(crate) fn each<T: Send>(
        &self,
        workers: &Workers,
        task: impl FnOnce() -> Result<T> + Send,
    ) -> Result<T> {
        self.agree(workers.install(task))
    }

    /// Only rank 0 does `task`, and only it gets the value.
    pub(crate) fn first<T: Send>(
        &self,
        workers: &Workers,
        task: impl FnOnce() -> Result<T> + Send,
    ) -> Result<Option<T>> {
        self.agree((self.rank() == 0).then(|| workers.install(task)).transpose())
    }

    /// Every rank has `write` fill the same draft, which then gets rank 0's name for the output.
    /// After an error no rank returns before the draft is gone.
    pub(crate) fn staged<T>(
        &self,
        output: &Path,
        force: bool,
        input: Option<&Path>,
        write: impl FnOnce(&Path) -> Result<T>,
    ) -> Result<T> {
        let staging = (self.rank() == 0).then(|| Staging::new(output, input, force));
        let staging = self.agree(staging.transpose())?;
        let name = staging.iter().flat_map(|staging| staging.path().as_os_str().as_bytes());
        let name = self.broadcast(name.map(|&byte| byte.into()).collect());
        let draft = OsString::from_vec(name.into_iter().map(|word| word as u8).collect());
        let outcome = guarded(|| write(draft.as_ref()));
        self.agree(match staging {
            Some(staging) => staging.finish(outcome),
            None => outcome,
        })
    }

    /// Puts the files that this rank has written on the disk. Rank 0 does that for all files in the
    /// end, but cannot reach what other nodes have cached.
    pub(crate) fn sync(&self, files: &Files, written: impl Iterator<Item = usize>) -> Result<()> {
        let written = if self.rank() == 0 { BTreeSet::new() } else { written.collect() };
        self.agree(written.into_iter().try_for_each(|file| Ok(files.sync(file)?)))
    }

    /// Fails unless all ranks have the same hierarchy and options. Otherwise they would write parts
    /// of different files, or wait for each other for ever.
    pub(crate) fn check_alike(&self, hierarchy: &Hierarchy, options: impl Debug) -> Result<()> {
        if self.size() == 1 {
            return Ok(());
        }
        let (mut outline, mut hasher) = (hierarchy.clone(), DefaultHasher::new());
        // Boxes are too many to go through text.
        outline.levels.iter_mut().for_each(|l| std::mem::take(&mut l.boxes).hash(&mut hasher));
        format!("{outline:?} {options:?}").hash(&mut hasher);
        let own = vec![hasher.finish()];
        let alike = self.broadcast(own.clone()) == own;
        let problem = "its levels, boxes, fields, time or options differ from those of rank 0";
        self.agree(if alike { Ok(()) } else { Err(Error::usage(problem)) })
    }
}
