//! A rough base-2 logarithm with a closed-form inverse. It takes only operations that IEEE 754
//! defines exactly, so unlike the platform's it gives the same bits everywhere.
//!
//! For `m` in [1, 2), log2 m is replaced by the parabola (m - 1)(5 - m) / 3, within 0.01 of it.

const MANTISSA_BITS: u32 = f64::MANTISSA_DIGITS - 1;
const BIAS: f64 = 1023.0;

/// The least slope of [`log2`] against the natural logarithm. The true one's is 1.44 throughout.
pub const LEAST_SLOPE: f64 = 4.0 / 3.0;

/// 1.5 * 2^52. Adding it rounds a number below 2^51 to an integer, and leaves that in the low bits.
pub const ROUNDER: f64 = (3u64 << 51) as f64;

/// The nearest integer to a number below 2^51; the even one of two.
#[inline(always)]
pub fn round(value: f64) -> f64 {
    (value + ROUNDER) - ROUNDER
}

/// Of a positive normal number.
#[inline(always)]
pub fn log2(value: f64) -> f64 {
    let exponent = f64::from((value.to_bits() >> MANTISSA_BITS) as i32) - BIAS;
    let m = f64::from_bits((value.to_bits() & ((1 << MANTISSA_BITS) - 1)) | 1f64.to_bits());
    exponent + (m - 1.0) * (5.0 - m) * (1.0 / 3.0)
}

/// The inverse of [`log2`]. Powers beyond the normal numbers are held to them.
#[inline(always)]
pub fn exp2(power: f64) -> f64 {
    let power = power.clamp(1.0 - BIAS, BIAS + 1.0);
    let exponent = round(power - 0.5).clamp(1.0 - BIAS, BIAS);
    let m = 3.0 - (4.0 - 3.0 * (power - exponent)).sqrt();
    m * f64::from_bits((exponent + BIAS + ROUNDER).to_bits() << MANTISSA_BITS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_near_the_logarithm_steep_enough_and_invertible() {
        for i in -1022 * 16..1023 * 16 {
            let value = (f64::from(i) / 16.0).exp2();
            assert!((log2(value) - value.log2()).abs() < 0.01, "{value:e}");
            assert!((exp2(log2(value)) / value - 1.0).abs() < 1e-12, "{value:e}");
            assert!(log2(value * 1.01) - log2(value) >= LEAST_SLOPE * 1.01f64.ln(), "{value:e}");
        }
    }
}
