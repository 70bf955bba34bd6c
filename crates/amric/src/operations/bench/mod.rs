//! Measuring speed on the production path.

mod codec;
mod device;
#[cfg(feature = "mpi")]
mod io;
mod particles;
#[cfg(feature = "mpi")]
mod simulation;
mod timing;

pub use codec::{CodecBenchmark, time_codec};
pub use device::{DeviceBenchmark, DeviceSpeeds};
#[cfg(feature = "mpi")]
pub use io::{IoBench, IoReport};
pub use particles::ParticleBenchmark;
