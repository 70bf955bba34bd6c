//! The stages of encoding and decoding on the CPU, in their order.

use super::body::{Goal, Head};
use super::measure::Measurement;
use super::pieces::{TileCoder, pieces};
use super::quantize::{dequantize, find_corrections, quantize, settle};
use super::staging::{load, store};
use super::transform::Transform;
use super::trial::{Outcome, Trial};
use crate::buffer::{Reals, room};
use crate::contract::{Coder, Context, Encoded};
use crate::entropy::rans::{Buffers, RansReader, RansWriter};
use crate::rms::Limit;
use crate::scan;
use crate::simd::{Isa, Row, dispatch};
use amric_core::wire::{Malformed, Put, Reader};
use amric_core::{IndexBox, Real, View};

/// The `mgard` codec and its buffers.
#[derive(Default)]
pub struct Mgard {
    blocks: Blocks,
    /// The unquantized coefficients, while steps are tried.
    coefficients: Vec<Row>,
    restored: Reals,
}

/// The stages that are alike for both precisions, and their buffers.
#[derive(Default)]
struct Blocks {
    /// The grid's blocks, as points or as coefficients.
    values: Vec<Row>,
    /// The codes of the grid's blocks, and then those of the corrections.
    codes: Vec<Row>,
    transform: Transform,
    rans: Buffers,
}

impl Coder for Mgard {
    type Goal = Goal;

    fn encode<T: Real>(
        &mut self,
        boxes: &[View<'_, T>],
        goal: Goal,
        context: &Context<'_>,
        out: &mut Vec<u8>,
    ) -> Option<Encoded> {
        let isa = context.isa;
        let regions: Vec<IndexBox> = boxes.iter().map(|view| view.region).collect();
        let range = scan::range(isa, boxes);
        let mut head = Head::new::<T>(&regions, goal, range)?;
        self.blocks.prepare(&head);
        let points = bytemuck::cast_slice_mut(&mut self.blocks.values);
        let (placement, lattice) = (&head.grid.placement, head.lattice);
        if !dispatch!(isa, portable simd => load(simd, placement, lattice, boxes, points)) {
            let values = boxes.iter().flat_map(View::rows).flatten().enumerate();
            let special = values.filter(|(_, value)| !value.to_f64().is_finite());
            special.for_each(|(cell, &value)| head.exact.push(cell, value));
            head.grid.remove(&head.exact);
        }
        let encoded = match goal {
            Goal::Pointwise(_) => {
                self.blocks.quantize_within_bound(isa, &mut head);
                Encoded::new(range)
            }
            Goal::Rms(limit) => self.quantize_within_limit(boxes, limit, context, &mut head)?,
        };
        head.write::<T>(out);
        self.blocks.write_codes(isa, &head, out);
        Some(encoded)
    }

    fn decode<T: Real>(
        &mut self,
        isa: Isa,
        input: &mut Reader<'_>,
        boxes: &[IndexBox],
        out: &mut [T],
    ) -> Result<(), Malformed> {
        let head = Head::read::<T>(input, boxes)?;
        self.blocks.prepare(&head);
        self.blocks.read_codes(isa, &head, input)?;
        self.blocks.restore(isa, &head, out);
        head.exact.patch(out);
        Ok(())
    }
}

impl Mgard {
    /// Tries steps until the values, restored as a decoder will, meet the limit.
    fn quantize_within_limit<T: Real>(
        &mut self,
        boxes: &[View<'_, T>],
        limit: Limit,
        context: &Context<'_>,
        head: &mut Head,
    ) -> Option<Encoded> {
        let Self { blocks, coefficients, restored } = self;
        let (isa, restored) = (context.isa, restored.room(scan::cells(boxes)));
        let mut trial = Trial::start(head, limit, context.coverage)?;
        blocks.transform.decompose(isa, &head.grid, &mut blocks.values);
        std::mem::swap(coefficients, &mut blocks.values);
        blocks.prepare(head);
        loop {
            quantize_all(isa, head, coefficients, &mut blocks.codes);
            blocks.restore(isa, head, restored);
            let found = Measurement::new(isa, boxes, restored, context.coverage, limit.rms);
            match trial.judge(head, &found) {
                Outcome::Done(encoded) => return Some(encoded),
                Outcome::Again => {}
                Outcome::Declined => return None,
            }
        }
    }
}

/// The rows of the grid's blocks.
fn grid_rows(head: &Head) -> usize {
    head.grid.blocks.len() * head.grid.shape().rows()
}

fn quantize_all(isa: Isa, head: &mut Head, coefficients: &[Row], codes: &mut [Row]) {
    let (steps, coefficients) = (head.tile_steps(), &coefficients[..grid_rows(head)]);
    let Head { grid, classes, .. } = head;
    dispatch!(isa, simd => quantize(simd, grid, &steps, coefficients, codes, classes));
}

impl Blocks {
    /// Makes room. What the buffers hold is left over from earlier chunks.
    fn prepare(&mut self, head: &Head) {
        room(&mut self.values, grid_rows(head));
        room(&mut self.codes, head.classes.len() * head.grid.shape().rows());
    }

