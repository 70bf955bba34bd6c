//! The `mgard` codec on the device: `docs/format/mgard.md`, operation for operation.
//!
//! The host plans the grid, codes the tiles' classes and judges the errors, with the CPU codec's own
//! functions. The device has all that touches each cell. It keeps a block's values in natural order
//! throughout and transforms them in place, with a thread for each line. A thread block codes each
//! piece. Encoding waits for the range, for each round of steps, and twice for the pieces. Decoding
//! runs without a pause.

pub(crate) mod codec;
mod decode;
mod encode;
mod pack;
mod passes;
mod program;
mod records;
mod workspace;
