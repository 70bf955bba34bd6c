//! The names of an archive's HDF5 objects.

use crate::error::Error;
use crate::format::Part;
use std::fmt::Display;
use std::path::Path;

pub const GROUP: &str = "amric";
pub const INDEX: &str = "index";
pub const ORIGIN: &str = "origin";
pub const MAP: &str = "map";
/// The second copies of those three.
pub const SPARE: &str = "spare";

/// The dataset that holds the chunks of one level of a mesh.
pub fn level(mesh: usize, level: usize) -> String {
    if mesh == 0 { format!("level_{level}") } else { format!("mesh_{mesh}_level_{level}") }
}

/// The dataset that holds a part, alone or with others.
pub fn of(part: Part) -> String {
    match part {
        Part::Chunk { mesh, job } => level(mesh, job.level),
        Part::Particles { species, chunk } => format!("particles_{species}_{chunk}"),
        Part::Side(block) => format!("side_{block}"),
    }
}

/// The error for a damaged dataset of the archive at `path`.
pub fn unreadable(path: &Path, name: &str, why: impl Display) -> Error {
    Error::damaged(path, format_args!("/{GROUP}/{name} is unreadable: {why}"))
}
