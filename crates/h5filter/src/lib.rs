//! The HDF5 filter of amric, for any HDF5 from 1.10 on, which it does not link. It gives the
//! filter's [`Parameters`], and a [`FILTER_CLASS`] to register with HDF5.
//!
//! ```
//! use h5z_amric::Parameters;
//! use amric_kernels::Bound;
//!
//! let parameters = Parameters::new(Bound::Abs(0.5));
//! assert_eq!(parameters.user_values()?, [1, 1, 0, 0x3fe0_0000, 0, 0]);
//! # Ok::<(), h5z_amric::Error>(())
//! ```

mod cache;
mod class;
mod dataset;
mod envelope;
mod error;
mod fill;
mod filter;
mod host;
mod parameters;
mod words;

pub use class::{FILTER_CLASS, FilterClass, PREPARED_CLASS};
pub use error::Error;
pub use parameters::Parameters;
pub use words::FILTER_ID;
