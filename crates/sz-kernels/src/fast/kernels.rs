//! The way between values and the codes of their residuals, before any entropy coder.

use super::bias::Bias;
use super::body::Body;
use super::forward::Forward;
use super::inverse::Inverse;
use super::lattice::Lattice;
use crate::contract::Context;
use crate::exact_runs::ExactRuns;
use crate::simd::{Isa, dispatch};
use amric_core::wire::Malformed;
use amric_core::{IndexBox, Range, Real, View};

/// The buffers of both passes.
#[derive(Default)]
pub struct Kernels {
    forward: Forward,
    inverse: Inverse,
}

/// All that a chunk needs beside its codes.
pub struct Quantized {
    pub body: Body,
    /// That of the values. The body's may be narrower.
    pub range: Range,
}

impl Kernels {
    /// Fills `codes`, which has a vector to spare. Gives nothing unless two finite values differ.
    #[inline(never)]
    pub fn quantize<T: Real>(
        &mut self,
        views: &[View<'_, T>],
        lattice: Lattice,
        context: &Context<'_>,
        codes: &mut [u8],
    ) -> Option<Quantized> {
        let mut body =
            Body { lattice, range: Range::EMPTY, exact: ExactRuns::default(), wide: Vec::new() };
        let forward = &mut self.forward;
        dispatch!(context.isa, portable simd => forward.run(simd, views, &mut body, codes));
        let range = Some(body.range).filter(|range| range.min < range.max)?;
        if context.cancel_bias && Bias::matters(lattice.bound, range) {
            let bias = Bias::measure(context.isa, &body, &context.uncovered(views));
            body.range = bias.cancel::<T>(&lattice, range);
        }
        Some(Quantized { body, range })
    }

    /// Fills `out` from `codes`, which has a vector to spare.
    #[inline(never)]
    pub fn restore<T: Real>(
        &mut self,
        isa: Isa,
        boxes: &[IndexBox],
        body: &Body,
        codes: &[u8],
        out: &mut [T],
    ) -> Result<(), Malformed> {
        let inverse = &mut self.inverse;
        dispatch!(isa, portable simd => inverse.run(simd, boxes, body, codes, out))?;
        body.exact.patch(out);
        Ok(())
    }
}
