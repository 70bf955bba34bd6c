//! The ways to compress a chunk that the paper compares. All use this project's predictors and
//! coders, so they differ only in what their names say.

use crate::chunk::{Chunk, finite_range};
use amric_core::{IndexBox, View};
use amric_kernels::contract::Tolerance;
use amric_kernels::paper::study::{Variant, round_trip, unit_blocks};
use std::collections::BTreeMap;

/// Values in one of the HDF5 chunks that AMReX compresses apart.
const STOCK_CHUNK: usize = 1024;
/// Values that share a choice of predictor in one dimension.
const SMALL_SIDE_1D: usize = 128;
/// A unit that no array reaches, so that it is predicted as a whole.
const UNCUT: usize = 1 << 30;
/// What a stream that stands alone stores beside its codes: the bound and the range.
const TOLERANCE_BYTES: usize = 3 * size_of::<f64>();

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Method {
    /// Interpolation over unit blocks stacked along the last axis.
    Linear,
    /// Interpolation over near-cubes that the unit blocks fill row by row, in the order of their boxes.
    Clustered,
    SzInterp,
    /// Lorenzo and regression over the unit blocks' values as one line.
    Flat,
    /// Lorenzo and regression over unit blocks stacked along the last axis.
    Merged,
    /// Each unit block predicted on its own, with small blocks of 6.
    Shared6,
    /// The same with small blocks of 4.
    Shared4,
    SzLr,
    /// Every cell, in lines of 1024, each with its own table and a bound relative to its own range.
    Stock,
    /// The same with the bound relative to the field's range.
    StockFieldBound,
}

/// What a method is asked for.
#[derive(Clone, Copy)]
pub struct Task {
    /// The bound, as a fraction of a range.
    pub relative: f64,
    /// The field's range over all levels.
    pub span: f64,
    pub unit: usize,
    pub dims: usize,
}

/// What came of it.
#[derive(Clone, Copy, Default)]
pub struct Outcome {
    pub bytes: usize,
    /// Finite, uncovered cells.
    pub cells: usize,
    /// The sum of their squared errors, in units of the field's range.
    pub squares: f64,
}

impl std::ops::AddAssign for Outcome {
    fn add_assign(&mut self, other: Self) {
        self.bytes += other.bytes;
        self.cells += other.cells;
        self.squares += other.squares;
    }
}

impl Method {
    pub const ALL: [Self; 10] = [
        Self::Linear,
        Self::Clustered,
        Self::SzInterp,
        Self::Flat,
        Self::Merged,
        Self::Shared6,
        Self::Shared4,
        Self::SzLr,
        Self::Stock,
        Self::StockFieldBound,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Linear => "linear",
            Self::Clustered => "clustered",
            Self::SzInterp => "sz-interp",
            Self::Flat => "1D",
            Self::Merged => "linear merging",
            Self::Shared6 => "shared, blocks of 6",
            Self::Shared4 => "shared, blocks of 4",
            Self::SzLr => "sz-lr",
            Self::Stock => "AMReX 1D",
            Self::StockFieldBound => "AMReX 1D, field's bound",
        }
    }

    /// Compresses and restores `chunk`, and checks the bound.
    pub fn apply(self, chunk: &Chunk, task: Task) -> Outcome {
        let kept = chunk.kept_views();
        let as_they_lie = |variant| task.measure(variant, &kept, task.unit);
        let stacked = |variant| {
            let (boxes, values) = stack(&kept, task);
            task.measure(variant, &View::packed(&boxes, &values), UNCUT)
        };
        match self {
            Self::Linear => stacked(Variant::Interp),
            Self::Clustered => as_they_lie(Variant::InterpInBoxOrder),
            Self::SzInterp => as_they_lie(Variant::Interp),
            Self::Flat => {
                let values = stack(&kept, task).1;
                task.measure(Variant::LrWithSide(SMALL_SIDE_1D), &[line(&values)], UNCUT)
            }
            Self::Merged => stacked(Variant::LrWithSide(6)),
            Self::Shared6 => as_they_lie(Variant::LrWithSide(6)),
            Self::Shared4 => as_they_lie(Variant::LrWithSide(4)),
            Self::SzLr => as_they_lie(Variant::Lr),
            Self::Stock => task.stock(chunk, |values| finite_range(values).span()),
            Self::StockFieldBound => task.stock(chunk, |_| task.span),
        }
    }
}

