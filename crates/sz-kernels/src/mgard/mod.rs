//! The `mgard` codec: a multilevel decomposition with the L2 projection, for the fewest bytes at a
//! given mean squared error. `docs/format/mgard.md` defines the bytes.
//!
//! | Modules | Their job |
//! |---|---|
//! | `shape`, `placement`, `grid`, `coverage` | Cover the boxes with blocks, level by level |
//! | `staging` | Move values between boxes and blocks |
//! | `lifting`, `transform` | Decompose, across the faces of blocks and boxes |
//! | `steps`, `quantize`, `measure` | Quantize, and correct or measure what that leaves |
//! | `classes`, `pieces`, `body` | Code the result |
//! | `trial`, `codec` | Run the stages |
//!
//! All that is public beside [`Mgard`] and [`Goal`] is what a GPU shares with the CPU.

mod body;
mod classes;
mod codec;
mod coverage;
mod grid;
mod lifting;
mod measure;
mod pieces;
mod placement;
mod quantize;
mod shape;
mod staging;
mod steps;
#[cfg(test)]
mod tests;
mod transform;
mod trial;

pub use body::{Goal, Head};
pub use classes::{Classes, mean_size};
pub use codec::Mgard;
pub use grid::{Block, Grid, Level, NO_BLOCK, Pencils};
pub use lifting::{BEND, FLOOR, SLOPE};
pub use measure::{Measurement, error_scale};
pub use pieces::{DOUBT, MAX_ACTIVITY, QUIET, Visit, live_blocks, most_pieces, pieces, visits};
pub use placement::{Patch, Placed, Placement};
pub use quantize::{DEAD_ZONE, SIGNIFICANT, WIDENING, correction_step};
pub use shape::{CellSet, MAX_TILES, Shape, TILE};
pub use steps::TileSteps;
pub use trial::{Outcome, Trial};
