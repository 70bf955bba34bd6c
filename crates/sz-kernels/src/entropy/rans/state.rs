//! The range of a lane's state, on which both ends agree.

use crate::simd::LANES;

/// The bits that enter or leave a state at a time.
pub const WORD_BITS: u32 = u16::BITS;
/// States stay below 2 to this power, so they fit signed lanes.
pub const STATE_BITS: u32 = 31;
/// The smallest state, with which the encoder starts and the decoder ends.
pub const LOWEST: i32 = 1 << (STATE_BITS - WORD_BITS);
/// The most low bits of a code that are stored as they are: one word must make up for them.
pub const MAX_SHIFT: u32 = STATE_BITS - WORD_BITS;

/// The states for the next row, and for the one after it.
pub type States = [[i32; LANES]; 2];
