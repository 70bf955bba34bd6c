//! The stream of particle chunks, in both directions.

mod contents;
mod encode;
mod rows;

pub use contents::SpeciesContents;
pub use encode::SpeciesEncoding;
pub use rows::{ParticleSource, layout, plan_particles, read_rows, runs, spans_bytes};