fn line(values: &[f64]) -> View<'_, f64> {
    View::dense(IndexBox::with_shape([0; 3], [values.len(), 1, 1]), values)
}

/// One array for each shape of block, with the blocks end to end along the data's last axis.
fn stack(views: &[View<'_, f64>], task: Task) -> (Vec<IndexBox>, Vec<f64>) {
    let mut stacks = BTreeMap::<[usize; 3], Vec<f64>>::new();
    for view in views {
        for block in unit_blocks(view.region, task.unit) {
            stacks.entry(block.shape()).or_default().extend(view.part(block).rows().flatten());
        }
    }
    let array = |(&(mut shape), values): (&[usize; 3], &Vec<f64>)| {
        shape[task.dims - 1] *= values.len() / shape.iter().product::<usize>();
        IndexBox::with_shape([0; 3], shape)
    };
    (stacks.iter().map(array).collect(), stacks.into_values().flatten().collect())
}

/// The size of one stream, and each cell's error; `None` for a NaN or an infinity.
fn compress(
    variant: Variant,
    views: &[View<'_, f64>],
    bound: f64,
    unit: usize,
) -> (usize, Vec<Option<f64>>) {
    let values: Vec<f64> = views.iter().flat_map(View::rows).flatten().copied().collect();
    let range = finite_range(&values);
    let coded =
        (range.span() > 0.0).then(|| round_trip(variant, views, Tolerance { bound, range }, unit));
    let (bytes, restored) = match coded.flatten() {
        Some(result) => result,
        // A constant is its range, and whatever else the codecs leave alone is stored as it is.
        None if values.iter().all(|&value| value == range.min) => (0, values.clone()),
        None => (size_of_val(&values[..]), values.clone()),
    };
    let error = |(original, restored): (f64, f64)| {
        let error = original.is_finite().then_some(restored - original)?;
        assert!(error.abs() <= bound, "{variant:?} restored {original} as {restored}");
        Some(error)
    };
    (TOLERANCE_BYTES + bytes, values.into_iter().zip(restored).map(error).collect())
}

impl Task {
    fn outcome(self, bytes: usize, errors: impl Iterator<Item = Option<f64>>) -> Outcome {
        let mut outcome = Outcome { bytes, ..Outcome::default() };
        for error in errors.flatten() {
            outcome += Outcome { bytes: 0, cells: 1, squares: (error / self.span).powi(2) };
        }
        outcome
    }

    fn measure(self, variant: Variant, views: &[View<'_, f64>], unit: usize) -> Outcome {
        let (bytes, errors) = compress(variant, views, self.relative * self.span, unit);
        self.outcome(bytes, errors.into_iter())
    }

    /// `span` gives the range that the bound of some values is relative to.
    fn stock(self, chunk: &Chunk, span: impl Fn(&[f64]) -> f64) -> Outcome {
        let mut outcome = Outcome::default();
        for (values, is_kept) in
            chunk.values.chunks(STOCK_CHUNK).zip(chunk.is_kept.chunks(STOCK_CHUNK))
        {
            let (variant, bound) =
                (Variant::LrWithSide(SMALL_SIDE_1D), self.relative * span(values));
            let (bytes, errors) = compress(variant, &[line(values)], bound, UNCUT);
            let judged =
                errors.into_iter().zip(is_kept).map(|(error, &kept)| error.filter(|_| kept));
            outcome += self.outcome(bytes, judged);
        }
        outcome
    }
}
