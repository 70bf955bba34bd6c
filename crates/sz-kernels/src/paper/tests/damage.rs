//! Decoders face bytes that no encoder wrote.

use super::{Case, mixed};
use crate::contract::Coder;
use crate::paper::{SzInterp, SzLr};
use amric_core::IndexBox;
use amric_core::wire::Malformed;

fn sample() -> Case<f32> {
    let boxes = [[8, 8, 8], [9, 5, 1]].map(|shape| IndexBox::with_shape([-4, 0, 0], shape));
    Case::new(
        boxes.to_vec(),
        2e-2,
        |n, cell| if n == 70 { f32::NAN } else { mixed(n, cell) as f32 },
    )
}

fn survives_damage(codec: &mut impl Coder<Goal = f64>) {
    let case = sample();
    let bytes = case.encode(codec, 4).unwrap();
    let mut refused = 0;
    for at in 0..bytes.len() {
        assert!(case.decode(codec, &bytes[..at]).is_err(), "cut at {at}");
        for change in [0x01, 0x10, 0x80, 0xff] {
            let mut damaged = bytes.clone();
            damaged[at] ^= change;
            refused += usize::from(case.decode(codec, &damaged).is_err());
        }
    }
    assert!(refused > 0);
    assert!(case.decode(codec, &bytes).is_ok(), "a failure leaves the codec usable");
}

#[test]
fn damage_never_panics_and_truncation_is_an_error() {
    survives_damage(&mut SzLr::default());
    survives_damage(&mut SzInterp::default());
}

#[test]
fn a_unit_out_of_range_is_refused() {
    let case = sample();
    let mut bytes = case.encode(&mut SzLr::default(), 4).unwrap();
    for unit in [0, 3, 65] {
        bytes[0] = unit;
        let refusal = Malformed("the side of a unit block is out of range");
        assert_eq!(case.decode(&mut SzLr::default(), &bytes), Err(refusal));
    }
}
