//! What every codec is given, and what it promises.

use crate::codec::Codec;
use crate::layout::Layout;
use crate::rms::SquaredErrors;
use crate::scan;
use crate::simd::Isa;
use amric_core::wire::{Malformed, Put, Reader};
use amric_core::{IndexBox, Range, Real, View};

/// A codec. `self` holds its buffers, which never affect the bytes.
///
/// There is at least one box, and boxes may overlap. Finite values come back as the goal asks,
/// judged in `f64` on the values as restored in `T`, and inside their range. All others keep their
/// bits. The chunk stream adds the rest: masks, dropped cells and pointwise-relative bounds.
pub trait Coder {
    /// What the restored values must keep to. For most codecs it is an absolute bound, which is
    /// positive and finite, but of any size.
    type Goal: Copy;

    /// Appends all that `decode` needs to `out`. A codec may decline values or a goal that it does
    /// not serve, by returning `None`; the caller then discards what it has appended.
    fn encode<T: Real>(
        &mut self,
        boxes: &[View<'_, T>],
        goal: Self::Goal,
        context: &Context<'_>,
        out: &mut Vec<u8>,
    ) -> Option<Encoded>;

    /// Takes what `encode` wrote from `input`, which is untrusted, and fills `out` box after box.
    fn decode<T: Real>(
        &mut self,
        isa: Isa,
        input: &mut Reader<'_>,
        boxes: &[IndexBox],
        out: &mut [T],
    ) -> Result<(), Malformed>;
}

/// What an encoder may use beside the values. A decoder has none of it.
#[derive(Clone, Copy, Debug)]
pub struct Context<'a> {
    /// The instruction set to run on.
    pub isa: Isa,
    /// The side that the level's boxes are multiples of.
    pub unit: usize,
    /// Whether the mean error of the uncovered cells is worth cancelling. That of logarithms is not,
    /// and in a rewritable chunk it must not be.
    pub cancel_bias: bool,
    /// The layout of the boxes, if a finer level covers some of their cells.
    pub coverage: Option<&'a Layout>,
}

impl Context<'_> {
    /// The parts of `boxes` that no finer level covers.
    pub fn uncovered<'v, T: Copy>(&self, boxes: &[View<'v, T>]) -> Vec<View<'v, T>> {
        self.coverage.map_or_else(|| boxes.to_vec(), |layout| layout.kept_views(boxes))
    }
}

/// What a codec has learnt by encoding.
#[derive(Clone, Copy, Debug)]
pub struct Encoded {
    /// The range of the finite values. A zero at either end is +0.
    pub range: Range,
    /// The largest error of any value, if the codec has measured it.
    pub largest_error: Option<f64>,
    /// The squared errors, under a limit on their mean.
    pub squared_errors: Option<SquaredErrors>,
    /// The number that the body needs, if it is not the codec's first.
    pub variant: Option<Codec>,
}

impl Encoded {
    /// For values in this range, whose errors were not measured.
    pub fn new(range: Range) -> Self {
        Self { range, largest_error: None, squared_errors: None, variant: None }
    }

    /// For values in this range, with these errors.
    pub fn measured(range: Range, largest_error: f64, squared_errors: SquaredErrors) -> Self {
        Self {
            largest_error: Some(largest_error),
            squared_errors: Some(squared_errors),
            ..Self::new(range)
        }
    }
}

/// An absolute bound and the values' range, with which the body of a lossy codec starts.
#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    /// The largest error: positive and finite, but of any size.
    pub bound: f64,
    /// The range of the finite values. Restored values stay inside it.
    pub range: Range,
}

impl Tolerance {
    /// Scans for the range. Gives nothing unless two finite values differ.
    pub(crate) fn measure<T: Real>(isa: Isa, boxes: &[View<'_, T>], bound: f64) -> Option<Self> {
        Self::varied(bound, scan::range(isa, boxes))
    }

    /// Gives nothing unless the range holds more than a single value.
    pub(crate) fn varied(bound: f64, range: Range) -> Option<Self> {
        (range.min < range.max).then_some(Self { bound, range })
    }

    /// Appends it to `out`.
    pub fn write<T: Real>(&self, out: &mut Vec<u8>) {
        out.put_real(self.bound);
        write_range::<T>(self.range, out);
    }

    /// Takes one from `input`.
    pub fn read<T: Real>(input: &mut Reader<'_>) -> Result<Self, Malformed> {
        let bound: f64 = input.real()?;
        if !(bound > 0.0 && bound.is_finite()) {
            return Err(Malformed("the bound is not a positive number"));
        }
        Ok(Self { bound, range: read_range::<T>(input)? })
    }

    /// Takes one whose range holds more than a single value.
    pub fn read_varied<T: Real>(input: &mut Reader<'_>) -> Result<Self, Malformed> {
        let tolerance = Self::read::<T>(input)?;
        let varied = tolerance.range.min < tolerance.range.max;
        varied.then_some(tolerance).ok_or(Malformed("the range of the values is a single one"))
    }
}

pub(crate) fn write_range<T: Real>(range: Range, out: &mut Vec<u8>) {
    out.put_real(T::from_f64(range.min));
    out.put_real(T::from_f64(range.max));
}

pub(crate) fn read_range<T: Real>(input: &mut Reader<'_>) -> Result<Range, Malformed> {
    let (min, max) = (input.real::<T>()?.to_f64(), input.real::<T>()?.to_f64());
    let valid = min.is_finite() && max.is_finite() && min <= max;
    valid.then_some(Range { min, max }).ok_or(Malformed("the range of the values is invalid"))
}
