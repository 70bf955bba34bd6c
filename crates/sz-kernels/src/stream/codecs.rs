//! One of each codec, and the dispatch to them.

use crate::balanced::Balanced;
use crate::codec::{Lossy, Tolerance};
use crate::fast::Fast;
use crate::lossless::Lossless;
use crate::paper::{SzInterp, SzLr};
use crate::vector::Isa;
use crate::{Codec, Preset, Settings, scan};
use amric_core::wire::{Malformed, Put, Reader};
use amric_core::{IndexBox, Range, Real, View};

/// The codecs and their buffers.
#[derive(Default)]
pub struct Codecs {
    pub isa: Isa,
    fast: Fast,
    lossless: Lossless,
    balanced: Balanced,
    sz_lr: SzLr,
    sz_interp: SzInterp,
}

impl Codecs {
    /// Appends the values bit for bit, in no more than their raw size.
    pub fn exact<T: Real>(&mut self, views: &[View<'_, T>], out: &mut Vec<u8>) -> Codec {
        if let Some(value) = scan::constant(views) {
            out.put_real(value);
            return Codec::Constant;
        }
        let start = out.len();
        self.lossless.encode(self.isa, views, out);
        if out.len() - start < scan::cells(views) * size_of::<T>() {
            return Codec::Lossless;
        }
        out.truncate(start);
        scan::for_each_slice(views, &mut |values| {
            out.extend(bytemuck::cast_slice::<T, u8>(values))
        });
        Codec::Raw
    }

    /// Appends the values within an absolute bound, by the preset's codec or else by `fast`, and
    /// returns that and their range. Unless two finite values differ, it does neither.
    pub fn lossy<'a, T: Real>(
        &mut self,
        views: &[View<'_, T>],
        bound: f64,
        settings: &Settings,
        uncovered: &dyn Fn() -> Vec<View<'a, T>>,
        out: &mut Vec<u8>,
    ) -> Option<(Codec, Range)> {
        if settings.preset != Preset::Fast && !settings.rewritable {
            let range = Some(scan::range(self.isa, views)).filter(|range| range.min < range.max)?;
            let (start, tolerance, unit) = (out.len(), Tolerance { bound, range }, settings.unit);
            tolerance.write::<T>(out);
            let (codec, done) = match settings.preset {
                Preset::SzLr => (Codec::SzLr, self.sz_lr.encode(views, tolerance, unit, out)),
                Preset::SzInterp => {
                    (Codec::SzInterp, self.sz_interp.encode(views, tolerance, unit, out))
                }
                _ => (
                    Codec::Balanced,
                    self.balanced.on(self.isa).encode(views, tolerance, unit, out),
                ),
            };
            if done {
                // Steps, and fields that do not vary along an axis, suit Lorenzo prediction better.
                let size = out.len() - start;
                if codec == Codec::Balanced && Fast::estimate(views, bound) < size {
                    self.fast.encode(self.isa, views, bound, uncovered, out)?;
                    if out.len() - start - size < size {
                        out.drain(start..start + size);
                        return Some((Codec::Fast, range));
                    }
                    out.truncate(start + size);
                }
                return Some((codec, range));
            }
            out.truncate(start);
        }
        Some((Codec::Fast, self.fast.encode(self.isa, views, bound, uncovered, out)?))
    }

    /// Takes one codec's body from `input`, and fills `out`, which has the cells of `boxes`.
    pub fn decode<T: Real>(
        &mut self,
        codec: Codec,
        input: &mut Reader<'_>,
        boxes: &[IndexBox],
        out: &mut [T],
    ) -> Result<(), Malformed> {
        match codec {
            Codec::Raw => {
                let bytes: &mut [u8] = bytemuck::cast_slice_mut(out);
                bytes.copy_from_slice(input.take(bytes.len())?);
                Ok(())
            }
            _ if boxes.is_empty() => Err(Malformed("a codec is named for no cells")),
            Codec::Constant => input.real().map(|value| out.fill(value)),
            Codec::Lossless => self.lossless.decode(self.isa, input, boxes, out),
            Codec::Fast => self.fast.decode(self.isa, input, boxes, out),
            Codec::SzLr => decode_lossy(&mut self.sz_lr, input, boxes, out),
            Codec::SzInterp => decode_lossy(&mut self.sz_interp, input, boxes, out),
            Codec::Balanced => decode_lossy(self.balanced.on(self.isa), input, boxes, out),
        }
    }
}

fn decode_lossy<T: Real>(
    codec: &mut impl Lossy,
    input: &mut Reader<'_>,
    boxes: &[IndexBox],
    out: &mut [T],
) -> Result<(), Malformed> {
    let tolerance = Tolerance::read::<T>(input)?;
    if tolerance.range.min == tolerance.range.max {
        return Err(Malformed("the range of the values is a single one"));
    }
    codec.decode(input, boxes, tolerance, out)
}
