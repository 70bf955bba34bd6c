//! The C interface: thin, checked wrappers around the `amric` crate. The comments on public items
//! become those of `include/amric.h`, whose top states the contract for all pointers.
#![allow(non_camel_case_types, clippy::missing_safety_doc)]

mod archive;
mod array;
mod context;
mod options;
mod pointers;
mod snapshot;
mod status;
mod values;
