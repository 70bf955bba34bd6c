//! Runs every method at every bound over a plotfile, a chunk at a time, and sums up the curves.

use crate::Result;
use crate::chunk::{self, Chunk};
use crate::methods::{Method, Outcome, Task};
use amric_core::{Coverage, Piece, Range, plan_chunks, unit_side};
use amric_kernels::paper::study::usable_unit;
use amric_plotfile::{Mesh, Portion};
use std::collections::BTreeMap;

/// Relative bounds, over the interval of the paper's figures.
pub const BOUNDS: [f64; 6] = [2e-2, 1e-2, 5e-3, 2e-3, 1e-3, 3e-4];

/// One method at one bound.
#[derive(Clone, Copy)]
pub struct Point {
    pub ratio: f64,
    /// In dB; the mean over the fields that have any error, or NaN if none has.
    pub psnr: f64,
}

/// One method at each of [`BOUNDS`].
pub struct Curve {
    pub method: Method,
    pub points: [Point; BOUNDS.len()],
}

impl Curve {
    /// The ratio at a PSNR between two measured ones, with its logarithm interpolated.
    pub fn ratio_at(&self, psnr: f64) -> Option<f64> {
        let around = |pair: &&[Point]| pair[0].psnr < psnr && psnr <= pair[1].psnr;
        let &[low, high] = self.points.windows(2).find(around)? else { return None };
        Some(low.ratio * (high.ratio / low.ratio).powf((psnr - low.psnr) / (high.psnr - low.psnr)))
    }
}

/// The results on one level.
struct Level {
    unit: usize,
    /// Of the fields in the study, with and without their covered cells.
    raw_bytes: usize,
    kept_bytes: usize,
    /// By method and field.
    outcomes: BTreeMap<(Method, usize), [Outcome; BOUNDS.len()]>,
}

/// The results on all levels.
pub struct Sweep {
    levels: Vec<Level>,
    fields: Vec<usize>,
}

impl Sweep {
    /// Constant fields are left out, since they have no range for a bound to be relative to.
    pub fn run(mesh: &Mesh, fields: &[usize]) -> Result<Self> {
        let levels = &mesh.hierarchy.levels;
        let plans: Vec<_> = levels.iter().map(|l| plan_chunks(l, 0..l.boxes.len())).collect();
        let mut spans = BTreeMap::new();
        for &field in fields {
            let mut range = Range::EMPTY;
            for (level, plan) in plans.iter().enumerate() {
                for pieces in plan {
                    let values = chunk::read(mesh, Portion { level, field, pieces })?;
                    range = range.union(chunk::finite_range(&values));
                }
            }
            spans.extend((range.span() > 0.0).then_some((field, range.span())));
        }
        if spans.is_empty() {
            return Err("no field varies, so there is nothing to compare".into());
        }
        let levels = plans.iter().enumerate().map(|(n, plan)| Level::run(mesh, n, plan, &spans));
        Ok(Self { levels: levels.collect::<Result<_>>()?, fields: spans.into_keys().collect() })
    }

    /// The levels that have uncovered cells, and the side of their unit blocks.
    pub fn units(&self) -> impl Iterator<Item = (usize, usize)> {
        let stored = self.levels.iter().enumerate().filter(|(_, level)| level.kept_bytes > 0);
        stored.map(|(n, level)| (n, level.unit))
    }

    /// On one level, the ratio counts its uncovered cells. Over all levels it counts every cell, so
    /// leaving out the covered ones is a part of the gain.
    pub fn curve(&self, method: Method, level: Option<usize>) -> Curve {
        let (levels, raw_bytes) = match level {
            Some(n) => (&self.levels[n..=n], self.levels[n].kept_bytes),
            None => (&self.levels[..], self.levels.iter().map(|level| level.raw_bytes).sum()),
        };
        let point = |bound: usize| {
            let (mut bytes, mut psnrs) = (0, Vec::new());
            for &field in &self.fields {
                let mut total = Outcome::default();
                for outcomes in
                    levels.iter().filter_map(|level| level.outcomes.get(&(method, field)))
                {
                    total += outcomes[bound];
                }
                bytes += total.bytes;
                let psnr = -10.0 * (total.squares / total.cells as f64).log10();
                psnrs.extend(psnr.is_finite().then_some(psnr));
            }
            let psnr = psnrs.iter().sum::<f64>() / psnrs.len() as f64;
            Point { ratio: raw_bytes as f64 / bytes as f64, psnr }
        };
        Curve { method, points: std::array::from_fn(point) }
    }
}

impl Level {
    /// `spans` holds the range of each field to study.
    fn run(
        mesh: &Mesh,
        level: usize,
        plan: &[Vec<Piece>],
        spans: &BTreeMap<usize, f64>,
    ) -> Result<Self> {
        let hierarchy = &mesh.hierarchy;
        let (this, dims) = (&hierarchy.levels[level], hierarchy.dims);
        let coverage = this.is_plain().then(|| Coverage::new(hierarchy, level));
        let unit = usable_unit(unit_side(hierarchy, level, coverage.is_some()));
        let mut results = Self { unit, raw_bytes: 0, kept_bytes: 0, outcomes: BTreeMap::new() };
        for (&field, &span) in spans {
            for pieces in plan {
                let values = chunk::read(mesh, Portion { level, field, pieces })?;
                let chunk = Chunk::new(pieces, coverage.as_ref(), values);
                let kept = chunk.is_kept.iter().filter(|&&kept| kept).count();
                results.raw_bytes += chunk.values.len() * this.precision.bytes();
                results.kept_bytes += kept * this.precision.bytes();
                for method in Method::ALL {
                    let outcomes = results.outcomes.entry((method, field)).or_default();
                    for (outcome, relative) in outcomes.iter_mut().zip(BOUNDS) {
                        *outcome += method.apply(&chunk, Task { relative, span, unit, dims });
                    }
                }
            }
        }
        Ok(results)
    }
}
