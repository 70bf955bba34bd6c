//! The geometry of block-structured AMR: boxes, levels, coverage and the chunk plan.
//!
//! Everything is three-dimensional, with axes in the order x, y, z. An axis that a 1D or 2D run
//! lacks has the single index 0. This crate is a part of `amric`, which re-exports what is stable.
//! Methods that are hidden from the documentation serve amric's own crates, and are not stable.

mod box_index;
mod coverage;
mod hierarchy;
mod index_box;
pub mod limits;
mod plan;
mod real;
mod species;
mod unit;
mod view;
pub mod wire;

pub use box_index::BoxIndex;
pub use coverage::Coverage;
pub use hierarchy::{Hierarchy, Invalid, Level};
pub use index_box::{IndexBox, Point};
pub use plan::{CHUNK_VALUES, Piece, plan_chunks};
pub use real::{Precision, Range, Real};
pub use species::{GridSpan, Identity, Species, SpeciesLevel};
pub use unit::unit_side;
pub use view::{View, copy_region};
