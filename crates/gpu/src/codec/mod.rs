//! What a codec on the device must do, and the steps that all of them share.
//!
//! A new codec implements [`contract::DeviceCodec`] in a folder of its own, and takes a row in
//! `table.rs`.

pub(crate) mod boxes;
pub(crate) mod contract;
pub(crate) mod decode;
pub(crate) mod encode;
pub(crate) mod gather;
pub(crate) mod survey;
