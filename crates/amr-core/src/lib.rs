//! The geometry of block-structured AMR: boxes, levels, coverage and the chunk plan.
//!
//! Everything is three-dimensional, with axes in the order x, y, z. An axis that a 1D or 2D run
//! lacks has the single index 0. This crate is a part of `amric`, which re-exports what is stable.

mod hierarchy;
mod index_box;
pub mod limits;
mod real;
mod view;
pub mod wire;

pub use hierarchy::{Hierarchy, Invalid, Level};
pub use index_box::{IndexBox, Point};
pub use real::{Precision, Range, Real};
pub use view::{View, copy_region};
