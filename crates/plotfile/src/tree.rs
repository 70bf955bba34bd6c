//! The files, folders and links inside a plotfile, and the rules that keep them inside it.

use crate::error::{Error, Result};
use amric_core::wire::{Malformed, Put, Reader};
use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// What a name stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Executable,
    Folder,
    /// A symbolic link. It is kept as its text and never followed.
    Link(PathBuf),
}

/// A name in the plotfile.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// Relative to the plotfile. Its folder comes earlier in the list.
    pub path: PathBuf,
    pub kind: Kind,
}

impl Entry {
    pub fn is_file(&self) -> bool {
        matches!(self.kind, Kind::File | Kind::Executable)
    }
}

/// The state of a folder on disk.
#[derive(Debug, Default, PartialEq)]
pub struct Listing {
    pub entries: Vec<Entry>,
    /// 0 for what is not a file.
    pub sizes: Vec<u64>,
    modified: Vec<Option<SystemTime>>,
    numbers: HashMap<PathBuf, usize>,
}

impl Listing {
    /// Lists everything under `root`, in an order that does not depend on the file system.
    pub fn of(root: &Path) -> Result<Self> {
        let mut listing = Self::default();
        let mut folders = vec![PathBuf::new()];
        while let Some(folder) = folders.pop() {
            let full = root.join(&folder);
            let names =
                fs::read_dir(&full).and_then(|all| all.map(|e| Ok(e?.file_name())).collect());
            let mut names: Vec<_> = names.map_err(Error::at(&full))?;
            names.sort();
            for name in names {
                let entry = listing.add(root, folder.join(name))?;
                if entry.kind == Kind::Folder {
                    folders.push(entry.path.clone());
                }
            }
        }
        Ok(listing)
    }

    fn add(&mut self, root: &Path, path: PathBuf) -> Result<&Entry> {
        let full = root.join(&path);
        let found = fs::symlink_metadata(&full).map_err(Error::at(&full))?;
        let kind = if found.is_file() {
            if found.permissions().mode() & 0o100 == 0 { Kind::File } else { Kind::Executable }
        } else if found.is_dir() {
            Kind::Folder
        } else if found.is_symlink() {
            Kind::Link(fs::read_link(&full).map_err(Error::at(&full))?)
        } else {
            return Err(Error::content(&full, "is not a file, a folder or a link; move it away"));
        };
        self.sizes.push(if found.is_file() { found.len() } else { 0 });
        self.modified.push(found.modified().ok().filter(|_| found.is_file()));
        self.numbers.insert(path.clone(), self.entries.len());
        self.entries.push(Entry { path, kind });
        Ok(&self.entries[self.entries.len() - 1])
    }

    /// The number of the file that a header names. Only listed files are found, so no name leads
    /// outside the plotfile.
    pub fn find(&self, root: &Path, name: &Path) -> Result<usize> {
        use std::path::Component::{CurDir, Normal};
        let name: PathBuf = name.components().filter(|part| *part != CurDir).collect();
        if !name.components().all(|part| matches!(part, Normal(_))) {
            return Err(Error::content(root, format!("names {name:?}, which is outside it")));
        }
        let is_link = |p: &&Path| {
            self.numbers.get(*p).is_some_and(|&n| matches!(self.entries[n].kind, Kind::Link(_)))
        };
        match (self.numbers.get(&name), name.ancestors().find(is_link)) {
            (Some(&number), _) if self.entries[number].is_file() => Ok(number),
            (_, Some(link)) => Err(Error::content(
                &root.join(link),
                "is a symbolic link, and links inside a plotfile are not followed; \
                 copy the plotfile with `cp -rL`",
            )),
            _ => Err(Error::content(
                &root.join(name),
                "is missing; is the plotfile still being written?",
            )),
        }
    }
}

/// Makes an entry under `root`. Files start empty, and nothing that exists is reused.
pub fn create(root: &Path, entry: &Entry) -> Result<()> {
    let path = root.join(&entry.path);
    let file = |mode| fs::File::options().write(true).create_new(true).mode(mode).open(&path);
    match &entry.kind {
        Kind::File => file(0o666).map(drop),
        Kind::Executable => file(0o777).map(drop),
        Kind::Folder => fs::create_dir(&path),
        Kind::Link(target) => std::os::unix::fs::symlink(target, &path),
    }
    .map_err(Error::at(&path))
}

/// Appends the stored form: each entry as its folder and one name, which cannot lead elsewhere.
pub fn write(entries: &[Entry], out: &mut Vec<u8>) {
    let mut folders = HashMap::from([(Path::new(""), 0)]);
    out.put_varint(entries.len() as u64);
    for (number, entry) in entries.iter().enumerate() {
        out.put_varint(entry.path.parent().map_or(0, |folder| folders[folder]));
        out.put_block(entry.path.file_name().unwrap_or_default().as_bytes());
        match &entry.kind {
            Kind::File => out.push(0),
            Kind::Executable => out.push(1),
            Kind::Folder => {
                out.push(2);
                folders.insert(&entry.path, number as u64 + 1);
            }
            Kind::Link(target) => {
                out.push(3);
                out.put_block(target.as_os_str().as_bytes());
            }
        }
    }
}

/// Reads the stored form.
pub fn read(input: &mut Reader<'_>) -> std::result::Result<Vec<Entry>, Malformed> {
    /// Linux's `PATH_MAX`.
    const LONGEST_PATH: usize = 4096;
    let mut entries: Vec<Entry> = Vec::new();
    for _ in 0..input.count()? {
        let folder = match input.at_most(entries.len())?.checked_sub(1) {
            None => Path::new(""),
            Some(n) if entries[n].kind == Kind::Folder => &entries[n].path,
            Some(_) => return Err(Malformed("a file is inside something that is not a folder")),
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
        entries.push(Entry { path, kind });
    }
    Ok(entries)
}
