//! What a caller chooses.

mod compress;
mod names;
mod restore;
mod text;

pub use compress::CompressOptions;
pub(crate) use compress::Request;
pub use names::fields_named;
pub use restore::{Format, RestoreOptions, Selection};
