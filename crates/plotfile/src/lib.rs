//! Reads and writes AMReX's native plotfile folders, a few boxes at a time.
//!
//! A folder is taken apart into three things: the values, which a [`Storage`] locates; a small
//! [`Recipe`] for the text that describes them; and [`SideBytes`], which are everything else. The
//! three together give back every byte. This crate is a part of `amric`.

mod error;
mod extremes;
mod files;
mod reader;
mod recipe;
mod side;
mod storage;
mod text;
mod tree;
mod writer;

pub use error::Error;
pub use extremes::{Extremes, extremes};
pub use files::{Extent, Files, Run};
pub use reader::Plotfile;
pub use recipe::Recipe;
pub use side::SideBytes;
pub use storage::{LevelMap, Place, Storage};
pub use writer::Writer;
