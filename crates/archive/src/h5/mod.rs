//! What hdf5-rust lacks. Every raw call to HDF5 is in this folder.

mod copy;
mod data;
mod file;
mod locate;
mod raw;
#[cfg(feature = "reserve")]
mod reserve;
mod typed;
mod virtual_map;

pub use copy::{copy_attributes, copy_link};
pub(crate) use data::{address, create_chunked, read_chunk};
pub use data::{
    create_plain, is_self_contained, is_written, missing_filter, open_cached, read_elements,
};
pub use file::{Context, create, create_group, members, open};
pub(crate) use locate::write_located;
#[cfg(feature = "reserve")]
pub(crate) use reserve::{create_reserving, reserve_chunk};
pub use typed::{Record, record, table, text};
pub(crate) use typed::{put_record, put_scalar, put_table, put_text};
pub(crate) use virtual_map::{Blocks, Mapping, Virtual, create_virtual};
