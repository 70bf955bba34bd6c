//! Reads and writes AMReX's native folders, a few boxes or particles at a time.
//!
//! A [`Folder`] (a plotfile, a checkpoint, or any other) is taken apart into
//!
//! - *meshes*, whose values a [`Storage`] locates: the main mesh, which `Header` describes, and an
//!   extra mesh for each other MultiFab;
//! - *species*, whose particles a [`ParticleStorage`] locates;
//! - a small [`Recipe`] for the text that describes them; and
//! - [`SideBytes`], which are everything else.
//!
//! Together they give a [`Writer`] every byte. This crate is a part of `amric`.

mod error;
mod extremes;
mod files;
mod open;
mod outline;
mod recipe;
mod rows;
mod side;
mod storage;
mod text;
mod tree;
mod writer;

pub use error::Error;
pub use extremes::{Extremes, extremes};
pub use files::{Extent, Files, Run};
pub use open::difference::{Difference, DifferenceKind};
pub use open::folder::{Folder, Left};
pub use open::kind::{FolderKind, folder_kind};
pub use open::mesh::Mesh;
pub use open::particles::Particles;
pub use outline::Outline;
pub use recipe::in_situ::{HeaderStyle, InMemory};
pub use recipe::part::{Choice, Kept, Part};
pub use recipe::whole::{Places, Recipe};
pub use rows::ParticleStorage;
pub use side::SideBytes;
pub use storage::{LevelMap, Place, Portion, Storage};
pub use writer::Writer;
