//! Measuring speed on the production path.

mod codec;
mod device;
#[cfg(feature = "mpi")]
mod io;
#[cfg(feature = "mpi")]
mod simulation;

pub use codec::{CodecBenchmark, time_codec};
pub use device::{DeviceBenchmark, DeviceSpeeds};
#[cfg(feature = "mpi")]
pub use io::{IoBench, IoReport};
