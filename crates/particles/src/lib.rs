//! The particle codec: runs of AMReX particles to a self-contained chunk, and back. This crate is a
//! part of `amric`, which re-exports what is stable.
//!
//! Simulations deal out ids on a lattice, and particles that started as neighbours go on moving
//! alike. So a run is sorted by id (`ids`), each column is turned into integers (`column`), those
//! are predicted from the neighbours on that lattice (`predict`), and the file's order is stored
//! apart (`order`). All of them write through `entropy`. `docs/format/particles.md` has the format.

mod body;
mod column;
mod decoder;
mod encoder;
mod entropy;
mod extremes;
mod header;
mod ids;
mod lanes;
mod layout;
mod log;
mod order;
mod predict;
mod sample;
mod settings;
mod squeeze;
mod table;

pub use decoder::Decoder;
pub use encoder::{ColumnSummary, Encoder, Summary};
pub use header::Header;
pub use layout::{Layout, MAX_COLUMNS, MAX_RUNS};
pub use settings::{Bound, Geometry, Invalid, Order, Settings};
