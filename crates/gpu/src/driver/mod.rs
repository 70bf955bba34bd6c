//! The CUDA driver and NVRTC behind owning types. All calls into them are in this folder.
//!
//! These types sit on cudarc's raw bindings, since its own change the thread's current context and
//! synchronize streams by themselves, and this library is a guest in a simulation's process.

pub(crate) mod cache;
pub(crate) mod compiler;
pub(crate) mod context;
pub(crate) mod memory;
pub(crate) mod module;
pub(crate) mod pointers;
mod status;
pub(crate) mod stream;
