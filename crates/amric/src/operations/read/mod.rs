//! Reading parts of an archive or a plotfile into arrays.

mod probe;
mod region;

pub use probe::Probe;
