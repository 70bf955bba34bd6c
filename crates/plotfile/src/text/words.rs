//! Numbers and boxes as AMReX's streams print them.

use amric_core::{IndexBox, Point};
use std::str::FromStr;

/// The numbers in `text`, whatever spaces, commas and brackets lie between them.
pub fn numbers<T: FromStr>(text: &str) -> Option<Vec<T>> {
    // Room for a box, the commonest line.
    let (mut found, mut start) = (Vec::with_capacity(9), 0);
    for (at, byte) in text.bytes().chain([b' ']).enumerate() {
        if matches!(byte, b' ' | b'\t' | b'\r' | b',' | b'(' | b')') {
            if at > start {
                found.push(text[start..at].parse().ok()?);
            }
            start = at + 1;
        }
    }
    Some(found)
}

/// The first `dims` of `values`, and `fill` for the other axes.
pub fn per_axis<T: Copy>(values: &[T], dims: usize, fill: T) -> Option<[T; 3]> {
    let values = values.get(..dims)?;
    Some(std::array::from_fn(|a| values.get(a).copied().unwrap_or(fill)))
}

/// A box with its index type, such as `((0,0) (15,15) (0,1))`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BoxText {
    pub region: IndexBox,
    pub nodal: [bool; 3],
    pub dims: usize,
}

impl BoxText {
    pub fn from_numbers(numbers: &[i32], dims: usize) -> Option<Self> {
        let part = |n: usize| Some(per_axis(numbers.get(n * dims..)?, dims, 0)?.map(i64::from));
        let (region, nodal) = (IndexBox::new(part(0)?, part(1)?), part(2)?.map(|t| t != 0));
        (numbers.len() == 3 * dims).then_some(Self { region, nodal, dims })
    }

    pub fn put(&self, text: &mut String) {
        let parts = [self.region.lo, self.region.hi, self.nodal.map(i64::from)];
        for (before, point) in ['(', ' ', ' '].into_iter().zip(parts) {
            text.push(before);
            put_tuple(text, point, self.dims);
        }
        text.push(')');
    }
}

/// Appends a whole number. There are dozens for each box, and `format!` is several times slower.
pub fn put_integer(text: &mut String, number: impl itoa::Integer) {
    text.push_str(itoa::Buffer::new().format(number));
}

/// Appends the first axes of a point, such as `(1,2)`.
pub fn put_tuple(text: &mut String, point: Point, dims: usize) {
    for (before, index) in ['(', ',', ','].into_iter().zip(point).take(dims) {
        text.push(before);
        put_integer(text, index);
    }
    text.push(')');
}

/// Appends C's `%.{decimals}e`. There are two for each box and field, and for most of them integer
/// arithmetic is many times faster than `format!`.
pub fn put_scientific(text: &mut String, value: f64, decimals: usize) {
    let Some((digits, exponent)) = rounded_digits(value.abs(), decimals) else {
        return text.push_str(&scientific(value, decimals));
    };
    let mut buffer = itoa::Buffer::new();
    let (whole, fraction) = buffer.format(digits).split_at(1);
    text.extend([if value < 0.0 { "-" } else { "" }, whole, ".", fraction]);
    text.extend([
        if exponent < 0 { "e-" } else { "e+" },
        if exponent.abs() < 10 { "0" } else { "" },
    ]);
    put_integer(text, exponent.abs());
}

/// The first `decimals + 1` digits of `size`, rounded to even, and its decimal exponent. It gives
/// nothing if they cannot be found exactly in 128 bits.
fn rounded_digits(size: f64, decimals: usize) -> Option<(u64, i32)> {
    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    if !size.is_normal() || decimals == 0 {
        return None;
    }
    // The size is `whole` times 2 to the power `twos`. A wrong exponent is caught at the end.
    let whole = size.to_bits() & ((1 << FRACTION_BITS) - 1) | 1 << FRACTION_BITS;
    let twos = (size.to_bits() >> FRACTION_BITS) as i32 - (f64::MAX_EXP - 1) - FRACTION_BITS as i32;
    let exponent = size.log10().floor() as i32;
    let tens = decimals as i32 - exponent;
    let scaled = u128::from(whole).checked_mul(5u128.checked_pow(tens.try_into().ok()?)?)?;
    let power = 1u128.checked_shl((twos + tens).unsigned_abs())?;
    let (under, up) = if twos + tens >= 0 {
        (scaled.checked_mul(power)?, false)
    } else {
        let under = scaled >> power.trailing_zeros();
        (under, (scaled & (power - 1)) + under % 2 > power / 2)
    };
    let least = 10u128.checked_pow(decimals as u32)?;
    let digits = u64::try_from(under + u128::from(up)).ok()?;
    (under >= least && u128::from(digits / 10) < least).then_some((digits, exponent))
}

/// C's `%.{decimals}e`.
fn scientific(value: f64, decimals: usize) -> String {
    let text = format!("{value:.decimals$e}");
    let Some((digits, exponent)) = text.split_once('e') else { return text.to_lowercase() };
    let (sign, size) = exponent.strip_prefix('-').map_or(('+', exponent), |size| ('-', size));
    format!("{digits}e{sign}{size:0>2}")
}

/// C's `%.{significant}g`, for 2 to 17 digits.
pub fn general(value: f64, significant: usize) -> String {
    let text = scientific(value, significant - 1);
    let Some((digits, exponent)) = text.split_once('e') else { return text };
    let trim = |digits: &str| digits.trim_end_matches('0').trim_end_matches('.').to_owned();
    match exponent.parse().map(|exponent: i32| significant as i32 - 1 - exponent) {
        Ok(0) => format!("{value:.0}"),
        Ok(decimals) if (1..significant as i32 + 4).contains(&decimals) => {
            trim(&format!("{value:.0$}", decimals as usize))
        }
        _ => format!("{}e{exponent}", trim(digits)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_short_way_prints_the_same_digits() {
        let mut bits = 1u64;
        let random = (0..20_000).map(|n| {
            bits = bits.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            // Few significant bits make ties.
            (bits as i64 >> (n % 60)) as f64 * 2f64.powi(n % 157 - 120)
        });
        let powers = (-30..30).map(|n| 10f64.powi(n)).flat_map(|x| [x.next_down(), x, x.next_up()]);
        let mut short = 0;
        for value in random.chain(powers).chain([0.0, -0.0, 5e-324, f64::MAX, f64::NAN]) {
            short += usize::from(rounded_digits(value.abs(), 17).is_some());
            for decimals in [0, 1, 16, 17, 18, 19, 40] {
                let mut text = String::new();
                put_scientific(&mut text, value, decimals);
                assert_eq!(text, scientific(value, decimals));
            }
        }
        assert!(short > 10_000, "{short}");
    }

    #[test]
    fn numbers_are_printed_as_c_prints_them() {
        let cases = [
            (0.0, "0"),
            (100.0, "100"),
            (0.1, "0.10000000000000001"),
            (-1e-4, "-0.0001"),
            (1e-5, "1.0000000000000001e-05"),
            (1e16, "10000000000000000"),
            (1e17, "1e+17"),
            (f64::NAN, "nan"),
        ];
        for (value, text) in cases {
            assert_eq!(general(value, 17), text);
        }
        assert_eq!([0.1, 1e15, 1e-5].map(|value| general(value, 15)), ["0.1", "1e+15", "1e-05"]);
        assert_eq!(scientific(-5e-324, 3), "-4.941e-324");
        assert_eq!(scientific(f64::NEG_INFINITY, 17), "-inf");
    }
}
