//! The `fast` codec: round to a lattice first, then take Lorenzo differences of the integers.
//!
//! No cell waits for another's restored value, so both directions run in vectors or on a GPU.

mod bias;
mod body;
mod forward;
mod inverse;
mod lattice;

pub use bias::{Bias, UNITS_PER_STEP};
pub use body::{Body, WIDE};
pub use lattice::{Lattice, REACH, Rounded};

use crate::exact_runs::ExactRuns;
use crate::lorenzo::Axes;
use crate::sparse::{Sparse, SparseParts};
use crate::vector::{Isa, dispatch};
use crate::{lorenzo, scan};
use amric_core::wire::{Malformed, Reader};
use amric_core::{IndexBox, Range, Real, View};

/// The `fast` codec and its buffers.
#[derive(Default)]
pub struct Fast {
    forward: forward::Forward,
    inverse: inverse::Inverse,
    codes: Sparse,
}

impl Fast {
    /// Roughly the bytes that `encode` would append, judged from a sample.
    pub fn estimate<T: Real>(views: &[View<'_, T>], bound: f64) -> usize {
        /// A sample with no residual shows only that there are few.
        const UNSEEN_BITS: u32 = 4;
        let sample = lorenzo::gather(views, T::from_f64(f64::NAN));
        let lattice = Lattice::choose(bound, &sample);
        let steps = |corners: &[T; 8]| corners.map(|value| lattice.round(value).steps.into());
        let bits = Axes::costs(sample.iter().map(steps))[usize::from(lattice.axes.0)] + UNSEEN_BITS;
        bits as usize * scan::cells(views) / (8 * sample.len())
    }

    /// Appends the coded values to `out`, cancelling the summed error of the cells that `uncovered`
    /// returns. Returns their range, or nothing, and appends nothing, unless two finite values differ.
    pub fn encode<'a, T: Real>(
        &mut self,
        isa: Isa,
        views: &[View<'_, T>],
        bound: f64,
        uncovered: &dyn Fn() -> Vec<View<'a, T>>,
        out: &mut Vec<u8>,
    ) -> Option<Range> {
        let lattice = Lattice::choose(bound, &lorenzo::gather(views, T::from_f64(f64::NAN)));
        let mut body =
            Body { lattice, range: Range::EMPTY, exact: ExactRuns::default(), wide: Vec::new() };
        let cells = scan::cells(views);
        let (forward, codes) = (&mut self.forward, self.codes.bytes_mut(cells));
        dispatch!(isa.level, simd => forward.run(simd, views, &mut body, codes));
        let range = Some(body.range).filter(|range| range.min < range.max)?;
        if Bias::matters(bound, range) {
            let bias = Bias::measure(isa, &body, &uncovered());
            body.range = bias.cancel::<T>(&lattice, range);
        }
        body.write::<T>(out);
        self.codes.encode(isa, cells, out);
        Some(range)
    }

    /// Takes what `encode` wrote from `input`, and fills `out` box after box.
    pub fn decode<T: Real>(
        &mut self,
        isa: Isa,
        input: &mut Reader<'_>,
        boxes: &[IndexBox],
        out: &mut [T],
    ) -> Result<(), Malformed> {
        let body = Body::read::<T>(input, out.len())?;
        let codes = self.codes.decode(isa, &SparseParts::read(input, out.len())?, out.len())?;
        let inverse = &mut self.inverse;
        dispatch!(isa.level, simd => inverse.run(simd, boxes, &body, codes, out))?;
        body.exact.patch(out);
        Ok(())
    }
}
