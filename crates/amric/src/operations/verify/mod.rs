//! Checks an archive: its checksums, and with the original at hand, every value and side byte.

mod check;
mod deviation;
mod difference;
mod errors;
mod mesh;
mod needs;
mod particles;
mod report;

pub use check::{audit, compare, require_sound};
pub(crate) use difference::{difference, misfit};
pub use errors::FieldErrors;
pub(crate) use errors::Sums;
pub(crate) use mesh::compare_mesh;
pub use particles::ComponentErrors;
pub(crate) use particles::compare_species;
pub use report::{Damage, VerifyReport};
