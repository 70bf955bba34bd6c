//! The parts of the codec on their own. The crate's integration tests cover whole chunks.

use super::ans::{Buffers, Channel, Choice, MAX_SHIFT, Rows, Source, Writer};
use super::grid::Grid;
use super::lattice::{Lattice, MAX_SPAN};
use super::side::{Lengths, Odds, Side, SideReader, SideWriter};
use super::simd::{self, Groups, Ints, LANES, NO_SLOT, Row, on_simd, plain};
use super::tables::{CONTEXTS, TOTAL, frequencies};
use crate::codec::Tolerance;
use crate::exact_runs::ExactRuns;
use crate::vector::Isa;
use amric_core::wire::Reader;
use amric_core::{IndexBox, Precision, Range};
use std::array::from_fn;

/// Numbers that look random, the same in every run.
struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 32) as usize % limit
    }

    /// A number of either sign and of any length up to `bits`.
    fn of_any_size(&mut self, bits: usize) -> i32 {
        let limit = 1 << self.below(bits + 1);
        self.below(limit + 1) as i32 * [1, -1][self.below(2)]
    }
}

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
        on_simd!(isa, simd => simd::compress(simd, values, lanes, &mut words));
        plain::compress(values, lanes, &mut expected);
        assert_eq!(words[..count], expected[..count]);
        let spread = on_simd!(isa, simd => simd::expand(simd, &words, lanes));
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
        let from =
            from_fn(|_| Some(dice.below(80) as u32).filter(|&slot| slot < 64).unwrap_or(NO_SLOT));
        let moves = [(0, 3), (9, 0), (4, 17)];
        let (mut found, mut expected) = (numbered_rows(20), numbered_rows(20));
        on_simd!(isa, simd => simd::fetch(simd, &from, source, &moves, &mut found));
        plain::fetch(&from, source, &moves, &mut expected);
        assert_eq!(numbers(&found), numbers(&expected));

        let (taken, given) = (from_fn(|_| dice.below(40) as u16), from_fn(|i| (i * 7 % 20) as u16));
        on_simd!(isa, simd => simd::transpose(simd, (&rows, &taken), (&mut found, &given)));
        plain::transpose(&rows, &taken, &mut expected, &given);
        assert_eq!(numbers(&found), numbers(&expected));

        let at = from_fn(|_| dice.of_any_size(30));
        assert_eq!(
            on_simd!(isa, simd => simd::gather(simd, &table, at)),
            plain::gather(&table, at)
        );
    }
}

