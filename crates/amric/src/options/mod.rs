//! What a caller chooses.

mod compress;
mod config;
mod fields;
mod names;
mod particles;
mod restore;
mod text;

pub(crate) use compress::checked_parity;
pub use compress::{CompressOptions, ParticleOrder};
pub use fields::Request;
pub use names::{fields_named, matching};
pub use particles::{SpeciesRequest, component_names};
pub use restore::{Format, RestoreOptions, Selection};
