//! One of each codec, the dispatch to them, and what happens when one declines.

use super::storage::is_bulky;
use super::summary::Summary;
use crate::balanced::Balanced;
use crate::codec::Codec;
use crate::contract::{Coder, Context, Encoded};
use crate::fast::{Challenge, Fast, Repeats};
use crate::lossless::{Copies, Lossless};
use crate::mgard::{self, Mgard};
use crate::paper::{SzInterp, SzLr};
use crate::points::Lattice;
use crate::settings::Preset;
use crate::simd::Isa;
use crate::verbatim::{Constant, Raw};
use crate::zfp::Zfp;
use crate::{rms, scan};
use amric_core::wire::{Malformed, Reader};
use amric_core::{IndexBox, Real, View};

/// The bound whose lattice is the whole numbers.
const WHOLE_NUMBERS: f64 = 0.5;

/// The codecs and their buffers.
#[derive(Default)]
pub struct Codecs {
    fast: Fast,
    repeats: Repeats,
    lossless: Lossless,
    copies: Copies,
    balanced: Balanced,
    sz_lr: SzLr,
    sz_interp: SzInterp,
    mgard: Mgard,
    zfp: Zfp,
}

/// Keeps what `encode` appends to `out` only if it gives a result.
pub fn attempt<R>(out: &mut Vec<u8>, encode: impl FnOnce(&mut Vec<u8>) -> Option<R>) -> Option<R> {
    let start = out.len();
    let result = encode(out);
    if result.is_none() {
        out.truncate(start);
    }
    result
}

/// Replaces the body from `start` on by what `encode` appends, if it gives a result and is smaller.
fn if_smaller<R>(
    out: &mut Vec<u8>,
    start: usize,
    encode: impl FnOnce(&mut Vec<u8>) -> Option<R>,
) -> Option<R> {
    let end = out.len();
    let result = attempt(out, |out| encode(out).filter(|_| out.len() - end < end - start))?;
    out.drain(start..end);
    Some(result)
}

