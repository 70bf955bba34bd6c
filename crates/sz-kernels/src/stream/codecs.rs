//! One of each codec, the dispatch to them, and what happens when one declines.

use super::storage::is_bulky;
use super::summary::Summary;
use crate::balanced::Balanced;
use crate::codec::Codec;
use crate::contract::{Coder, Context, Encoded};
use crate::fast::Fast;
use crate::lossless::Lossless;
use crate::paper::{SzInterp, SzLr};
use crate::scan;
use crate::settings::Preset;
use crate::simd::Isa;
use crate::verbatim::{Constant, Raw};
use amric_core::wire::{Malformed, Reader};
use amric_core::{IndexBox, Real, View};

/// The bound whose lattice is the whole numbers.
const WHOLE_NUMBERS: f64 = 0.5;

/// The codecs and their buffers.
#[derive(Default)]
pub struct Codecs {
    fast: Fast,
    lossless: Lossless,
    balanced: Balanced,
    sz_lr: SzLr,
    sz_interp: SzInterp,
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
        let raw_end = out.len() + scan::cells(boxes) * size_of::<T>();
        let smaller = attempt(out, |out| {
            self.lossless.encode(boxes, (), context, out).filter(|_| out.len() < raw_end)
        });
        match smaller {
            Some(encoded) => Summary::exact(Codec::Lossless, encoded),
            None => {
                let encoded = Raw.encode(boxes, (), context, out).expect("raw declines nothing");
                Summary::exact(Codec::Raw, encoded)
            }
        }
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
        let size = out.len() - start;
        // Steps, and fields that do not vary along an axis, suit Lorenzo prediction better.
        let try_fast = match first {
            Some(_) => preset == Preset::Balanced && Fast::estimate(boxes, bound) < size,
            None => preset != Preset::Fast,
        };
        let second = attempt(out, |out| {
            let encoded = try_fast.then(|| self.fast.encode(boxes, bound, context, out))??;
            (first.is_none() || out.len() - start - size < size).then_some(encoded)
        });
        if let Some(encoded) = second {
            out.drain(start..start + size);
            return Some(Summary::lossy(Codec::Fast, encoded));
        }
        first.map(|encoded| Summary::lossy(preset.codec(), encoded))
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
        }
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
            Codec::Fast => self.fast.decode(isa, input, boxes, out),
            Codec::SzLr => self.sz_lr.decode(isa, input, boxes, out),
            Codec::SzInterp => self.sz_interp.decode(isa, input, boxes, out),
            Codec::Balanced => self.balanced.decode(isa, input, boxes, out),
        }
    }
}
