//! The table of one context. Counts are stored as *grades*, two to an octave: that takes about four
//! bits a token, and the rounding costs under 0.01 bits a number.

use crate::entropy::bits::{BitReader, BitWriter};
use crate::entropy::token::{Counts, TOKENS};
use amric_core::wire::Malformed;

pub const PROBABILITY_BITS: u32 = 10;
/// What the frequencies of a table add up to.
pub const TOTAL: usize = 1 << PROBABILITY_BITS;
const HIGHEST_GRADE: i64 = 63;

/// A token's share of the slots.
#[derive(Clone, Copy, Default)]
pub struct Share {
    pub start: u16,
    pub frequency: u16,
}

/// Each token's grade: 0 if it never occurs, and else about 1 + 2 log2(count).
pub struct Grades([u8; TOKENS]);

impl Grades {
    pub fn of(counts: &Counts) -> Self {
        // A square has 1 + floor(2 log2(count)) bits, and a factor of root 2 makes that round.
        let grade = |count: u64| u64::BITS - (count * count * 181 / 128).leading_zeros();
        Self(counts.map(|count| grade(count.into()) as u8))
    }

    /// At least one token must occur.
    pub fn write(&self, out: &mut BitWriter) {
        let last = self.0.iter().rposition(|&grade| grade > 0).unwrap_or(0);
        out.golomb(last as u64, 3);
        let mut before = 0;
        for grade in self.0[..=last].iter().map(|&grade| i64::from(grade)) {
            out.signed(grade - before, 1);
            before = grade;
        }
    }

    pub fn read(input: &mut BitReader<'_>) -> Result<Self, Malformed> {
        const BAD: Malformed = Malformed("a table of frequencies is invalid");
        let (mut grades, mut grade) = ([0; TOKENS], 0);
        let last =
            usize::try_from(input.golomb(3)?).ok().filter(|&last| last < TOKENS).ok_or(BAD)?;
        for slot in &mut grades[..=last] {
            grade += input.signed(1)?;
            *slot = (0..=HIGHEST_GRADE).contains(&grade).then_some(grade as u8).ok_or(BAD)?;
        }
        if grade == 0 { Err(BAD) } else { Ok(Self(grades)) }
    }

    /// Each token that occurs has one slot, and its part of the others. What rounding leaves over
    /// goes to the first of the highest grade.
    pub fn shares(&self) -> [Share; TOKENS] {
        let weights = self.0.map(|grade| match grade {
            0 => 0,
            _ => [5u64, 7][usize::from(grade % 2)] << (grade / 2),
        });
        let spare = (TOTAL - weights.iter().filter(|&&weight| weight > 0).count()) as u64;
        let sum: u64 = weights.iter().sum();
        let mut frequencies =
            weights.map(|w| if w == 0 { 0 } else { 1 + (w * spare / sum) as u16 });
        let likeliest = (0..TOKENS).rev().max_by_key(|&token| weights[token]).unwrap_or(0);
        frequencies[likeliest] += TOTAL as u16 - frequencies.iter().sum::<u16>();
        let mut end = 0;
        frequencies.map(|frequency| {
            end += frequency;
            Share { start: end - frequency, frequency }
        })
    }
}