    /// Codes the points that have been loaded, recomposes them, and corrects those that miss.
    fn quantize_within_bound(&mut self, isa: Isa, head: &mut Head) {
        let rows = grid_rows(head);
        let corrections = rows..rows + head.grid.finest().len() * head.grid.shape().rows();
        // The points wait where their corrections will be.
        self.codes[corrections.clone()].copy_from_slice(&self.values[..corrections.len()]);
        self.transform.decompose(isa, &head.grid, &mut self.values);
        quantize_all(isa, head, &self.values, &mut self.codes);
        self.recompose(isa, head);
        let Head { grid, lattice, classes, .. } = head;
        let (points, classes) = (&mut self.codes[corrections], &mut classes[grid.blocks.len()..]);
        dispatch!(isa, simd => find_corrections(simd, grid, lattice, &self.values, points, classes));
    }

    /// Takes the codes to the values of level 0, as they are before any rounding or correction.
    fn recompose(&mut self, isa: Isa, head: &Head) {
        let (steps, values) = (head.tile_steps(), &mut self.values[..grid_rows(head)]);
        let Head { grid, classes, .. } = head;
        dispatch!(isa, simd => dequantize(simd, grid, &steps, &self.codes, classes, values));
        self.transform.recompose(isa, grid, values);
    }

    /// Takes the codes to points of the lattice.
    fn restore_points(&mut self, isa: Isa, head: &Head) -> &[f32] {
        self.recompose(isa, head);
        let Head { grid, lattice, classes, .. } = head;
        let (corrections, classes) =
            (&self.codes[grid_rows(head)..], &classes[grid.blocks.len()..]);
        dispatch!(isa, simd => settle(simd, grid, lattice, corrections, classes, &mut self.values));
        bytemuck::cast_slice(&self.values)
    }

    /// Takes the codes to the finite values, box after box.
    fn restore<T: Real>(&mut self, isa: Isa, head: &Head, out: &mut [T]) {
        let points = self.restore_points(isa, head);
        dispatch!(isa, portable simd => store(simd, &head.grid.placement, head.lattice, points, out));
    }

    fn write_codes(&mut self, isa: Isa, head: &Head, out: &mut Vec<u8>) {
        let mut coder = TileCoder::new(&head.grid, &head.classes);
        for blocks in pieces(&head.classes) {
            let mut writer = RansWriter::new(&mut self.rans);
            dispatch!(isa, simd => coder.piece(simd, blocks, &mut self.codes, &mut writer));
            out.put_varint(writer.escapes() as u64);
            writer.finish(isa, out);
        }
    }

    fn read_codes(
        &mut self,
        isa: Isa,
        head: &Head,
        input: &mut Reader<'_>,
    ) -> Result<(), Malformed> {
        let mut coder = TileCoder::new(&head.grid, &head.classes);
        for blocks in pieces(&head.classes) {
            let escapes = input.varint()?;
            let mut reader = RansReader::new(input, &mut self.rans)?;
            dispatch!(isa, simd => coder.piece(simd, blocks, &mut self.codes, &mut reader));
            if reader.escapes() as u64 != escapes {
                return Err(Malformed("a piece has the wrong number of escapes"));
            }
            reader.finish()?;
        }
        Ok(())
    }
}
