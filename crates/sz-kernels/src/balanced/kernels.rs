//! The work of one pass on one group, a row at a time. Both directions run the same code, so the
//! encoder always knows what the decoder will see.

use super::ans::Channel;
use super::context::{Model, choose, guess};
use super::passes::TRACE_ROWS;
use super::recipe::Rule;
use super::simd::{Floats, LaneSet, Mask, Row, or_else, round};
use super::spline::Known;
use fearless_simd::prelude::*;

/// The model learns from one line in this many.
const LESSON_LINES: usize = 5;
/// The share of a target's energy that comes from its neighbours, not from its own code.
const INHERITED: f32 = 0.5;
/// Keeps energies from dying away into subnormal numbers, which are slow.
const LEAST_ENERGY: f32 = 1.0 / 65536.0;

/// One group in one pass.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub known: Known<'a>,
    pub rule: Rule,
    /// For each cell of a block, the lanes that have a value there.
    pub present: &'a [LaneSet],
}

impl Job<'_> {
    /// The lanes that have a value at a target.
    #[inline(always)]
    pub fn lanes_at(&self, target: usize) -> LaneSet {
        self.present[usize::from(self.known.pass.cells[target])]
    }
}

#[inline(always)]
pub fn mask<S: Simd>(simd: S, lanes: LaneSet) -> Mask<S> {
    Mask::from_bitmask(simd, lanes.into())
}

/// Fills `out` with the interpolated targets. Returns the lanes in which one of them is too far
/// from its row in `originals`, if those are given.
#[inline(always)]
pub fn interpolate<S: Simd>(
    simd: S,
    job: Job<'_>,
    originals: Option<&[Row]>,
    out: &mut [Row],
) -> LaneSet {
    let length = job.known.pass.shape[0];
    let mut missed = mask(simd, 0);
    for (number, out) in out.chunks_exact_mut(length).enumerate() {
        let mut line = job.known.line(simd, number);
        for (target, out) in (number * length..).zip(out) {
            let points = job.rule.settle(job.rule.spline(&line.advance()));
            let points = mask(simd, job.lanes_at(target)).select(points, Row::MISSING.get(simd));
            if let Some(originals) = originals {
                missed |= (originals[target].get(simd) - points).abs().simd_gt(job.rule.limit);
            }
            out.set(points);
        }
    }
    missed.to_bitmask() as LaneSet
}

/// Writes or reads the codes of the lanes of `live`, and leaves the restored points in `targets`.
/// The border of `traces` holds those of the blocks below.
#[inline(always)]
pub fn code<S: Simd, C: Channel>(
    simd: S,
    (job, live): (Job<'_>, LaneSet),
    targets: &mut [Row],
    traces: &mut [Row],
    model: &mut Model,
    channel: &mut C,
) {
    let (pass, rule) = (job.known.pass, job.rule);
    let [length, lines, _] = pass.shape;
    let weights = model.weights(rule.per_step);
    let (zero, missing) = (Floats::splat(simd, 0.0), Row::MISSING.get(simd));
    let mut energy = zero;
    for (number, targets) in targets.chunks_exact_mut(length).enumerate() {
        let (b, c) = (number & (lines - 1), number >> lines.trailing_zeros());
        let (earlier, own) = traces.split_at_mut(pass.traces_at(b + 1, c + 1));
        let own = &mut own.as_chunks_mut::<TRACE_ROWS>().0[..length];
        let [beside, behind, across] = [(b, c + 1), (b + 1, c), (b, c)]
            .map(|(b, c)| &earlier[pass.traces_at(b, c)..].as_chunks::<TRACE_ROWS>().0[..length]);
        let teaches = number % LESSON_LINES == (pass.targets() / length - 1) % LESSON_LINES;
        let mut line = job.known.line(simd, number);
        let (mut residual, mut size) = (zero, zero);
        for i in 0..length {
            let present = job.lanes_at(number * length + i);
            let coded = mask(simd, present & live);
            let terms = line.advance();
            let spline = rule.spline(&terms);

            let near = [beside[i][0].get(simd), behind[i][0].get(simd), across[i][0].get(simd)];
            let drift = near[0] * rule.taps[1] + near[1] * rule.taps[2] + near[2] * rule.taps[3];
            let predicted =
                rule.settle(coded.select(spline + drift + residual * rule.taps[0], spline));

            let around =
                or_else(beside[i][1].get(simd), energy) + or_else(behind[i][1].get(simd), energy);
            if i == 0 {
                (energy, size) = (around * 0.5, around * 0.5);
            }
            let clues = [
                Floats::splat(simd, 1.0),
                size,
                energy,
                around,
                near[0].abs() + near[1].abs(),
                terms.bend.abs(),
                terms.rise.abs(),
                terms.slope.abs(),
            ];
            let expected = guess(&weights, &clues);

            let mut codes = zero;
            if C::WRITES {
                codes =
                    coded.select(round((targets[i].get(simd) - predicted) * rule.per_step), zero);
                channel.codes(simd, choose(expected, coded), codes.to_int());
            } else {
                codes = channel.codes(simd, choose(expected, coded), codes.to_int()).to_float();
            }
            let points = rule.hold(predicted + codes * rule.step);

            size = codes.abs();
            if teaches {
                model.note(&clues, expected, size, coded);
            }
            residual = coded.select(points - spline, zero);
            let blend =
                (around + energy) * (INHERITED / 3.0) + LEAST_ENERGY + size * (1.0 - INHERITED);
            let present = mask(simd, present);
            energy = coded.select(blend, present.select(zero, energy));
            targets[i].set(present.select(points, missing));
            own[i][0].set(residual);
            own[i][1].set(present.select(energy, missing));
        }
    }
}
