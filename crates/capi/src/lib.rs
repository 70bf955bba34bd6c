//! The C interface: thin, checked wrappers around the `amric` crate. The comments on public items
//! become those of `include/amric.h`, whose top states the contract for all pointers.
#![allow(non_camel_case_types, clippy::missing_safety_doc)]

mod archive;
mod array;
mod attachments;
mod context;
#[cfg(target_os = "linux")]
mod cores;
mod host_hdf5;
mod options;
mod particles;
mod pointers;
mod reader;
mod snapshot;
mod status;
mod values;
