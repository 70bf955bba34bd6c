//! Descriptions of plotfiles and archives, for people and scripts.

mod parts;
mod summary;

pub(crate) use parts::ratio;
pub use parts::{FieldInfo, MultiFabInfo, NeedInfo, SpeciesInfo};
pub use summary::{ArchiveInfo, Info, LevelInfo, Provenance};
