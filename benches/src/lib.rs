//! Generated plotfiles, for benchmarks and tests that have no simulation at hand.

mod mesh;
mod particles;

pub use mesh::{SAMPLE_FIELDS, hierarchy, noise, sample, sample_value, tiles, write};
pub use particles::particle_sample;
