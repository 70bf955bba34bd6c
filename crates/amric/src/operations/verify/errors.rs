//! How the restored values of a field differ from the original ones.

use super::deviation::Deviation;
use crate::bound::Bound;
use crate::operations::info::NeedInfo;
use crate::pipeline::{Buffer, Job, MeshIndex, Record, Restored};
use crate::science::volume_factor;
use amric_core::{Coverage, IndexBox, Real, with_real};

/// The errors of one field. Averages and integrals are over the finite cells that are neither
/// ghosts nor under a finer level.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct FieldErrors {
    /// The field's name.
    pub name: String,
    /// The bound that was asked for.
    pub bound: Bound,
    /// The error that the bound allows: a distance, or under `pwrel` without one a fraction of each
    /// value. It is infinite if no bound limits it.
    pub allowed_error: f64,
    /// The largest error of a stored value, in the same terms.
    pub max_error: f64,
    /// Stored values beyond the bound or the original's range, and NaNs or infinities changed.
    /// A mean squared error above its limit counts as one.
    pub breaches: u64,
    /// The peak signal-to-noise ratio in dB; `None` if there is no error.
    pub psnr: Option<f64>,
    /// The mean of restored minus original.
    pub mean_error: f64,
    /// The change in the volume integral, as a fraction of the integral of the magnitude.
    pub integral_change: f64,
    /// Covered cells that were dropped, and restored as the finer level's average.
    pub dropped_cells: u64,
    /// The largest distance of those from the original. No bound applies to it.
    pub dropped_max_error: f64,
    /// Each of its needs, measured anew.
    pub needs: Vec<NeedInfo>,
}

impl FieldErrors {
    /// One line on the first need that is missed, if any is.
    pub(super) fn missed_need(&self) -> Option<String> {
        let missed = |need: &&NeedInfo| need.measured > need.limit || need.measured.is_nan();
        let NeedInfo { measure, limit, measured } = self.needs.iter().find(missed)?;
        Some(format!(
            "the {measure} of {:?} changes by {measured:.2e}, not within {limit:e}",
            self.name
        ))
    }
}

/// What counts of a cell.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// Only the bound.
    Ghost,
    /// The bound and the statistics.
    Leaf,
    /// Only the bound.
    Covered,
    /// Only its own figure.
    Dropped,
}

/// Running totals. Errors and values are summed in units of the field's span, to stay finite.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Sums {
    deviation: Deviation,
    leaves: u64,
    errors: f64,
    squares: Squares,
    /// The stored cells that a finer level covers, and the squares of their errors.
    covered: u64,
    covered_squares: Squares,
    error_integral: f64,
    magnitude_integral: f64,
    dropped_cells: u64,
    dropped_max_error: f64,
}

impl Sums {
    pub const EMPTY: Self = Self {
        deviation: Deviation::NONE,
        leaves: 0,
        errors: 0.0,
        squares: Squares::NONE,
        covered: 0,
        covered_squares: Squares::NONE,
        error_integral: 0.0,
        magnitude_integral: 0.0,
        dropped_cells: 0,
        dropped_max_error: 0.0,
    };

    /// Compares the values of one job.
    pub fn of(
        index: &MeshIndex,
        job: Job,
        coverage: &Coverage<'_>,
        original: &Buffer,
        restored: &Restored<'_>,
    ) -> Self {
        let (level, record) = (&index.hierarchy.levels[job.level], &index.fields[job.field]);
        let (mut sums, mut start, mut roles) = (Self::EMPTY, 0, Vec::new());
        for (n, piece) in restored.pieces.iter().enumerate() {
            let region = piece.region;
            roles.clear();
            roles.resize(region.cells(), Role::Ghost);
            // Each role is a special case of the one before, so a cell that a chunk dropped
            // although it is not covered is still held to the bound.
            let mut mark = |all: &[IndexBox], from: Role, to: Role| {
                for (cells, first) in all.iter().flat_map(|b| b.rows().map(move |row| (b, row))) {
                    let row = &mut roles[region.offset(first)..][..cells.shape()[0]];
                    row.iter_mut().for_each(|role| *role = if *role == from { to } else { *role });
                }
            };
            mark(
                region.intersect(&level.boxes[piece.box_index]).as_slice(),
                Role::Ghost,
                Role::Leaf,
            );
            mark(&coverage.of(piece), Role::Leaf, Role::Covered);
            mark(restored.dropped.get(n).map_or(&[], Vec::as_slice), Role::Covered, Role::Dropped);
            let factor = |axis, at| volume_factor(&index.hierarchy, job.level, axis, at);
            let along_x: Vec<_> = (region.lo[0]..=region.hi[0]).map(|x| factor(0, x)).collect();
            with_real!(level.precision, T => {
                let (was, is) = (&original.values::<T>()[start..], &restored.values.values::<T>()[start..]);
                let mut cells = was.iter().zip(is).zip(&roles);
                for [_, y, z] in region.rows() {
                    let across = factor(1, y) * factor(2, z);
                    for (along, ((&was, &is), &role)) in along_x.iter().zip(&mut cells) {
                        sums.take(record, [was, is], role, along * across);
                    }
                }
            });
            start += region.cells();
        }
        sums
    }

