//! The stream of chunks between a source of values and a sink of bytes, in both directions.

mod buffer;
mod cache;
mod decode;
mod encode;
mod plan;
mod refill;
mod source;
mod workers;

pub use buffer::Buffer;
pub use cache::ChunkCache;
pub use decode::Restored;
pub use encode::{Encoding, Tally};
pub use plan::{Job, Plan};
pub use refill::{Hole, refill};
pub use source::{Source, packed_values};
pub use workers::{Lane, guarded, lock};
