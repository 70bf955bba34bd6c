//! One archive to make, and how rank 0 tells the others of it.

use crate::error::Result;
use crate::ranks::Ranks;
use crate::source::Plotfile;
use amric_archive::format::Member;
use std::path::{Path, PathBuf};

/// The name of the archive that holds the rest of a run's folder, and lists its other archives.
pub const REST: &str = "rest-of-run.h5";

#[derive(Clone, Debug)]
pub struct Task {
    pub input: PathBuf,
    pub output: PathBuf,
    pub role: Role,
}

#[derive(Clone, Debug)]
pub enum Role {
    /// It gets the bounds that were asked for.
    Bounded,
    /// A run's checkpoint, which gets none.
    Exact,
    Rest(Rest),
}

/// All of a run's folder that has no archive of its own.
#[derive(Clone, Debug)]
pub struct Rest {
    /// What it does not hold, relative to the run's folder.
    pub left_out: Vec<PathBuf>,
    /// The run's other archives.
    pub members: Vec<Member>,
}

impl Task {
    pub fn open(&self) -> Result<Plotfile> {
        match &self.role {
            Role::Bounded | Role::Exact => Plotfile::open(&self.input),
            Role::Rest(rest) => Plotfile::open_remainder(&self.input, &rest.left_out),
        }
    }
}

/// Collective: rank 0's tasks.
pub fn broadcast(ranks: &Ranks, tasks: &[Task]) -> Vec<Task> {
    let encode = |task: &Task| -> Vec<PathBuf> {
        let (role, rest) = match &task.role {
            Role::Bounded => ("bounded", None),
            Role::Exact => ("exact", None),
            Role::Rest(rest) => ("rest", Some(rest)),
        };
        let head = [role.into(), task.input.clone(), task.output.clone()];
        head.into_iter().chain(rest.into_iter().flat_map(|rest| rest.left_out.clone())).collect()
    };
    let lists = ranks.broadcast_lists(&tasks.iter().map(encode).collect::<Vec<_>>());
    if ranks.rank() == 0 {
        return tasks.into();
    }
    let decode = |mut paths: Vec<PathBuf>| {
        let left_out = paths.split_off(3);
        let role = match paths[0].to_str() {
            Some("bounded") => Role::Bounded,
            Some("exact") => Role::Exact,
            // Only rank 0 writes the index, which lists the members.
            _ => Role::Rest(Rest { left_out, members: Vec::new() }),
        };
        Task { input: paths[1].clone(), output: paths[2].clone(), role }
    };
    lists.into_iter().map(decode).collect()
}

/// The name of the archive of `input`, which is known as `name`. A file's differs from a folder's,
/// since the file may end in `.h5` itself.
pub fn archive_name(input: &Path, name: &Path) -> PathBuf {
    let mut name = name.as_os_str().to_owned();
    name.push(if input.is_file() { ".amric.h5" } else { ".h5" });
    name.into()
}

/// A path with its links resolved, as far as it exists.
pub fn real(path: &Path) -> PathBuf {
    let full = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let resolve =
        |known: &Path| Some(known.canonicalize().ok()?.join(full.strip_prefix(known).ok()?));
    full.ancestors().find_map(resolve).map_or(full.clone(), |real| real.components().collect())
}
