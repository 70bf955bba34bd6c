//! The archive's index, with its bounds parsed.

use crate::bound::Bound;
use amric_archive::format;

/// What an archive holds.
pub type Index = format::Index<Bound>;
/// What an archive holds of one mesh.
pub type MeshIndex = format::MeshIndex<Bound>;
/// What an archive holds of one species.
pub type SpeciesIndex = format::SpeciesIndex<Bound>;
/// What an archive says of one field or component.
pub type Record = format::Record<Bound>;