#[test]
fn the_side_stream_returns_what_was_written() {
    fn talk(side: &mut impl Side, count: usize, knows: bool) -> Vec<i64> {
        let (mut dice, mut odds, mut lengths) =
            (Dice(count as u64), Odds::default(), Lengths::default());
        let say = |_| {
            let (rare, number) =
                (knows & (dice.below(50) == 0), dice.of_any_size(30) * i32::from(knows));
            let heard = [
                side.bit(&mut odds, rare).into(),
                side.signed(&mut lengths, number, i32::MAX).into(),
            ];
            assert!(!knows || heard == [i64::from(rare), number.into()]);
            heard
        };
        (0..count).flat_map(say).collect()
    }
    for count in (0..200).chain([50_000]) {
        let mut writer = SideWriter::default();
        let written = talk(&mut writer, count, true);
        let bytes = writer.finish();
        let mut reader = SideReader::new(&bytes);
        assert_eq!(talk(&mut reader, count, false), written);
        assert!(reader.is_at_end());
    }
}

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
fn any_code_survives_any_context() {
    /// Contexts, shifts and codes.
    type Case = [[i32; LANES]; 3];
    fn pass(isa: Isa, channel: &mut impl Channel, cases: &[Case]) -> Vec<[i32; LANES]> {
        let mut rows = channel.rows(cases.len());
        let one = |&[context, shift, codes]: &Case| {
            on_simd!(isa, simd => {
                let shift = (shift != [0; LANES]).then_some(Ints::load(simd, &shift));
                let choice = Choice { context: Ints::load(simd, &context), shift };
                rows.codes(choice, Ints::load(simd, &codes)).to_array()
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
        let mut writer = Writer::new(&mut buffers);
        let written = pass(isa, &mut writer, &cases);
        writer.finish(isa, &mut bytes);
        let mut source = Source::new(&mut Reader::new(&bytes), &mut buffers).unwrap();
        assert!(pass(Isa::default(), &mut source, &blank) == written);
        assert_eq!(source.finish(), Ok(()));
    }
}

#[test]
fn the_largest_residuals_round_to_the_nearest_step() {
    for limit in 0..4096 {
        let step = 2 * limit + 1;
        let border = (MAX_SPAN + 1 - limit) / step * step + limit;
        for residual in
            (0..8).flat_map(|back| [border - back * step, border - (back + 1) * step + 1])
        {
            let code = (residual as f32 * (1.0 / step as f32)).round_ties_even() as i32;
            assert!((residual - code * step).abs() <= limit, "{residual} / {step}");
        }
    }
}

#[test]
fn a_point_moved_by_the_slack_keeps_the_bound() {
    let mut dice = Dice(3);
    let mut served = 0;
    for (min, max) in [(0.0, 1.0), (-3e30, 5e29), (1000.0, 1000.5), (-2e-38, -1e-44)] {
        let range = Range { min: f64::from(min as f32), max: f64::from(max as f32) };
        for bound in (0..60).map(|i| range.span() * 0.7f64.powi(i - 5)) {
            let Some(lattice) = Lattice::new(Tolerance { bound, range }, Precision::F32) else {
                continue;
            };
            served += 1;
            for _ in 0..500 {
                let value = f64::from(
                    (range.min + range.span() * dice.below(1 << 24) as f64 / 16_777_216.0) as f32,
                );
                for shift in [-lattice.slack, lattice.slack] {
                    let restored = lattice.value(lattice.point(value) + shift as f32) as f32;
                    assert!((f64::from(restored) - value).abs() <= bound, "{value} within {bound}");
                }
            }
        }
    }
    assert!(served > 150, "{served}");
}

#[test]
fn boxes_are_joined_unless_they_overlap_or_lie_too_far_apart() {
    let links = |second: [i64; 3]| {
        let mut grid = Grid::default();
        assert!(grid.plan(&[[0; 3], second].map(|lo| IndexBox::with_shape(lo, [8; 3]))));
        assert_eq!(grid.blocks, 2);
        grid.below.iter().flatten().flatten().filter(|&&slot| slot != NO_SLOT).count()
    };
    assert_eq!([[8, 0, 0], [0, -8, 0], [0, 0, 8]].map(links), [1; 3]);
    assert_eq!([[8, 8, 0], [7, 0, 0], [0, 0, 0], [1 << 30, 1 << 30, -1 << 30]].map(links), [0; 4]);
}

#[test]
fn cells_removed_for_one_chunk_are_there_for_the_next() {
    let (boxes, mut grid) = ([IndexBox::with_shape([0; 3], [32, 16, 16])], Grid::default());
    let mut exact = ExactRuns::default();
    exact.push(5, f64::NAN);
    assert!(grid.plan(&boxes));
    grid.remove(&exact);
    assert_eq!((grid.whole[0], grid.present[5]), (false, u16::MAX - 1));
    assert!(grid.plan(&boxes));
    assert_eq!((grid.whole[0], grid.present[5]), (true, u16::MAX));
}

#[test]
fn scattered_cells_are_refused_before_their_blocks_are_allocated() {
    let cells: Vec<_> = (0..5000).map(|i| IndexBox::with_shape([9 * i; 3], [1; 3])).collect();
    let mut grid = Grid::default();
    assert!(!grid.plan(&cells));
    assert_eq!(grid.present.capacity(), 0);
}
