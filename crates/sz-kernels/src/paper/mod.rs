//! The codecs of the AMRIC paper (Wang et al., SC '23), and the steps that they share.
//!
//! Both cut the boxes into unit blocks, predict each value from restored ones, quantize the
//! difference, and code all of a chunk's differences with one Huffman table and then zstd.
//! `docs/format/paper.md` describes the bytes.

mod blocks;
mod interp;
mod lr;
mod quantizer;
mod residuals;
mod section;
#[cfg(feature = "study")]
#[doc(hidden)]
pub mod study;
#[cfg(test)]
mod tests;
mod transfer;

use crate::codec::{Lossy, Tolerance};
use amric_core::wire::{Malformed, Reader};
use amric_core::{IndexBox, Real, View};
use blocks::{Block, UNITS};
use fearless_simd::Level;
use quantizer::Quantizer;
use residuals::{Residuals, Supply};
use transfer::{Load, Packed, Store};

/// The `sz-lr` codec and its buffers.
pub type SzLr = Paper<lr::LorenzoRegression>;
/// The `sz-interp` codec and its buffers.
pub type SzInterp = Paper<interp::Interpolation>;

/// What a predictor is given in both directions.
struct Job<'a> {
    /// The unit blocks, with those of one shape together.
    blocks: &'a [Block],
    /// The side of a whole unit block.
    unit: usize,
    quantizer: Quantizer,
    level: Level,
}

/// The step in which the two codecs differ. It works in `f64`, so it is compiled once.
trait Predictor {
    /// Adds every cell to `residuals`, and appends its own choices to `out`.
    fn encode(&mut self, job: &Job<'_>, from: &dyn Load, to: &mut Residuals, out: &mut Vec<u8>);

    /// Takes its choices from `input`, and restores every cell.
    fn decode(
        &mut self,
        job: &Job<'_>,
        input: &mut Reader<'_>,
        from: &mut Supply<'_>,
        to: &mut dyn Store,
    ) -> Result<(), Malformed>;
}

/// One of the paper's codecs, named by its predictor.
pub struct Paper<P> {
    predictor: P,
    residuals: Residuals,
    level: Level,
}

impl<P: Default> Default for Paper<P> {
    fn default() -> Self {
        Self { predictor: P::default(), residuals: Residuals::default(), level: Level::new() }
    }
}

#[expect(private_bounds, reason = "the two aliases are the only ways to name this type")]
impl<P: Predictor> Paper<P> {
    /// Writes all that follows the unit.
    fn encode_units<T: Real>(
        &mut self,
        boxes: &[View<'_, T>],
        tolerance: Tolerance,
        unit: usize,
        out: &mut Vec<u8>,
    ) -> Option<()> {
        let quantizer = Quantizer::new(tolerance, T::PRECISION)?;
        let regions: Vec<IndexBox> = boxes.iter().map(|view| view.region).collect();
        let job = Job { blocks: &blocks::cut(&regions, unit), unit, quantizer, level: self.level };
        let mut choices = Vec::new();
        self.residuals.clear();
        self.predictor.encode(&job, &boxes, &mut self.residuals, &mut choices);
        self.residuals.write(T::PRECISION, out);
        out.extend_from_slice(&choices);
        Some(())
    }

    /// Reads all that follows the unit.
    fn decode_units<T: Real>(
        &mut self,
        input: &mut Reader<'_>,
        boxes: &[IndexBox],
        tolerance: Tolerance,
        unit: usize,
        out: &mut [T],
    ) -> Result<(), Malformed> {
        let quantizer = Quantizer::new(tolerance, T::PRECISION)
            .ok_or(Malformed("the bound or range is beyond this codec"))?;
        let mut supply = self.residuals.read(input, T::PRECISION, out.len())?;
        let job = Job { blocks: &blocks::cut(boxes, unit), unit, quantizer, level: self.level };
        self.predictor.decode(&job, input, &mut supply, &mut Packed::new(boxes, out))?;
        supply.finish()
    }
}

impl<P: Predictor> Lossy for Paper<P> {
    fn encode<T: Real>(
        &mut self,
        boxes: &[View<'_, T>],
        tolerance: Tolerance,
        unit: usize,
        out: &mut Vec<u8>,
    ) -> bool {
        let unit = blocks::usable_unit(unit);
        out.push(unit as u8);
        let coded = self.encode_units(boxes, tolerance, unit, out).is_some();
        if !coded {
            out.pop();
        }
        coded
    }

    fn decode<T: Real>(
        &mut self,
        input: &mut Reader<'_>,
        boxes: &[IndexBox],
        tolerance: Tolerance,
        out: &mut [T],
    ) -> Result<(), Malformed> {
        let unit = usize::from(input.byte()?);
        if !UNITS.contains(&unit) {
            return Err(Malformed("the side of a unit block is out of range"));
        }
        self.decode_units(input, boxes, tolerance, unit, out)
    }
}
