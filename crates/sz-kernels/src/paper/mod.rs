//! The codecs of the AMRIC paper (Wang et al., SC '23), and the steps that they share.
//!
//! Both cut the boxes into unit blocks, predict each value from restored ones, quantize the
//! difference, and code all of a chunk's differences with one Huffman table and then zstd.
//! `docs/format/paper.md` describes the bytes.

mod blocks;
mod flags;
mod interp;
mod lr;
mod predictor;
mod quantizer;
mod residuals;
#[cfg(feature = "study")]
#[doc(hidden)]
pub mod study;
#[cfg(test)]
mod tests;
mod transfer;

use crate::contract::{Coder, Context, Encoded, Tolerance};
use crate::simd::Isa;
use amric_core::wire::{Malformed, Reader};
use amric_core::{IndexBox, Real, View};
use blocks::UNITS;
use predictor::{Predictor, UnitBlocks};
use quantizer::Quantizer;
use residuals::Residuals;
use transfer::Packed;

/// The `sz-lr` codec and its buffers.
pub type SzLr = Paper<lr::LorenzoRegression>;
/// The `sz-interp` codec and its buffers.
pub type SzInterp = Paper<interp::Interpolation>;

/// One of the paper's codecs, named by its predictor.
#[derive(Default)]
pub struct Paper<P> {
    predictor: P,
    residuals: Residuals,
}

impl<P: Predictor> Paper<P> {
    /// Writes all that follows the unit.
    fn encode_units<T: Real>(
        &mut self,
        isa: Isa,
        boxes: &[View<'_, T>],
        tolerance: Tolerance,
        unit: usize,
        out: &mut Vec<u8>,
    ) -> Option<()> {
        let quantizer = Quantizer::new(tolerance, T::PRECISION)?;
        let regions: Vec<IndexBox> = boxes.iter().map(|view| view.region).collect();
        let units = UnitBlocks { blocks: &blocks::cut(&regions, unit), unit, quantizer, isa };
        let mut choices = Vec::new();
        self.residuals.clear();
        self.predictor.encode(&units, &boxes, &mut self.residuals, &mut choices);
        self.residuals.write(T::PRECISION, out);
        out.extend_from_slice(&choices);
        Some(())
    }

    /// Reads all that follows the unit.
    fn decode_units<T: Real>(
        &mut self,
        isa: Isa,
        input: &mut Reader<'_>,
        boxes: &[IndexBox],
        tolerance: Tolerance,
        unit: usize,
        out: &mut [T],
    ) -> Result<(), Malformed> {
        let quantizer = Quantizer::new(tolerance, T::PRECISION)
            .ok_or(Malformed("the bound or range is beyond this codec"))?;
        let mut supply = self.residuals.read(input, T::PRECISION, out.len())?;
        let units = UnitBlocks { blocks: &blocks::cut(boxes, unit), unit, quantizer, isa };
        self.predictor.decode(&units, input, &mut supply, &mut Packed::new(boxes, out))?;
        supply.finish()
    }
}

impl<P: Predictor> Coder for Paper<P> {
    type Goal = f64;

    fn encode<T: Real>(
        &mut self,
        boxes: &[View<'_, T>],
        bound: f64,
        context: &Context<'_>,
        out: &mut Vec<u8>,
    ) -> Option<Encoded> {
        let tolerance = Tolerance::measure(context.isa, boxes, bound)?;
        let unit = blocks::usable_unit(context.unit);
        tolerance.write::<T>(out);
        out.push(unit as u8);
        self.encode_units(context.isa, boxes, tolerance, unit, out)?;
        Some(Encoded::new(tolerance.range))
    }

    fn decode<T: Real>(
        &mut self,
        isa: Isa,
        input: &mut Reader<'_>,
        boxes: &[IndexBox],
        out: &mut [T],
    ) -> Result<(), Malformed> {
        let tolerance = Tolerance::read_varied::<T>(input)?;
        let unit = usize::from(input.byte()?);
        if !UNITS.contains(&unit) {
            return Err(Malformed("the side of a unit block is out of range"));
        }
        self.decode_units(isa, input, boxes, tolerance, unit, out)
    }
}
