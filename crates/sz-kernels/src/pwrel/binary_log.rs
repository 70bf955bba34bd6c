//! A base-2 logarithm and its inverse from the four basic operations, which give the same bits on
//! every platform. The platform's own functions do not.

use crate::simd::{ROUNDER, hold};
use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E, SQRT_2};

const MANTISSA_BITS: u32 = f64::MANTISSA_DIGITS - 1;
const EXPONENT_BIAS: f64 = 1023.0;

/// The logarithm of a positive normal number, to within 2^-42.
#[inline(always)]
pub fn log2(value: f64) -> f64 {
    // value = m * 2^e, with m between the roots of 1/2 and 2.
    let exponent =
        (value.to_bits() as i64).wrapping_sub(FRAC_1_SQRT_2.to_bits() as i64) >> MANTISSA_BITS;
    let m = f64::from_bits(value.to_bits().wrapping_sub((exponent << MANTISSA_BITS) as u64));
    // ln m = 2 (s + s^3/3 + s^5/5 + ...), with s = (m - 1) / (m + 1).
    let s = (m - 1.0) / (m + 1.0);
    let mut series = 0.0;
    for k in [17.0, 15.0, 13.0, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0] {
        series = series * (s * s) + 1.0 / k;
    }
    f64::from(exponent as i32) + s * series * (2.0 * LOG2_E)
}

/// Two to the power of a number from -1022 to 1024, to within one part in 2^46.
#[inline(always)]
pub fn exp2(power: f64) -> f64 {
    // 2^power = e^t * sqrt(2) * 2^k, with t = (power - k - 1/2) ln 2 near zero.
    let k = hold(((power - 0.5) + ROUNDER) - ROUNDER, 1.0 - EXPONENT_BIAS, EXPONENT_BIAS);
    let t = ((power - k) - 0.5) * LN_2;
    let mut series = 1.0;
    for n in [11.0, 10.0, 9.0, 8.0, 7.0, 6.0, 5.0, 4.0, 3.0, 2.0, 1.0] {
        series = series * (t * (1.0 / n)) + 1.0;
    }
    series * SQRT_2 * f64::from_bits((k + EXPONENT_BIAS + ROUNDER).to_bits() << MANTISSA_BITS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_are_as_accurate_as_stated_over_all_normal_numbers() {
        for i in -1022 * 64..1024 * 64 {
            for power in [f64::from(i) / 64.0, (f64::from(i) + 0.999) / 64.0] {
                let value = power.exp2();
                assert!((log2(value) - value.log2()).abs() <= 2f64.powi(-42), "{value:e}");
                assert!((exp2(power) / value - 1.0).abs() <= 2f64.powi(-46), "{power}");
            }
        }
    }
}
