//! What the CUDA source of all codecs shares, and how source becomes kernels on a device.

pub(crate) mod declare;
pub(crate) mod general;
pub(crate) mod program;
pub(crate) mod records;
