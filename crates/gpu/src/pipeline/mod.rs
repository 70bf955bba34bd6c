//! HPDR's pipeline and context cache: three streams over two sets of buffers that outlive a call.
//!
//! A *slot* is a set of buffers with a host thread and a stream for its kernels, and takes whole
//! batches in turn. Raw values cross the link on the third stream, tied to the other two by events.
//! So while one batch is in its kernels, or the host builds its tables, the next is already
//! crossing.

pub(crate) mod arena;
pub(crate) mod batch;
mod device;
pub(crate) mod link;
mod model;
pub(crate) mod runner;
pub(crate) mod schedule;
mod slot;
pub(crate) mod timeline;
