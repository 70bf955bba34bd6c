//! A module for each thing that amric does. Each joins sources, the pipeline and an archive.

pub mod array;
pub mod bench;
pub mod compress;
pub mod damage;
pub mod decompress;
pub mod in_situ;
pub mod info;
pub mod read;
pub mod recompress;
mod resume;
pub mod run;
mod sample;
mod steps;
pub mod sweep;
mod tune;
pub mod verify;
mod view;
