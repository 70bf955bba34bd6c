//! Splits a 64-bit residual into a class, which is worth entropy coding, and noise, which is not.
//!
//! The noise is the bits below the highest that differs from the sign, as far as one store holds
//! them. The class is twice their number, plus the zigzag of what lies above them.

use crate::entropy::bits::{MAX_BITS, Packer, Unpacker};

/// Writes the noise of each residual to `packer`, and its class to `classes`.
#[inline(always)]
pub fn pack(residuals: &[i64], classes: &mut [u8], packer: &mut Packer<'_>) {
    // A local copy stays in registers.
    let mut bits = std::mem::take(packer);
    for (&residual, class) in residuals.iter().zip(classes) {
        let sign = residual >> 63;
        let magnitude = (residual ^ sign) as u64;
        let count = (magnitude | 1).ilog2().min(MAX_BITS);
        *class = (2 * (u64::from(count) + (magnitude >> count))).wrapping_sub(sign as u64) as u8;
        bits.put_long(residual as u64 & ((1 << count) - 1), count);
    }
    *packer = bits;
}

/// What each class stands for.
struct Classes {
    /// The residual without its noise.
    tops: [i64; 256],
    /// The number of noise bits.
    counts: [u8; 256],
}

static CLASSES: Classes = {
    let (mut tops, mut counts) = ([0; 256], [0; 256]);
    let mut class = 0;
    while class < 256 {
        let count = (class as u32 / 2).saturating_sub(1);
        let count = if count < MAX_BITS { count } else { MAX_BITS };
        tops[class] = ((class as i64 / 2 - count as i64) ^ -(class as i64 & 1)) << count;
        counts[class] = count as u8;
        class += 1;
    }
    Classes { tops, counts }
};

/// The next residual, which is of this class.
#[inline(always)]
pub fn unpack(class: u8, bits: &mut Unpacker<'_>) -> i64 {
    CLASSES.tops[usize::from(class)] | bits.get(CLASSES.counts[usize::from(class)].into()) as i64
}
