//! The `fast` codec: round to a lattice first, then take Lorenzo differences of the integers.
//!
//! No cell waits for another's restored value, so both directions run in vectors or on a GPU.

mod bias;
mod body;
mod forward;
mod inverse;
mod kernels;
mod lattice;
mod periods;
mod repeats;

pub use bias::{Bias, UNITS_PER_STEP};
pub use body::{Body, WIDE};
pub use lattice::{Lattice, MAX_ORIGIN, REACH, Rounded};
pub use repeats::{Challenge, Repeats};

use crate::contract::{Coder, Context, Encoded};
use crate::entropy::sparse::{Sparse, SparseParts};
use crate::lorenzo::{self, Axes};
use crate::scan;
use crate::simd::Isa;
use amric_core::wire::{Malformed, Reader};
use amric_core::{IndexBox, Real, View};
use kernels::{Kernels, Quantized};

/// The `fast` codec and its buffers.
#[derive(Default)]
pub struct Fast {
    kernels: Kernels,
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
}

impl Coder for Fast {
    type Goal = f64;

    /// Finds the range in its one pass, and declines only if no two finite values differ.
    fn encode<T: Real>(
        &mut self,
        views: &[View<'_, T>],
        bound: f64,
        context: &Context<'_>,
        out: &mut Vec<u8>,
    ) -> Option<Encoded> {
        let lattice = Lattice::choose(bound, &lorenzo::gather(views, T::from_f64(f64::NAN)));
        let cells = scan::cells(views);
        let Quantized { body, range } =
            self.kernels.quantize(views, lattice, context, self.codes.bytes_mut(cells))?;
        body.write::<T>(out);
        self.codes.encode(context.isa, cells, out);
        Some(Encoded::new(range))
    }

    fn decode<T: Real>(
        &mut self,
        isa: Isa,
        input: &mut Reader<'_>,
        boxes: &[IndexBox],
        out: &mut [T],
    ) -> Result<(), Malformed> {
        let body = Body::read::<T>(input, out.len())?;
        let codes = self.codes.decode(isa, &SparseParts::read(input, out.len())?, out.len())?;
        self.kernels.restore(isa, boxes, &body, codes, out)
    }
}
