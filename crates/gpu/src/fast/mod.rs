//! The `fast` codec on the device: `docs/format/fast.md`, operation for operation.
//!
//! A warp works on a tile of 512 cells, which is what one byte of a sparse stream's last layer
//! stands for. Encoding waits twice, since the host builds the Huffman codes in between. Decoding
//! runs without a pause.

pub(crate) mod codec;
mod decode;
mod pack;
mod predict;
mod program;
mod records;
mod workspace;
