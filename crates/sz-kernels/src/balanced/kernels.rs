//! The work of one pass on one group, a row at a time. Both directions run the same code, so the
//! encoder always knows what the decoder will see.

use super::context::{Observation, SizeModel, Weights};
use super::parameters::{Rule, TAPS};
use super::spline::{Interpolant, Lines};
use super::traces::{Around, Trace};
use crate::entropy::rans::{Channel, Distribution, Rows};
use crate::simd::{Floats, InstructionSet, LaneSet, Mask, Row, prefetch_far};

/// The share of a target's energy that comes from each of two neighbours.
const INHERITED: f32 = 0.1875;
/// Keeps energies from dying away into subnormal numbers, which are slow.
const LEAST_ENERGY: f32 = 1.0 / 65536.0;

/// How one group is predicted in one pass.
#[derive(Clone, Copy)]
pub struct Prediction<'a> {
    pub lines: Lines<'a>,
    pub rule: Rule,
    pub weights: Weights,
}

/// Gives the targets of a group with no residuals their interpolated values.
#[inline(always)]
pub fn interpolate<S: InstructionSet>(simd: S, lines: Lines<'_>, rule: Rule, targets: &mut [Row]) {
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

/// Fills `interpolants`. With `CHECK`, it returns the lanes in which one is too far from its original.
#[inline(always)]
pub fn prepare<S: InstructionSet, const CHECK: bool>(
    simd: S,
    Prediction { lines, rule, weights }: Prediction<'_>,
    originals: &[Row],
    interpolants: &mut [Interpolant],
) -> LaneSet {
    let mut worst = Floats::splat(simd, 0.0);
    lines.each(
        simd,
        interpolants,
        #[inline(always)]
        |target, terms, interpolant| {
            prefetch_far(&originals[target], lines.lead - lines.pass.targets());
            let spline = rule.spline(terms);
            if CHECK {
                let error = originals[target].get(simd) - rule.settle(spline);
                worst = worst.max(terms.where_present(error.abs(), 0.0));
            }
            interpolant.spline.set(terms.where_present(spline, f32::NAN));
            interpolant.prior.set(weights.prior(terms));
        },
    );
    worst.above(rule.dead_zone).lanes()
}

/// Does the work of [`interpolate`] from interpolants, and returns the summed error.
#[inline(always)]
pub fn accept<S: InstructionSet>(
    simd: S,
    interpolants: &[Interpolant],
    rule: Rule,
    targets: &mut [Row],
) -> f32 {
    let mut excess = Floats::splat(simd, 0.0);
    for (interpolant, out) in interpolants.iter().zip(targets) {
        let spline = interpolant.spline.get(simd);
        let (present, points) = (spline.is_number(), rule.settle(spline));
        excess += present.select(points - out.get(simd), 0.0);
        out.set(points);
    }
    excess.total()
}

/// One group that has residuals in one pass.
pub struct LiveGroup<'a> {
    pub prediction: Prediction<'a>,
    pub live: LaneSet,
    pub interpolants: &'a mut [Interpolant],
    /// Their border is filled.
    pub traces: &'a mut [Trace],
}

/// Writes or reads the codes of the live lanes, and leaves the restored points in `targets`.
/// A writer gets back the summed error.
///
/// The spline misses neighbouring targets alike, so the residuals of four that are already coded
/// correct it, through the taps. The code then counts the steps from that prediction to the value:
///
/// ```text
/// predicted = round(spline + sum(tap[n] * residual[n]))
/// point     = predicted + step * round((value - predicted) / step)
/// ```
#[inline(always)]
pub fn code<S: InstructionSet, C: Channel>(
    simd: S,
    group: &mut LiveGroup<'_>,
    targets: &mut [Row],
    channel: &mut C,
) -> f32 {
    let Prediction { lines: Lines { pass, lead, .. }, rule, weights } = group.prediction;
    let (length, area) = (pass.shape[0], pass.shape[0] * pass.shape[1]);
    let (zero, live) = (Floats::splat(simd, 0.0), Mask::of(simd, group.live));
    // The other lanes keep to the spline. One that is missing stays NaN through all that follows.
    let mut taps = [zero; TAPS];
    for (tap, weight) in taps.iter_mut().zip(rule.taps) {
        *tap = live.select(Floats::splat(simd, weight), zero);
    }
    let dead_zone = live.select(Floats::splat(simd, rule.dead_zone), f32::INFINITY);
    let mut excess = zero;
    let mut rows = channel.rows(targets.len());
    for plane in 0..pass.shape[2] {
        let interpolants = &mut group.interpolants[plane * area..][..area];
        let targets = &mut targets[plane * area..][..area];
        let around = Around::new(pass, group.traces, plane);
        let mut residual = zero;
        for i in 0..area {
            prefetch_far(&targets[i], lead);
            let spline = interpolants[i].spline.get(simd);
            let present = spline.is_number();
            let coded = present & live;
            let near = around.near(simd, i);
            let estimate = weights.estimate(interpolants[i].prior.get(simd), &near);
            let distribution = Distribution::for_size(estimate, coded);

            let [beside, behind, across] = near.residuals;
            let mut drift = beside * taps[1] + behind * taps[2] + across * taps[3];
            drift += spline;
            if i & (length - 1) != 0 {
                drift += residual * rule.taps[0];
            }
            let predicted = rule.settle(drift);

            let codes = if C::WRITES {
                let miss = targets[i].get(simd) - predicted;
                let moved = miss.abs().above(dead_zone);
                let codes = moved.select((miss * rule.per_step).round(), zero);
                rows.codes(distribution, codes.truncate());
                codes
            } else {
                rows.codes(distribution, zero.truncate()).float()
            };
            let points = rule.hold(predicted + codes * rule.step);
            if C::WRITES {
                excess += present.select(points - targets[i].get(simd), zero);
            }
            targets[i].set(points);

            // The energy is an exponentially weighted mean of the magnitudes across the line.
            let size = codes.abs();
            residual = coded.select(points - spline, zero);
            let inherited = (near.energies[0] + near.energies[1]) * INHERITED + LEAST_ENERGY;
            around.leave(i, residual, inherited + size * (1.0 - 2.0 * INHERITED));
            interpolants[i].prior.set(size);
        }
    }
    rows.close();
    excess.total()
}

/// Trains the model on some of the targets that [`code`] has just coded.
#[inline(always)]
pub fn train<S: InstructionSet>(simd: S, group: &mut LiveGroup<'_>, model: &mut SizeModel) {
    let Prediction { lines, weights, .. } = &group.prediction;
    let (pass, live) = (lines.pass, Mask::of(simd, group.live));
    let area = pass.shape[0] * pass.shape[1];
    let (mut target, spacing) = (model.skip, model.spacing());
    while target < pass.targets() {
        let terms = lines.terms(simd, target);
        let around = Around::new(pass, group.traces, target >> area.trailing_zeros());
        let row = Observation {
            terms,
            near: around.near(simd, target & (area - 1)),
            size: group.interpolants[target].prior.get(simd),
            coded: terms.present_among(live),
        };
        model.observe(*weights, &row);
        target += spacing;
    }
    model.skip = target - pass.targets();
}
