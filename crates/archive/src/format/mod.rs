//! The archive's metadata and its bytes, as `docs/format.md` describes them.

pub mod blob;
mod catalog;
mod geometry;
mod index;
pub(crate) mod map;
mod member;
mod mesh;
mod need;
mod origin;
mod plan;
mod provenance;
mod record;
mod section;
mod slots;
mod species;

pub use catalog::{Catalog, Key, Part};
pub use index::{Index, Subject, VERSION};
pub use member::Member;
pub use mesh::MeshIndex;
pub use need::NeedRecord;
pub use origin::Origin;
pub use plan::{Job, Plan};
pub use provenance::Provenance;
pub use record::{Record, StoredBound};
pub use section::Unreadable;
pub(crate) use slots::Slots;
pub use species::SpeciesIndex;
