//! The names of an archive's HDF5 objects.

pub const GROUP: &str = "amric";
pub const INDEX: &str = "index";
pub const ORIGIN: &str = "origin";

/// The dataset that holds the chunks of one level of a mesh.
pub fn level(mesh: usize, level: usize) -> String {
    if mesh == 0 { format!("level_{level}") } else { format!("mesh_{mesh}_level_{level}") }
}

pub fn particles(species: usize, chunk: usize) -> String {
    format!("particles_{species}_{chunk}")
}

pub fn side(block: usize) -> String {
    format!("side_{block}")
}