impl Codecs {
    /// Appends the values bit for bit: masks and counts as integers, and others as floats.
    pub fn exact<T: Real>(
        &mut self,
        boxes: &[View<'_, T>],
        context: &Context<'_>,
        out: &mut Vec<u8>,
    ) -> Summary {
        let start = out.len();
        let integers = attempt(out, |out| {
            let whole = scan::constant(boxes).is_none()
                && scan::only_counts(boxes)
                && !scan::has_negative_zero(boxes);
            let context = Context { cancel_bias: false, ..*context };
            let encoded =
                whole.then(|| self.fast.encode(boxes, WHOLE_NUMBERS, &context, out))??;
            (!is_bulky::<T>(out.len() - start, scan::cells(boxes))).then_some(encoded)
        });
        match integers {
            Some(encoded) => Summary::exact(Codec::Fast, encoded),
            None => self.exact_floats(boxes, context, out),
        }
    }

    /// Appends the values bit for bit, in no more than their raw size.
    pub fn exact_floats<T: Real>(
        &mut self,
        boxes: &[View<'_, T>],
        context: &Context<'_>,
        out: &mut Vec<u8>,
    ) -> Summary {
        if let Some(encoded) = Constant.encode(boxes, (), context, out) {
            return Summary::exact(Codec::Constant, encoded);
        }
        let start = out.len();
        let raw_end = start + scan::cells(boxes) * size_of::<T>();
        let smaller = attempt(out, |out| {
            self.lossless.encode(boxes, (), context, out).filter(|_| out.len() < raw_end)
        });
        let plain = match smaller {
            Some(encoded) => Summary::exact(Codec::Lossless, encoded),
            None => {
                let encoded = Raw.encode(boxes, (), context, out).expect("raw declines nothing");
                Summary::exact(Codec::Raw, encoded)
            }
        };
        let size = out.len() - start;
        let copies = if_smaller(out, start, |out| self.copies.encode(boxes, size, context, out));
        copies.map_or(plain, |encoded| Summary::exact(Codec::Copies, encoded))
    }

    /// Appends the values within an absolute bound, by the preset's codec or else by `fast`. Unless
    /// two finite values differ, it appends nothing and gives nothing.
    pub fn absolute<T: Real>(
        &mut self,
        preset: Preset,
        boxes: &[View<'_, T>],
        bound: f64,
        context: &Context<'_>,
        out: &mut Vec<u8>,
    ) -> Option<Summary> {
        let start = out.len();
        let first = attempt(out, |out| self.by_preset(preset, boxes, bound, context, out));
        let mut best = match first {
            Some(encoded) => Summary::lossy(preset.codec(), encoded),
            None if preset == Preset::Fast => return None,
            None => {
                let encoded = attempt(out, |out| self.fast.encode(boxes, bound, context, out))?;
                Summary::lossy(Codec::Fast, encoded)
            }
        };
        if preset != Preset::Balanced {
            return Some(best);
        }
        // Steps suit Lorenzo prediction better than splines, and periods a dictionary coder.
        if best.codec != Codec::Fast && Fast::estimate(boxes, bound) < out.len() - start {
            let encoded =
                if_smaller(out, start, |out| self.fast.encode(boxes, bound, context, out));
            best = encoded.map_or(best, |encoded| Summary::lossy(Codec::Fast, encoded));
        }
        let challenge = Challenge { bound, bytes_to_beat: out.len() - start };
        let encoded =
            if_smaller(out, start, |out| self.repeats.encode(boxes, challenge, context, out));
        Some(encoded.map_or(best, |encoded| Summary::lossy(Codec::Repeats, encoded)))
    }

    fn by_preset<T: Real>(
        &mut self,
        preset: Preset,
        boxes: &[View<'_, T>],
        bound: f64,
        context: &Context<'_>,
        out: &mut Vec<u8>,
    ) -> Option<Encoded> {
        match preset {
            Preset::Balanced => self.balanced.encode(boxes, bound, context, out),
            Preset::Fast => self.fast.encode(boxes, bound, context, out),
            Preset::SzLr => self.sz_lr.encode(boxes, bound, context, out),
            Preset::SzInterp => self.sz_interp.encode(boxes, bound, context, out),
            Preset::Mgard => self.mgard.encode(boxes, mgard::Goal::Pointwise(bound), context, out),
        }
    }

    /// Appends the values within a limit on their mean squared error, unless no two finite ones differ.
    pub fn within_rms<T: Real>(
        &mut self,
        boxes: &[View<'_, T>],
        limit: rms::Limit,
        context: &Context<'_>,
        out: &mut Vec<u8>,
    ) -> Option<Summary> {
        match attempt(out, |out| self.mgard.encode(boxes, mgard::Goal::Rms(limit), context, out)) {
            Some(encoded) => Some(Summary::lossy(Codec::Mgard, encoded)),
            None => self.absolute(Preset::Fast, boxes, limit.rms, context, out),
        }
    }

    /// Appends the values in so many bits each, unless that would gain nothing.
    pub fn at_rate<T: Real>(
        &mut self,
        boxes: &[View<'_, T>],
        bits: f64,
        context: &Context<'_>,
        out: &mut Vec<u8>,
    ) -> Option<Summary> {
        let encoded = attempt(out, |out| self.zfp.encode(boxes, bits, context, out))?;
        Some(Summary::lossy(Codec::Zfp, encoded))
    }

    /// Takes one codec's body from `input`, and fills `out`, which has the cells of `boxes`.
    pub fn decode<T: Real>(
        &mut self,
        codec: Codec,
        isa: Isa,
        input: &mut Reader<'_>,
        boxes: &[IndexBox],
        out: &mut [T],
    ) -> Result<(), Malformed> {
        if boxes.is_empty() && codec != Codec::Raw {
            return Err(Malformed("a codec is named for no cells"));
        }
        match codec {
            Codec::Raw => Raw.decode(isa, input, boxes, out),
            Codec::Constant => Constant.decode(isa, input, boxes, out),
            Codec::Lossless => self.lossless.decode(isa, input, boxes, out),
            Codec::Copies => self.copies.decode(isa, input, boxes, out),
            Codec::Fast => self.fast.decode(isa, input, boxes, out),
            Codec::Mgard => self.mgard.decode(isa, input, boxes, out),
            Codec::Zfp => self.zfp.decode(isa, input, boxes, out),
            Codec::Repeats => self.repeats.decode(isa, input, boxes, out),
            Codec::SzLr => self.sz_lr.decode(isa, input, boxes, out),
            Codec::SzInterp => self.sz_interp.decode(isa, input, boxes, out),
            Codec::Balanced => self.balanced.decode(isa, input, boxes, out),
            Codec::BalancedFixed => self.balanced.decode_on(Lattice::fixed, isa, input, boxes, out),
        }
    }
}
