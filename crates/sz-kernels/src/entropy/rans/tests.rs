//! The tables are sound, and every code comes back.

use super::channel::{Buffers, Channel, Rows};
use super::distribution::Distribution;
use super::reader::RansReader;
use super::small::SmallTokens;
use super::state::MAX_SHIFT;
use super::tables::{CONTEXTS, FIELD, FIELD_BITS, REACH, TABLES, TOKEN_BITS, TOTAL, frequencies};
use super::writer::RansWriter;
use crate::dice::Dice;
use crate::simd::{Ints, Isa, LANES, dispatch};
use amric_core::wire::Reader;
use std::array::from_fn;

#[test]
fn each_context_expects_larger_tokens_than_the_one_before() {
    let mean = |context| {
        let tokens = frequencies(context);
        assert!(tokens.iter().all(|&(_, frequency)| frequency > 0));
        assert_eq!(tokens.iter().map(|(_, frequency)| frequency).sum::<i32>(), TOTAL);
        tokens.iter().map(|(token, frequency)| token.abs() * frequency).sum::<i32>()
    };
    assert!((0..CONTEXTS).map(mean).is_sorted());
}

#[test]
fn small_tokens_have_the_entries_of_the_tables() {
    for (at, &entry) in TABLES.by_slot.iter().enumerate() {
        let (context, slot) = (at as i32 / TOTAL, at as i32 % TOTAL);
        let token = Some(entry >> (2 * FIELD_BITS)).filter(|token| token.abs() <= 1);
        let (read, written) = dispatch!(Isa::default(), simd => {
            let small = SmallTokens::of(&TABLES, Ints::splat(simd, context));
            let read = small.by_slot(Ints::splat(simd, slot)).map(|all| all.map(|field| field.to_array()[0]));
            (read, small.by_token(Ints::splat(simd, token.unwrap_or(0))).to_array()[0])
        });
        assert_eq!(read, token.map(|token| [entry & FIELD, entry >> FIELD_BITS & FIELD, token]));
        let place = (context << TOKEN_BITS) + token.unwrap_or(0) + REACH;
        assert_eq!(written, TABLES.by_token[place as usize] & ((1 << (2 * FIELD_BITS)) - 1));
    }
}

#[test]
fn any_code_survives_any_context() {
    /// Contexts, shifts and codes.
    type Case = [[i32; LANES]; 3];
    fn pass(isa: Isa, channel: &mut impl Channel, cases: &[Case]) -> Vec<[i32; LANES]> {
        let mut rows = channel.rows(cases.len());
        let one = |&[context, shift, codes]: &Case| {
            dispatch!(isa, simd => {
                let shift = (shift != [0; LANES]).then_some(Ints::load(simd, &shift));
                let distribution = Distribution { context: Ints::load(simd, &context), shift };
                rows.codes(distribution, Ints::load(simd, &codes)).to_array()
            })
        };
        let codes = cases.iter().map(one).collect();
        rows.close();
        codes
    }
    let mut dice = Dice(2);
    let case = |row: usize| {
        let context: [i32; LANES] = from_fn(|_| dice.below(CONTEXTS) as i32);
        let shift = context.map(|c| {
            dice.below(MAX_SHIFT as usize + 1) as i32 * i32::from(c > 0 && row.is_multiple_of(3))
        });
        [context, shift, context.map(|c| dice.of_any_size([3, 21][row % 2]) * c.signum())]
    };
    let cases: Vec<Case> = (0..5001).map(case).collect();
    let blank: Vec<Case> =
        cases.iter().map(|&[context, shift, _]| [context, shift, [0; LANES]]).collect();
    for isa in Isa::available() {
        let (mut buffers, mut bytes) = (Buffers::default(), Vec::new());
        let mut writer = RansWriter::new(&mut buffers);
        let written = pass(isa, &mut writer, &cases);
        writer.finish(isa, &mut bytes);
        let mut reader = RansReader::new(&mut Reader::new(&bytes), &mut buffers).unwrap();
        assert!(pass(Isa::default(), &mut reader, &blank) == written);
        assert_eq!(reader.finish(), Ok(()));
    }
}