    #[inline]
    fn take<T: Real>(&mut self, record: &Record, [was, is]: [T; 2], role: Role, volume: f64) {
        let same_bits = bytemuck::bytes_of(&was) == bytemuck::bytes_of(&is);
        let (was, is) = (was.to_f64(), is.to_f64());
        if role != Role::Ghost {
            self.deviation.take_valid(was);
        }
        if role != Role::Dropped {
            self.deviation.take(record.resolved, was, is, same_bits);
        } else if was.is_finite() {
            self.dropped_cells += 1;
            self.dropped_max_error = self.dropped_max_error.max((is - was).abs());
        }
        if role == Role::Covered && was.is_finite() {
            self.covered += 1;
            self.covered_squares.take(is - was);
        }
        if role == Role::Leaf && was.is_finite() {
            let per_unit = 1.0 / unit(record);
            let error = (is - was) * per_unit;
            self.leaves += 1;
            self.errors += error;
            self.squares.take(is - was);
            self.error_integral += error * volume;
            self.magnitude_integral += was.abs() * per_unit * volume;
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.deviation.add(&other.deviation);
        self.leaves += other.leaves;
        self.errors += other.errors;
        self.squares.add(other.squares);
        self.covered += other.covered;
        self.covered_squares.add(other.covered_squares);
        self.error_integral += other.error_integral;
        self.magnitude_integral += other.magnitude_integral;
        self.dropped_cells += other.dropped_cells;
        self.dropped_max_error = self.dropped_max_error.max(other.dropped_max_error);
    }

    /// Whether the uncovered or the covered cells miss a limit on their mean squared error.
    fn is_too_noisy(&self, record: &Record) -> bool {
        let Bound::Rms(resolved) = record.resolved else { return false };
        let limit = record
            .bound
            .range_share()
            .map_or(resolved, |share| share * self.deviation.valid.span());
        let classes = [(self.squares, self.leaves), (self.covered_squares, self.covered)];
        let mut noises =
            classes.into_iter().filter_map(|(squares, count)| squares.log_rms(count as f64));
        noises.any(|noise| noise > limit.log10())
    }

    pub fn report(&self, index: &MeshIndex, field: usize) -> FieldErrors {
        let (record, leaves) = (&index.fields[field], self.leaves.max(1) as f64);
        FieldErrors {
            name: index.hierarchy.fields[field].clone(),
            bound: record.bound,
            allowed_error: self.deviation.allowed(record),
            max_error: self.deviation.max_error,
            breaches: self.deviation.breaches(record).max(self.is_too_noisy(record).into()),
            psnr: self.squares.log_rms(leaves).map(|noise| 20.0 * (unit(record).log10() - noise)),
            mean_error: self.errors / leaves * unit(record),
            integral_change: self.error_integral / self.magnitude_integral.max(f64::MIN_POSITIVE),
            dropped_cells: self.dropped_cells,
            dropped_max_error: self.dropped_max_error,
            needs: Vec::new(),
        }
    }
}

/// A sum of squares, as a multiple of the largest. It neither overflows nor vanishes, so an error
/// shows however small it is beside the range.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Squares {
    largest: f64,
    multiple: f64,
}

impl Squares {
    const NONE: Self = Self { largest: 0.0, multiple: 0.0 };

    #[inline]
    fn take(&mut self, value: f64) {
        self.add(Self { largest: value.abs().min(f64::MAX), multiple: 1.0 });
    }

    #[inline]
    fn add(&mut self, mut other: Self) {
        if other.largest > self.largest {
            std::mem::swap(self, &mut other);
        }
        if other.largest > 0.0 {
            let scale = other.largest / self.largest;
            self.multiple += other.multiple * scale * scale;
        }
    }

    /// The logarithm of the root of the mean of `count` squares, unless all are 0.
    fn log_rms(self, count: f64) -> Option<f64> {
        (self.largest > 0.0).then(|| self.largest.log10() + (self.multiple / count).log10() / 2.0)
    }
}

fn unit(record: &Record) -> f64 {
    if record.range.span() > 0.0 { record.range.span().max(f64::MIN_POSITIVE) } else { 1.0 }
}
