//! Streams that every release must decode to the same values. None may be replaced.

use super::{Case, noise};
use crate::contract::Coder;
use crate::paper::{SzInterp, SzLr};
use amric_core::IndexBox;

/// Ragged boxes that are quiet, smooth and noisy in turn, with a NaN and a spike. Plain arithmetic
/// makes the values the same on every platform.
fn sample() -> Case<f64> {
    let boxes =
        vec![IndexBox::new([-8, 0, 0], [17, 15, 8]), IndexBox::new([0, 16, 0], [20, 18, 0])];
    Case::new(boxes, 1e-2, |n, [x, y, z]| match n {
        100 => f64::NAN,
        900 => 1e4,
        _ if x < 0.0 => 1.0,
        _ if x < 8.0 => 1.0 + 1e-3 * x * y * y + 0.02 * z * z,
        _ => 0.1 * (x + y - z) + 0.02 * noise(n),
    })
}

fn check(codec: &mut impl Coder<Goal = f64>, stream: &[u8], values_crc: u32) {
    let case = sample();
    let restored = case.decode(codec, stream).unwrap();
    case.judge(&restored);
    assert_eq!(crc32fast::hash(bytemuck::cast_slice(&restored)), values_crc);
}

#[test]
fn version_1_still_decodes() {
    check(&mut SzLr::default(), include_bytes!("sz-lr.bin"), 0x00b3_db24);
    check(&mut SzInterp::default(), include_bytes!("sz-interp.bin"), 0x73e9_5e81);
}
