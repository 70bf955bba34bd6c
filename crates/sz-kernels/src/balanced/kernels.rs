//! The work of one pass on one group, a row at a time. Both directions run the same code, so the
//! encoder always knows what the decoder will see.

use super::ans::{Channel, Rows};
use super::context::{Model, Weights, choose};
use super::recipe::Rule;
use super::simd::{Floats, LaneSet, Row, mask, round, total};
use super::spline::Lines;
use super::traces::{Around, Trace};
use fearless_simd::prelude::*;

/// The share of a target's energy that comes from each of two neighbours.
const INHERITED: f32 = 0.1875;
/// Keeps energies from dying away into subnormal numbers, which are slow.
const LEAST_ENERGY: f32 = 1.0 / 65536.0;

/// What is known of a target before its pass's codes are.
#[derive(Clone, Copy, Default)]
pub struct Draft {
    /// The interpolated value, not yet rounded; missing where the target is.
    pub spline: Row,
    /// The known cells' part of the guess at its code's size. Coding replaces it with that size.
    pub hint: Row,
}

/// Gives the targets of a group with no residuals their interpolated values.
#[inline(always)]
pub fn interpolate<S: Simd>(simd: S, lines: Lines<'_>, rule: Rule, targets: &mut [Row]) {
    for (target, out) in targets.iter_mut().enumerate() {
        let terms = lines.terms(simd, target);
        out.set(terms.present.select(rule.settle(rule.spline(&terms)), Row::MISSING.get(simd)));
    }
}

/// Fills `drafts`. With `CHECK`, it returns the lanes in which one is too far from its original.
#[inline(always)]
pub fn draft<S: Simd, const CHECK: bool>(
    simd: S,
    (lines, rule, weights): (Lines<'_>, Rule, Weights),
    originals: &[Row],
    drafts: &mut [Draft],
) -> LaneSet {
    let mut missed = mask(simd, 0);
    for (target, (draft, original)) in drafts.iter_mut().zip(originals).enumerate() {
        let terms = lines.terms(simd, target);
        let spline = rule.spline(&terms);
        if CHECK {
            let error = original.get(simd) - rule.settle(spline);
            missed |= terms.present & error.abs().simd_gt(rule.limit);
        }
        draft.spline.set(terms.present.select(spline, Row::MISSING.get(simd)));
        draft.hint.set(weights.hint(&terms));
    }
    missed.to_bitmask() as LaneSet
}

/// Does the work of [`interpolate`] from drafts, and returns the summed error.
#[inline(always)]
pub fn accept<S: Simd>(simd: S, drafts: &[Draft], rule: Rule, targets: &mut [Row]) -> f32 {
    let mut excess = Floats::splat(simd, 0.0);
    for (draft, out) in drafts.iter().zip(targets) {
        let spline = draft.spline.get(simd);
        let (present, points) = (spline.simd_eq(spline), rule.settle(spline));
        excess = present.select(excess + (points - out.get(simd)), excess);
        out.set(present.select(points, spline));
    }
    total(excess)
}

/// One group that has residuals in one pass.
pub struct Job<'a> {
    pub lines: Lines<'a>,
    pub rule: Rule,
    pub weights: Weights,
    pub live: LaneSet,
    pub drafts: &'a mut [Draft],
    /// Their border is filled.
    pub traces: &'a mut [Trace],
}

/// Writes or reads the codes of the live lanes, and leaves the restored points in `targets`.
/// A writer gets back the summed error.
#[inline(always)]
pub fn code<S: Simd, C: Channel>(
    simd: S,
    job: &mut Job<'_>,
    targets: &mut [Row],
    channel: &mut C,
) -> f32 {
    let Job { lines: Lines { pass, .. }, rule, weights, .. } = *job;
    let (length, area) = (pass.shape[0], pass.shape[0] * pass.shape[1]);
    let (zero, live) = (Floats::splat(simd, 0.0), mask(simd, job.live));
    let mut excess = zero;
    let mut rows = channel.rows(targets.len());
    for plane in 0..pass.shape[2] {
        let drafts = &mut job.drafts[plane * area..][..area];
        let targets = &mut targets[plane * area..][..area];
        let around = Around::new(pass, job.traces, plane);
        let mut residual = zero;
        for i in 0..area {
            let spline = drafts[i].spline.get(simd);
            let present = spline.simd_eq(spline);
            let coded = present & live;
            let near = around.near(simd, i);
            let choice = choose(weights.guess(drafts[i].hint.get(simd), &near), coded);

            let [beside, behind, across] = near.residuals;
            let mut drift = beside * rule.taps[1] + behind * rule.taps[2] + across * rule.taps[3];
            drift += spline;
            if i & (length - 1) != 0 {
                drift += residual * rule.taps[0];
            }
            let predicted = rule.settle(coded.select(drift, spline));

            let codes = if C::WRITES {
                let codes =
                    coded.select(round((targets[i].get(simd) - predicted) * rule.per_step), zero);
                rows.codes(choice, codes.to_int());
                codes
            } else {
                rows.codes(choice, zero.to_int()).to_float()
            };
            let points = rule.hold(predicted + codes * rule.step);
            if C::WRITES {
                excess = present.select(excess + (points - targets[i].get(simd)), excess);
            }
            targets[i].set(present.select(points, spline));

            let size = codes.abs();
            residual = coded.select(points - spline, zero);
            let inherited = (near.energies[0] + near.energies[1]) * INHERITED + LEAST_ENERGY;
            around.leave(i, residual, inherited + size * (1.0 - 2.0 * INHERITED));
            drafts[i].hint.set(size);
        }
    }
    rows.close();
    total(excess)
}

/// Shows the model some of the targets that [`code`] has just coded.
#[inline(always)]
pub fn teach<S: Simd>(simd: S, job: &mut Job<'_>, model: &mut Model) {
    let (pass, live) = (job.lines.pass, mask(simd, job.live));
    let area = pass.shape[0] * pass.shape[1];
    let (mut target, spacing) = (model.skip, model.spacing());
    while target < pass.targets() {
        let terms = job.lines.terms(simd, target);
        let near = Around::new(pass, job.traces, target >> area.trailing_zeros())
            .near(simd, target & (area - 1));
        model.note(
            job.weights,
            (&terms, &near),
            job.drafts[target].hint.get(simd),
            terms.present & live,
        );
        target += spacing;
    }
    model.skip = target - pass.targets();
}
