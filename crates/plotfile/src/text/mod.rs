//! The text of a folder. Each module parses one kind and writes it as AMReX would.

mod box_list;
pub mod fab;
pub mod header;
pub mod index;
pub mod lines;
pub mod particles;
pub mod patch;
pub mod tables;
mod words;
