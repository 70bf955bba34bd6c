//! Every instruction set moves lanes as the plain forms do.

use super::isa::Isa;
use super::row::{Groups, LANES, Move, NO_SLOT, Row, Square};
use super::{plain, shuffle};
use crate::dice::Dice;
use crate::dispatch;
use std::array::from_fn;

fn numbered_rows(count: usize) -> Vec<Row> {
    (0..count).map(|row| Row(from_fn(|lane| (row * LANES + lane) as f32))).collect()
}

fn numbers(rows: &[Row]) -> &[f32] {
    bytemuck::cast_slice(rows)
}

#[test]
fn every_set_of_lanes_is_packed_and_spread_as_in_the_plain_form() {
    let values: [i32; LANES] = from_fn(|lane| 0x7fff_8001 - 0x1_0203 * lane as i32);
    for (isa, lanes) in
        Isa::available().into_iter().flat_map(|isa| (0..=u16::MAX).map(move |n| (isa, n)))
    {
        let (count, [mut words, mut expected]) = (lanes.count_ones() as usize, [[0; LANES]; 2]);
        dispatch!(isa, simd => shuffle::compress(simd, values, lanes, &mut words));
        plain::compress(values, lanes, &mut expected);
        assert_eq!(words[..count], expected[..count]);
        let spread = dispatch!(isa, simd => shuffle::expand(simd, &words, lanes));
        for lane in (0..LANES).filter(|lane| lanes >> lane & 1 == 1) {
            assert_eq!(spread[lane], values[lane] & 0xffff);
        }
    }
}

#[test]
fn rows_are_fetched_gathered_and_transposed_as_in_the_plain_form() {
    let (rows, table, mut dice) =
        (numbered_rows(40), from_fn::<_, 64, _>(|i| 3 * i as i32), Dice(1));
    let source = Groups { rows: &rows, stride: 10 };
    for isa in Isa::available().repeat(50) {
        let (slots, blank) = (16 * dice.below(5) as u32, [None, Some(-1.0)][dice.below(2)]);
        let from = from_fn(|_| {
            Some(dice.below(80) as u32).filter(|&slot| slot < slots).unwrap_or(NO_SLOT)
        });
        let moves = [(0, 3), (9, 0), (4, 17)].map(|(from, to)| Move { from, to });
        let (mut found, mut expected) = (numbered_rows(20), numbered_rows(20));
        dispatch!(isa, simd => shuffle::fetch(simd, &from, source, &moves, &mut found, blank));
        plain::fetch(&from, source, &moves, &mut expected, blank);
        assert_eq!(numbers(&found), numbers(&expected));

        let (taken, given) = (from_fn(|_| dice.below(40) as u16), from_fn(|i| (i * 7 % 20) as u16));
        let from = Square { rows: &rows[..], picks: &taken };
        let to = Square { rows: &mut found[..], picks: &given };
        dispatch!(isa, simd => shuffle::transpose(simd, from, to));
        plain::transpose(&rows, &taken, &mut expected, &given);
        assert_eq!(numbers(&found), numbers(&expected));

        let at = from_fn(|_| dice.of_any_size(30));
        assert_eq!(
            dispatch!(isa, simd => shuffle::gather(simd, &table, at)),
            plain::gather(&table, at)
        );
    }
}
