//! What is learnt about a field or a component while it is encoded.

use amric_core::{Range, Real, View};
use amric_kernels::rms::{SquareSum, SquaredErrors};

/// One value in this many is compared with its bound. A prime, so that samples form no pattern.
const SAMPLE_STRIDE: usize = 509;

const NO_SQUARES: SquareSum = SquareSum { sum: 0, cells: 0 };

/// What some chunks of one field or component have come to.
#[derive(Clone, Copy, Debug)]
pub struct Tally {
    /// The range of the finite values, ghost cells apart.
    pub range: Range,
    pub stored_bytes: u64,
    /// Whether every chunk came out exact.
    pub exact: bool,
    pub bulk: Bulk,
    /// The largest error that a codec has measured.
    pub largest_error: f64,
    /// The errors of the chunks that share their steps under a limit on the mean square.
    pub squared_errors: SquaredErrors,
    /// The volume integrals of the error and of the magnitude, if sums are conserved.
    pub error_integral: f64,
    pub magnitude_integral: f64,
}

impl Tally {
    pub const EMPTY: Self = Self {
        range: Range::EMPTY,
        stored_bytes: 0,
        exact: true,
        bulk: Bulk::EMPTY,
        largest_error: 0.0,
        squared_errors: SquaredErrors { uncovered: NO_SQUARES, covered: NO_SQUARES },
        error_integral: 0.0,
        magnitude_integral: 0.0,
    };

    pub fn add(&mut self, other: &Self) {
        self.range = self.range.union(other.range);
        self.stored_bytes += other.stored_bytes;
        self.exact &= other.exact;
        self.bulk.add(&other.bulk);
        self.largest_error = self.largest_error.max(other.largest_error);
        self.squared_errors += other.squared_errors;
        self.error_integral += other.error_integral;
        self.magnitude_integral += other.magnitude_integral;
    }
}

/// How values compare with their absolute bound, as estimated from a sample. Zeros are not counted.
#[derive(Clone, Copy, Debug)]
pub struct Bulk {
    pub values: u64,
    /// Those that are smaller than the bound, and so keep none of their digits.
    pub below_bound: u64,
    /// Those that are smaller than ten times the bound, and so keep one digit at most.
    pub below_tenfold: u64,
}

impl Bulk {
    pub const EMPTY: Self = Self { values: 0, below_bound: 0, below_tenfold: 0 };

    /// The distance between the samples among this many values.
    pub fn stride(count: usize) -> usize {
        if count < SAMPLE_STRIDE * 64 { 1 } else { SAMPLE_STRIDE }
    }

    /// Counts a sample, which stands for `stride` values.
    pub fn take(&mut self, value: f64, bound: f64, stride: usize) {
        if value != 0.0 && value.is_finite() {
            let weight = stride as u64;
            self.values += weight;
            self.below_bound += weight * u64::from(value.abs() < bound);
            self.below_tenfold += weight * u64::from(value.abs() < 10.0 * bound);
        }
    }

    pub fn of<T: Real>(views: &[View<'_, T>], bound: f64) -> Self {
        let stride = Self::stride(views.iter().map(|view| view.region.cells()).sum());
        let (mut bulk, mut at) = (Self::EMPTY, 0);
        for view in views {
            let [nx, ny, nz] = view.region.shape();
            while at < nx * ny * nz {
                bulk.take(view.row(at / nx % ny, at / nx / ny)[at % nx].to_f64(), bound, stride);
                at += stride;
            }
            at -= nx * ny * nz;
        }
        bulk
    }

    fn add(&mut self, other: &Self) {
        self.values += other.values;
        self.below_bound += other.below_bound;
        self.below_tenfold += other.below_tenfold;
    }
}

/// The tally of each field on each level of a mesh.
pub struct Tallies {
    fields: usize,
    /// Level after level.
    pub all: Vec<Tally>,
}

impl Tallies {
    pub fn new(levels: usize, fields: usize) -> Self {
        Self { fields, all: vec![Tally::EMPTY; levels * fields] }
    }

    pub fn on(&self, level: usize, field: usize) -> &Tally {
        &self.all[level * self.fields + field]
    }

    pub fn add(&mut self, level: usize, field: usize, tally: &Tally) {
        self.all[level * self.fields + field].add(tally);
    }

    /// The tally of each field over all levels.
    pub fn by_field(&self) -> Vec<Tally> {
        let mut totals = vec![Tally::EMPTY; self.fields];
        for (place, tally) in self.all.iter().enumerate() {
            totals[place % self.fields].add(tally);
        }
        totals
    }
}
