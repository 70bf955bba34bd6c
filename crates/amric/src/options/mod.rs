//! What a caller chooses.

mod compress;
mod names;
mod particles;
mod restore;
mod text;

pub(crate) use compress::Request;
pub use compress::{CompressOptions, ParticleOrder};
pub use names::{fields_named, matching};
pub use particles::{SpeciesRequest, component_names};
pub use restore::{Format, RestoreOptions, Selection};
