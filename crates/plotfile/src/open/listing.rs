//! The state of a folder on the disk.

use crate::error::{Error, Result, UNFINISHED};
use crate::files::{Extent, Files};
use crate::side::SideBytes;
use crate::tree::{Kind, Tree};
use std::collections::{HashMap, HashSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

/// Everything under a folder, with the size and time of each file.
pub struct Listing {
    pub root: PathBuf,
    pub tree: Tree,
    pub files: Files,
    /// 0 for what is not a file.
    pub sizes: Vec<u64>,
    modified: Vec<Option<SystemTime>>,
    numbers: HashMap<PathBuf, usize>,
    left_out: HashSet<PathBuf>,
}

impl Listing {
    /// Lists all but `left_out`, in an order that does not depend on the file system.
    pub fn of(root: &Path, left_out: HashSet<PathBuf>) -> Result<Self> {
        let mut listing = Self {
            root: root.into(),
            tree: Tree::default(),
            files: Files::new(Vec::new()),
            sizes: Vec::new(),
            modified: Vec::new(),
            numbers: HashMap::new(),
            left_out,
        };
        let mut folders = vec![PathBuf::new()];
        while let Some(folder) = folders.pop() {
            let full = root.join(&folder);
            let names =
                fs::read_dir(&full).and_then(|all| all.map(|e| Ok(e?.file_name())).collect());
            let mut names: Vec<_> = names.map_err(Error::at(&full))?;
            names.sort();
            for path in names.into_iter().map(|name| folder.join(name)) {
                if !listing.left_out.contains(&path) && listing.add(&path)? == Kind::Folder {
                    folders.push(path);
                }
            }
        }
        listing.files = listing.tree.files(root);
        Ok(listing)
    }

    fn add(&mut self, path: &Path) -> Result<Kind> {
        let full = self.root.join(path);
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
        self.numbers.insert(path.into(), self.tree.add(path, kind.clone()));
        Ok(kind)
    }

    /// Fails if any entry has come, gone or changed since the folder was listed.
    pub fn check_unchanged(&self) -> Result<()> {
        let now = Self::of(&self.root, self.left_out.clone())?;
        if now.tree == self.tree && now.sizes == self.sizes && now.modified == self.modified {
            return Ok(());
        }
        Err(Error::incomplete(&self.root, format!("changed while it was read; {UNFINISHED}")))
    }

    /// Whether there is an entry of any kind with this path.
    pub fn has(&self, path: &Path) -> bool {
        self.numbers.contains_key(path)
    }

    /// The number of the file that a text names. Only listed files are found, so no name leads
    /// outside the folder.
    pub fn find(&self, name: &Path) -> Result<usize> {
        let name: PathBuf = name.components().filter(|part| *part != Component::CurDir).collect();
        if !name.components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(Error::content(&self.root, format!("names {name:?}, which is outside it")));
        }
        if let Some(&number) = self.numbers.get(&name).filter(|&&n| self.tree.is_file(n)) {
            return Ok(number);
        }
        let kind = |path: &Path| self.numbers.get(path).map(|&n| &self.tree.entries()[n].kind);
        Err(match name.ancestors().find(|path| matches!(kind(path), Some(Kind::Link(_)))) {
            Some(link) => Error::incomplete(
                &self.root.join(link),
                "is a symbolic link, and links inside a plotfile are not followed; \
                 copy the plotfile with `cp -rL`",
            ),
            None => Error::incomplete(
                &self.root.join(name),
                "is missing; is the plotfile still being written?",
            ),
        })
    }

    /// Fails unless a file reaches byte `end`. `needer` names what lies there, such as "box 3".
    pub fn require(&self, file: usize, end: u64, needer: impl FnOnce() -> String) -> Result<()> {
        let size = self.sizes[file];
        if end <= size {
            return Ok(());
        }
        let problem = format!("ends at byte {size}, but {} needs {end}; {UNFINISHED}", needer());
        Err(Error::incomplete(self.files.path(file), problem))
    }

    /// The bytes that `claims` leave over. It fails if two of them overlap.
    pub fn unclaimed(&self, claims: Vec<Extent>) -> Result<SideBytes> {
        SideBytes::unclaimed(&self.sizes, claims).map_err(|at| self.overlap(at))
    }

    /// Fails if two of `claims` overlap.
    pub fn check_disjoint(&self, mut claims: Vec<Extent>) -> Result<()> {
        claims.retain(|claim| claim.length > 0);
        claims.sort_unstable();
        let overlap = |two: &&[Extent]| two[0].file == two[1].file && two[0].end() > two[1].offset;
        claims.windows(2).find(overlap).map_or(Ok(()), |two| Err(self.overlap(two[1])))
    }

    fn overlap(&self, at: Extent) -> Error {
        let problem = format!("has two things that share byte {}", at.offset);
        Error::content(self.files.path(at.file), problem)
    }
}
