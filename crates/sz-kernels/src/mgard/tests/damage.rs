use super::{Field, hills, random_layout};
use crate::dice::Dice;
use crate::mgard::{Goal, Mgard};
use crate::rms::Limit;
use crate::simd::Isa;

/// Small fields with a hole, each with its body.
fn bodies() -> impl Iterator<Item = (Field<f32>, Vec<u8>)> {
    let mut dice = Dice(7);
    let goals = [Goal::Pointwise(0.02), Goal::Rms(Limit { rms: 0.01, steps: None })];
    goals.into_iter().cycle().take(6).map(move |goal| {
        let mut field = Field::new(random_layout(&mut dice), hills);
        field.values[1] = f32::NAN;
        let body = field.code(&mut Mgard::default(), goal).unwrap().body;
        (field, body)
    })
}

#[test]
fn a_body_that_is_cut_short_is_refused() {
    let mut codec = Mgard::default();
    for (field, body) in bodies() {
        for length in 0..body.len() {
            assert!(field.decode(&mut codec, Isa::default(), &body[..length]).is_err());
        }
    }
}

#[test]
fn most_changed_bytes_are_noticed_and_none_panics() {
    let (mut dice, mut codec) = (Dice(8), Mgard::default());
    let (mut tried, mut refused) = (0, 0);
    for (field, body) in bodies() {
        for at in 0..body.len() {
            let mut changed = body.clone();
            changed[at] ^= 1 + dice.below(255) as u8;
            tried += 1;
            refused += usize::from(field.decode(&mut codec, Isa::default(), &changed).is_err());
        }
    }
    assert!(refused * 4 > tried * 3, "{refused} of {tried}");
}
