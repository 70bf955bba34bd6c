//! Chombo's HDF5 layout, which yt, ParaView and VisIt read, and which AMReX's resembles.

mod describe;
mod kind;
mod plain;
mod pluto;
mod view;

pub use describe::{DATA, OFFSETS, box_record, level_map, level_name, point_record, vector_record};
pub use kind::{FileKind, is_being_written};
pub use plain::create_plain;
pub use pluto::Pluto;
pub use view::Shown;
pub(crate) use view::{embed_view, write_view};
