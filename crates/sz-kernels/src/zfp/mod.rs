//! The `zfp` codec: ZFP's fixed-rate mode, whose size follows from the boxes alone. It bounds no
//! error. Each box's blocks are the stream that libzfp writes for it.

mod blocks;
mod body;
mod coder;
mod exceptions;

pub use blocks::{Blocks, MAX_RATE, SIDE, total_words};
pub use body::Body;
pub use coder::Zfp;
