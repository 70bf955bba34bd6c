//! Steps that succeed on all ranks or on none. Everything here is collective.

use super::team::Ranks;
use crate::output::{Product, Staging};
use crate::pipeline::{Workers, guarded};
use crate::{Error, Hierarchy, Result};
use amric_plotfile::Files;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fmt::Debug;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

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

    /// The same, on the caller's thread.
    pub(crate) fn on_first<T>(&self, task: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
        self.agree((self.rank() == 0).then(|| guarded(task)).transpose())
    }

    /// Every rank has `write` fill the same draft of an archive, which then gets rank 0's name for
    /// the output. After an error no rank returns before the draft is gone.
    pub(crate) fn staged<T>(
        &self,
        output: &Path,
        force: bool,
        input: Option<&Path>,
        write: impl FnOnce(&Path) -> Result<T>,
    ) -> Result<T> {
        self.with_staging(|| Staging::of(Product::Archive, output, input, force), write)
    }

    /// The same for what an archive restores to.
    pub(crate) fn staged_plotfile<T>(
        &self,
        output: &Path,
        force: bool,
        input: Option<&Path>,
        write: impl FnOnce(&Path) -> Result<T>,
    ) -> Result<T> {
        self.with_staging(|| Staging::of(Product::Plotfile, output, input, force), write)
    }

    fn with_staging<T>(
        &self,
        start: impl FnOnce() -> Result<Staging>,
        write: impl FnOnce(&Path) -> Result<T>,
    ) -> Result<T> {
        let staging = self.on_first(start)?;
        let draft = self.broadcast_path(staging.as_ref().map_or("".as_ref(), Staging::path));
        let outcome = guarded(|| write(&draft));
        self.agree(match staging {
            Some(staging) => staging.finish(outcome),
            None => outcome,
        })
    }

    /// Rank 0's answer.
    pub(crate) fn broadcast_flag(&self, flag: bool) -> bool {
        self.broadcast(vec![flag.into()]) == [1]
    }

    /// Rank 0's path.
    pub(crate) fn broadcast_path(&self, path: &Path) -> PathBuf {
        let bytes = path.as_os_str().as_bytes().iter();
        let words = self.broadcast(bytes.map(|&byte| byte.into()).collect());
        OsString::from_vec(words.into_iter().map(|word| word as u8).collect()).into()
    }

    /// Rank 0's lists of paths.
    pub(crate) fn broadcast_lists(&self, lists: &[Vec<PathBuf>]) -> Vec<Vec<PathBuf>> {
        let lengths = self.broadcast(lists.iter().map(|list| list.len() as u64).collect());
        let mut own = lists.iter().flatten();
        let mut next = || self.broadcast_path(own.next().map_or("".as_ref(), PathBuf::as_path));
        lengths.into_iter().map(|length| (0..length).map(|_| next()).collect()).collect()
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
