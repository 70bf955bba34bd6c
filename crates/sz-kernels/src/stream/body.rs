//! The stored cells of a chunk: one codec's output, and the map and the shifts around it.

use super::codecs::Codecs;
use super::header::Wrapping;
use super::storage::Method;
use super::summary::Summary;
use crate::codec::Codec;
use crate::conserve;
use crate::contract::{Context, Encoded};
use crate::pwrel::{Knees, Map, PwRel};
use crate::scan;
use crate::simd::Isa;
use amric_core::wire::{Malformed, Reader};
use amric_core::{IndexBox, Real, View};

/// How some cells were coded.
#[derive(Clone, Copy)]
pub struct Coded {
    pub summary: Summary,
    pub wrapping: Wrapping,
}

impl From<Summary> for Coded {
    fn from(summary: Summary) -> Self {
        Self { summary, wrapping: Wrapping::default() }
    }
}

/// The codecs, the map, and their buffers.
#[derive(Default)]
pub struct Body {
    pub isa: Isa,
    pub codecs: Codecs,
    pwrel: PwRel,
}

impl Body {
    /// Appends the values by a lossy method. Gives nothing, and appends nothing, if they are to be
    /// stored exactly.
    pub fn encode_lossy<T: Real>(
        &mut self,
        boxes: &[View<'_, T>],
        method: Method,
        context: &Context<'_>,
        out: &mut Vec<u8>,
    ) -> Option<Coded> {
        match method {
            Method::Constant | Method::Exact => None,
            Method::Absolute { preset, bound, cancel_bias } => {
                let context = Context { cancel_bias, ..*context };
                self.codecs.absolute(preset, boxes, bound, &context, out).map(Coded::from)
            }
            Method::Rms { limit } => {
                self.codecs.within_rms(boxes, limit, context, out).map(Coded::from)
            }
            Method::Rate { bits } => {
                self.codecs.at_rate(boxes, bits, context, out).map(Coded::from)
            }
            Method::Mapped { preset, bound, rewritable } => {
                let range = Some(scan::range(self.isa, boxes)).filter(|r| r.min < r.max)?;
                let largest = if rewritable { f64::MAX } else { range.max.max(-range.min) };
                let map = Map::new::<T>(bound, largest)?;
                let knees = map.knees != Knees::NONE;
                if knees {
                    map.knees.write(out);
                }
                let regions: Vec<_> = boxes.iter().map(|view| view.region).collect();
                let mapped =
                    View::packed(&regions, self.pwrel.split(self.isa, boxes, map, range, out));
                let lossy = self.codecs.absolute(preset, &mapped, map.bound, context, out);
                let inner =
                    lossy.unwrap_or_else(|| self.codecs.exact_floats(&mapped, context, out));
                Some(Coded {
                    summary: Summary::lossy(inner.codec, Encoded::new(range)),
                    wrapping: Wrapping { logarithmic: true, knees, shifted: false },
                })
            }
        }
    }

    /// Takes the stored cells, which are those of `boxes`, from `input`. Returns the knees of their
    /// map, if they have one.
    pub fn decode<T: Real>(
        &mut self,
        codec: Codec,
        wrapping: Wrapping,
        input: &mut Reader<'_>,
        boxes: &[IndexBox],
        out: &mut [T],
    ) -> Result<Option<Knees>, Malformed> {
        let Self { isa, codecs, pwrel } = self;
        let knees = if wrapping.knees {
            Some(Knees::read(input)?)
        } else {
            wrapping.logarithmic.then_some(Knees::NONE)
        };
        match knees {
            Some(knees) => pwrel.join(
                *isa,
                knees,
                input,
                |input, mapped| codecs.decode(codec, *isa, input, boxes, mapped),
                out,
            )?,
            None => codecs.decode(codec, *isa, input, boxes, out)?,
        }
        if wrapping.shifted {
            conserve::apply_shifts(*isa, knees, input, out)?;
        }
        Ok(knees)
    }
}
