//! The work of one pass on one group, a row at a time. Both directions run the same code, so the
//! encoder always knows what the decoder will see.

use super::ans::{Channel, Rows};
use super::context::{Model, Weights, choose};
use super::recipe::{Rule, TAPS};
use super::simd::{Floats, LaneSet, Mask, Row, Simd, round, total};
use super::spline::Lines;
use super::traces::{Around, Trace};
use crate::vector::prefetch_far;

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
    lines.each(
        simd,
        targets,
        #[inline(always)]
        |_, terms, out| {
            prefetch_far(out, lines.lead - lines.pass.targets());
            out.set(terms.where_present(rule.settle(rule.spline(terms)), f32::NAN));
        },
    );
}

/// Fills `drafts`. With `CHECK`, it returns the lanes in which one is too far from its original.
#[inline(always)]
pub fn draft<S: Simd, const CHECK: bool>(
    simd: S,
    (lines, rule, weights): (Lines<'_>, Rule, Weights),
    originals: &[Row],
    drafts: &mut [Draft],
) -> LaneSet {
    let mut missed = Mask::of(simd, 0);
    lines.each(
        simd,
        drafts,
        #[inline(always)]
        |target, terms, draft| {
            prefetch_far(&originals[target], lines.lead - lines.pass.targets());
            let spline = rule.spline(terms);
            if CHECK {
                let error = originals[target].get(simd) - rule.settle(spline);
                missed = missed | terms.present_among(error.abs().above(rule.limit));
            }
            draft.spline.set(terms.where_present(spline, f32::NAN));
            draft.hint.set(weights.hint(terms));
        },
    );
    missed.lanes()
}

/// Does the work of [`interpolate`] from drafts, and returns the summed error.
#[inline(always)]
pub fn accept<S: Simd>(simd: S, drafts: &[Draft], rule: Rule, targets: &mut [Row]) -> f32 {
    let mut excess = Floats::splat(simd, 0.0);
    for (draft, out) in drafts.iter().zip(targets) {
        let spline = draft.spline.get(simd);
        let (present, points) = (spline.is_number(), rule.settle(spline));
        excess += present.select(points - out.get(simd), 0.0);
        out.set(points);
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
    let Job { lines: Lines { pass, lead, .. }, rule, weights, .. } = *job;
    let (length, area) = (pass.shape[0], pass.shape[0] * pass.shape[1]);
    let (zero, live) = (Floats::splat(simd, 0.0), Mask::of(simd, job.live));
    // The other lanes keep to the spline. One that is missing stays NaN through all that follows.
    let mut taps = [zero; TAPS];
    for (tap, weight) in taps.iter_mut().zip(rule.taps) {
        *tap = live.select(Floats::splat(simd, weight), zero);
    }
    let mut excess = zero;
    let mut rows = channel.rows(targets.len());
    for plane in 0..pass.shape[2] {
        let drafts = &mut job.drafts[plane * area..][..area];
        let targets = &mut targets[plane * area..][..area];
        let around = Around::new(pass, job.traces, plane);
        let mut residual = zero;
        for i in 0..area {
            prefetch_far(&targets[i], lead);
            let spline = drafts[i].spline.get(simd);
            let present = spline.is_number();
            let coded = present & live;
            let near = around.near(simd, i);
            let choice = choose(weights.guess(drafts[i].hint.get(simd), &near), coded);

            let [beside, behind, across] = near.residuals;
            let mut drift = beside * taps[1] + behind * taps[2] + across * taps[3];
            drift += spline;
            if i & (length - 1) != 0 {
                drift += residual * rule.taps[0];
            }
            let predicted = rule.settle(drift);

            let codes = if C::WRITES {
                let codes =
                    coded.select(round((targets[i].get(simd) - predicted) * rule.per_step), zero);
                rows.codes(choice, codes.truncate());
                codes
            } else {
                rows.codes(choice, zero.truncate()).float()
            };
            let points = rule.hold(predicted + codes * rule.step);
            if C::WRITES {
                excess += present.select(points - targets[i].get(simd), zero);
            }
            targets[i].set(points);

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
    let (pass, live) = (job.lines.pass, Mask::of(simd, job.live));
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
            terms.present_among(live),
        );
        target += spacing;
    }
    model.skip = target - pass.targets();
}
