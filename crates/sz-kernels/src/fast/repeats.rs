//! The `repeats` codec: the lattice and the residuals of `fast`, through zstd.
//!
//! A predictor sees only its neighbours, so it pays again for each period of a periodic field, and a
//! little for each plane of one that hardly varies along an axis. Rounding to a fixed lattice turns
//! equal stretches of values into equal stretches of codes, and a dictionary coder finds those.

use super::body::Body;
use super::kernels::{Kernels, Quantized};
use super::lattice::Lattice;
use super::periods::repeats_itself;
use crate::buffer::room;
use crate::contract::{Coder, Context, Encoded};
use crate::entropy::section::{self, Effort};
use crate::entropy::sparse::BLOCK;
use crate::lorenzo::{self, Axes};
use crate::scan;
use crate::simd::Isa;
use amric_core::wire::{Malformed, Reader};
use amric_core::{IndexBox, Real, View};

/// The axes are tried on about this many cells.
const TRIAL_CELLS: usize = 1 << 15;

/// An absolute bound, and the size beyond which the result is of no use.
#[derive(Clone, Copy, Debug)]
pub struct Challenge {
    pub bound: f64,
    pub bytes_to_beat: usize,
}

/// The `repeats` codec and its buffers.
#[derive(Default)]
pub struct Repeats {
    kernels: Kernels,
    codes: Vec<u8>,
    trial: Vec<u8>,
}

impl Repeats {
    /// The set of axes whose residuals zstd makes smallest. Differences that shrink the residuals
    /// may spread them over more bytes, so only a trial tells.
    fn best_axes<T: Real>(
        &mut self,
        views: &[View<'_, T>],
        lattice: Lattice,
        context: &Context<'_>,
    ) -> Axes {
        let (sample, context) = (trial_views(views), Context { cancel_bias: false, ..*context });
        let cells = scan::cells(&sample);
        let size = |axes: &Axes| {
            let codes = room(&mut self.codes, cells + BLOCK);
            let lattice = Lattice { axes: *axes, ..lattice };
            self.trial.clear();
            if let Some(quantized) = self.kernels.quantize(&sample, lattice, &context, codes) {
                write::<T>(&quantized.body, &codes[..cells], Effort::Quick, &mut self.trial);
            }
            self.trial.len()
        };
        // On a tie, as when the sample is constant, the first wins.
        let others = (0..8).map(Axes).filter(|&axes| axes != lattice.axes);
        std::iter::once(lattice.axes).chain(others).min_by_key(size).unwrap_or(lattice.axes)
    }
}

/// About [`TRIAL_CELLS`] cells: the middles of a few boxes, spread over the chunk.
fn trial_views<'a, T>(views: &[View<'a, T>]) -> Vec<View<'a, T>> {
    let crop = |view: &View<'a, T>| {
        let mut part = view.region;
        while part.cells() > TRIAL_CELLS {
            let shape = part.shape();
            let axis = (0..3).max_by_key(|&axis| shape[axis]).unwrap_or(0);
            part.lo[axis] += (shape[axis] / 4) as i64;
            part.hi[axis] = part.lo[axis] + (shape[axis] / 2) as i64 - 1;
        }
        view.part(part)
    };
    let step = scan::cells(views).div_ceil(TRIAL_CELLS).min(views.len());
    views.iter().skip(step / 2).step_by(step).map(crop).collect()
}

fn write<T: Real>(body: &Body, codes: &[u8], effort: Effort, out: &mut Vec<u8>) {
    let code = |bytes: &[u8], out: &mut Vec<u8>| {
        if !bytes.is_empty() {
            section::write(bytes, effort, out);
        }
    };
    body.write_with::<T>(code, out);
    code(codes, out);
}

fn read_bytes(input: &mut Reader<'_>, out: &mut [u8]) -> Result<(), Malformed> {
    if !out.is_empty() {
        let bytes = Some(section::read(input, out.len())?).filter(|bytes| bytes.len() == out.len());
        out.copy_from_slice(&bytes.ok_or(Malformed("a section is too short"))?);
    }
    Ok(())
}

impl Coder for Repeats {
    type Goal = Challenge;

    /// Declines, at next to no cost, a field that does not seem to repeat itself.
    fn encode<T: Real>(
        &mut self,
        views: &[View<'_, T>],
        Challenge { bound, bytes_to_beat }: Challenge,
        context: &Context<'_>,
        out: &mut Vec<u8>,
    ) -> Option<Encoded> {
        if !repeats_itself(views, bound) {
            return None;
        }
        let mut lattice = Lattice::choose(bound, &lorenzo::gather(views, T::from_f64(f64::NAN)));
        lattice.axes = self.best_axes(views, lattice, context);
        let cells = scan::cells(views);
        let codes = room(&mut self.codes, cells + BLOCK);
        let Quantized { body, range } = self.kernels.quantize(views, lattice, context, codes)?;
        self.trial.clear();
        write::<T>(&body, &codes[..cells], Effort::Quick, &mut self.trial);
        // More effort seldom gains a third.
        if 2 * self.trial.len() > 3 * bytes_to_beat {
            return None;
        }
        let start = out.len();
        write::<T>(&body, &codes[..cells], Effort::Thorough, out);
        if self.trial.len() < out.len() - start {
            out.truncate(start);
            out.extend(&self.trial);
        }
        (out.len() - start < bytes_to_beat).then_some(Encoded::new(range))
    }

    fn decode<T: Real>(
        &mut self,
        isa: Isa,
        input: &mut Reader<'_>,
        boxes: &[IndexBox],
        out: &mut [T],
    ) -> Result<(), Malformed> {
        let body = Body::read_with::<T>(read_bytes, input, out.len())?;
        let codes = room(&mut self.codes, out.len() + BLOCK);
        read_bytes(input, &mut codes[..out.len()])?;
        self.kernels.restore(isa, boxes, &body, codes, out)
    }
}
