//! The stream of chunks between a source of values and a sink of bytes, in both directions.

mod buffer;
mod cache;
mod contents;
mod decode;
mod encode;
mod guard;
mod index;
mod particles;
mod refill;
mod source;
mod tally;
mod tasks;
mod trial;
mod workers;

pub use buffer::Buffer;
pub use cache::{ChunkCache, Loaded};
pub use contents::{Contents, Found, PartStore};
pub use decode::{Restored, decode, decode_into};
pub use encode::Encoding;
pub use guard::{guarded, lock};
pub use index::{Index, MeshIndex, Record, SpeciesIndex};
pub use particles::{ParticleSource, SpeciesContents, SpeciesEncoding};
pub use particles::{layout, plan_particles, read_rows, runs, spans_bytes};
pub use refill::{Hole, Refill};
pub use source::{Source, packed_values};
pub use tally::{Bulk, Tallies, Tally};
pub use trial::{ChunkPair, round_trip};
pub use workers::{Lane, Workers};

pub use amric_archive::format::{Job, Plan};
