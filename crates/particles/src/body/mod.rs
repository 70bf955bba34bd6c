//! The body of a chunk that is stored as columns: ids, strides, columns, groups of heads, order.

pub mod decode;
pub mod encode;
mod parts;
