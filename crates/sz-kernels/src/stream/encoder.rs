//! Turns boxes of values into a chunk.

use super::{Error, Layout, header};
use crate::balanced::Balanced;
use crate::codec::{Lossy, Tolerance};
use crate::paper::{SzInterp, SzLr};
use crate::{Bound, Codec, Preset, Settings};
use amr_core::wire::Put;
use amr_core::{Range, Real, View};

/// What the encoder learnt about a chunk.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Summary {
    /// The range of the finite values, dropped ones included.
    pub range: Range,
    /// The codec that was used.
    pub codec: Codec,
    /// Whether every value comes back bit for bit.
    pub exact: bool,
}

/// Encodes chunks, reusing its buffers. Keep one per thread.
#[derive(Default)]
pub struct Encoder {
    balanced: Balanced,
    sz_lr: SzLr,
    sz_interp: SzInterp,
}

impl Encoder {
    /// Replaces `out` with the chunk of `boxes`, which are the views of the layout's boxes.
    pub fn encode<T: Real>(
        &mut self,
        layout: &Layout,
        boxes: &[View<'_, T>],
        settings: &Settings,
        out: &mut Vec<u8>,
    ) -> Result<Summary, Error> {
        let values = boxes.iter().flat_map(View::rows).flatten().map(|v| v.to_f64());
        let range =
            values.filter(|v| v.is_finite()).map(Range::at).fold(Range::EMPTY, Range::union);
        if let Bound::Abs(bound) = settings.bound
            && bound > 0.0
            && range.min < range.max
        {
            let codec = match settings.preset {
                Preset::SzLr => Codec::SzLr,
                Preset::SzInterp => Codec::SzInterp,
                _ => Codec::Balanced,
            };
            out.clear();
            header::begin(codec, T::PRECISION, layout, out);
            [bound, range.min, range.max].into_iter().for_each(|v| out.put_real(v));
            let (tolerance, unit) = (Tolerance { bound, range }, settings.unit);
            if match codec {
                Codec::SzLr => self.sz_lr.encode(boxes, tolerance, unit, out),
                Codec::SzInterp => self.sz_interp.encode(boxes, tolerance, unit, out),
                _ => self.balanced.encode(boxes, tolerance, unit, out),
            } {
                header::seal(out);
                return Ok(Summary { range, codec, exact: false });
            }
        }
        out.clear();
        header::begin(Codec::Raw, T::PRECISION, layout, out);
        for row in boxes.iter().flat_map(View::rows) {
            out.extend_from_slice(bytemuck::cast_slice(row));
        }
        header::seal(out);
        Ok(Summary { range, codec: Codec::Raw, exact: true })
    }
}
