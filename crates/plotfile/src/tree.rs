//! The files, folders and links inside a folder, and the rules that keep them inside it.

use crate::error::{Error, Result};
use crate::files::Files;
use amric_core::wire::{Malformed, Put, Reader};
use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

/// A data file of a new folder takes no more boxes or grids once it holds this many bytes.
pub const FULL_FILE: u64 = 1 << 30;

/// What a name stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    File,
    Executable,
    Folder,
    /// A symbolic link. It is kept as its text and never followed.
    Link(PathBuf),
}

/// A name in the folder.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Entry {
    /// Relative to the folder.
    pub path: PathBuf,
    pub kind: Kind,
}

/// Entries, each after the folder that it is in. An entry's *number* is its place among them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tree {
    entries: Vec<Entry>,
    folders: HashMap<PathBuf, usize>,
}

impl Tree {
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn path(&self, entry: usize) -> &Path {
        &self.entries[entry].path
    }

    pub fn is_file(&self, entry: usize) -> bool {
        self.entries.get(entry).is_some_and(|e| matches!(e.kind, Kind::File | Kind::Executable))
    }

    /// The path of each entry, if the folder is at `root`.
    pub fn files(&self, root: &Path) -> Files {
        Files::new(self.entries.iter().map(|entry| root.join(&entry.path)).collect())
    }

    /// Adds an entry, after those of its folders that are new, and returns its number. Only a
    /// folder is ever reused, so a name that is taken makes [`create`](Self::create) fail, and
    /// nothing is written through a link.
    pub fn add(&mut self, path: &Path, kind: Kind) -> usize {
        let is_new = |folder: &&Path| *folder != "" && !self.folders.contains_key(*folder);
        let new_folders: Vec<_> = path.ancestors().skip(1).take_while(is_new).collect();
        for folder in new_folders.into_iter().rev() {
            self.push(Entry { path: folder.into(), kind: Kind::Folder });
        }
        match self.folders.get(path) {
            Some(&number) if kind == Kind::Folder => number,
            _ => self.push(Entry { path: path.into(), kind }),
        }
    }

    fn push(&mut self, entry: Entry) -> usize {
        let number = self.entries.len();
        if entry.kind == Kind::Folder {
            self.folders.entry(entry.path.clone()).or_insert(number);
        }
        self.entries.push(entry);
        number
    }

    /// Makes the entries under `root`. Files start empty, and nothing that exists is reused.
    pub fn create(&self, root: &Path) -> Result<()> {
        self.entries.iter().try_for_each(|entry| {
            let path = root.join(&entry.path);
            let file =
                |mode| fs::File::options().write(true).create_new(true).mode(mode).open(&path);
            match &entry.kind {
                Kind::File => file(0o666).map(drop),
                Kind::Executable => file(0o777).map(drop),
                Kind::Folder => fs::create_dir(&path),
                Kind::Link(target) => std::os::unix::fs::symlink(target, &path),
            }
            .map_err(Error::at(&path))
        })
    }

    /// Appends the stored form: each entry as its folder and one name, which cannot lead elsewhere.
    pub fn write(&self, out: &mut Vec<u8>) {
        out.put_varint(self.entries.len() as u64);
        for entry in &self.entries {
            let folder = entry.path.parent().and_then(|folder| self.folders.get(folder));
            out.put_varint(folder.map_or(0, |&number| number as u64 + 1));
            out.put_block(entry.path.file_name().unwrap_or_default().as_bytes());
            match &entry.kind {
                Kind::File => out.push(0),
                Kind::Executable => out.push(1),
                Kind::Folder => out.push(2),
                Kind::Link(target) => {
                    out.push(3);
                    out.put_block(target.as_os_str().as_bytes());
                }
            }
        }
    }

    /// Reads the stored form.
    pub fn read(input: &mut Reader<'_>) -> Result<Self, Malformed> {
        /// Linux's `PATH_MAX`.
        const LONGEST_PATH: usize = 4096;
        let mut tree = Self::default();
        for _ in 0..input.count()? {
            let folder = match input.at_most(tree.entries.len())?.checked_sub(1) {
                None => Path::new(""),
                Some(n) if tree.entries[n].kind == Kind::Folder => tree.path(n),
                Some(_) => {
                    return Err(Malformed("a file is inside something that is not a folder"));
                }
            };
            let name = input.block()?;
            let path = folder.join(OsStr::from_bytes(name));
            let special = matches!(name, b"" | b"." | b"..") || name.contains(&b'/');
            if special || path.as_os_str().len() > LONGEST_PATH {
                return Err(Malformed("a file's name is not a plain name"));
            }
            let kind = match input.byte()? {
                0 => Kind::File,
                1 => Kind::Executable,
                2 => Kind::Folder,
                3 => Kind::Link(OsStr::from_bytes(input.block()?).into()),
                _ => return Err(Malformed("a file is of no known kind")),
            };
            tree.push(Entry { path, kind });
        }
        Ok(tree)
    }

    /// Reads the number of a file.
    pub fn read_file(&self, input: &mut Reader<'_>) -> Result<usize, Malformed> {
        self.checked_file(input.varint()?.try_into().ok())
    }

    /// Reads the number of a file as its difference from `last`, which it then becomes.
    pub fn read_next_file(
        &self,
        input: &mut Reader<'_>,
        last: &mut usize,
    ) -> Result<usize, Malformed> {
        *last = self.checked_file(last.checked_add_signed(input.signed()? as isize))?;
        Ok(*last)
    }

    fn checked_file(&self, entry: Option<usize>) -> Result<usize, Malformed> {
        entry.filter(|&entry| self.is_file(entry)).ok_or(Malformed("data belongs to no file"))
    }
}
