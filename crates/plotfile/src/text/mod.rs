//! The text of a plotfile. Each module parses one kind and writes it as AMReX would.

pub mod fab;
pub mod header;
pub mod lines;
pub mod multifab;
pub mod patch;
mod words;
