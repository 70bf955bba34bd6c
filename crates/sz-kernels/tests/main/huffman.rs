//! The Huffman coder restores every stream, comes close to the entropy, and refuses bad bytes.

use crate::support::cases;
use amric_core::wire::Reader;
use amric_kernels::entropy::huffman::{Code, Symbol, decode, encode};
use proptest::collection::vec;
use proptest::prelude::*;

/// Returns the size of the stream.
fn round_trip<S: Symbol + PartialEq>(symbols: &[S]) -> usize {
    let mut bytes = Vec::new();
    encode(symbols, &mut bytes);
    let mut input = Reader::new(&bytes);
    let mut restored = vec![S::from_index(1); symbols.len()];
    decode(&mut input, &mut restored).unwrap();
    input.finish().unwrap();
    assert!(restored == symbols);
    bytes.len()
}

proptest! {
    #![proptest_config(cases(48))]

    #[test]
    fn any_symbols_come_back(draws in vec((any::<u16>(), 0..16u32), 0..9000), narrow in 0..16u32) {
        let wide: Vec<u16> = draws.iter().map(|(v, shift)| v >> shift >> narrow).collect();
        round_trip(&wide);
        round_trip(&wide.repeat(5));
        round_trip(&wide.iter().map(|&v| v as u8).collect::<Vec<_>>());
    }

    #[test]
    fn any_counts_give_a_complete_short_code(draws in vec((1..=u32::MAX, 0..32u32), 2..=256)) {
        let counts: Vec<u32> = draws.iter().map(|(v, shift)| (v >> shift).max(1)).collect();
        let code = Code::from_counts(&counts);
        prop_assert!(code.longest() <= u8::MAX_LENGTH);
        prop_assert_eq!(code.words().iter().map(|w| 1u32 << (16 - w.length)).sum::<u32>(), 1 << 16);
    }
}

#[test]
fn every_length_around_a_piece_comes_back() {
    let symbols: Vec<u8> = (1..6000u32).map(|i| i.trailing_zeros() as u8).collect();
    for length in (0..20).chain(1020..1030).chain(4090..4102) {
        round_trip(&symbols[..length]);
    }
}

#[test]
fn the_whole_alphabet_and_one_symbol_come_back() {
    let mut symbols: Vec<u16> = (0..=u16::MAX).collect();
    symbols.extend([7; 100_000]);
    round_trip(&symbols);
    assert!(round_trip(&[40_000u16; 100_000]) <= 5);
}

#[test]
fn halving_frequencies_cost_two_bits() {
    let symbols: Vec<u8> = (1..1u32 << 16).map(|i| i.trailing_zeros() as u8).collect();
    let ideal = symbols.len() / 4;
    assert!((ideal..ideal + ideal / 50).contains(&round_trip(&symbols)));
}

#[test]
fn a_cut_stream_is_refused() {
    let symbols: Vec<u8> = (0..3000u32).map(|i| (i * i % 23) as u8).collect();
    let mut bytes = Vec::new();
    encode(&symbols, &mut bytes);
    for length in 0..bytes.len() {
        assert!(decode(&mut Reader::new(&bytes[..length]), &mut [0u8; 3000]).is_err());
    }
}
