//! A module for each thing that amric does. Each joins sources, the pipeline and an archive.

pub mod array;
pub mod bench;
pub mod compress;
pub mod decompress;
pub mod in_situ;
pub mod info;
pub mod particles;
pub mod read;
mod resume;
pub mod sweep;
mod tune;
pub mod verify;
mod view;
