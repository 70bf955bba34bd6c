//! Writing an archive straight from a simulation's memory. A chunk holds boxes or particles of one
//! rank, so raw values never move between ranks.

mod mesh;
mod particles;
mod unwritten;
mod write;

pub use write::write;
