//! The `zfp` codec on the device: `docs/format/zfp.md`, with a thread for each of ZFP's blocks.
//!
//! Every block has the same size, so each thread knows where its bits go, and one kernel does all.

pub(crate) mod codec;
mod program;
mod records;
