//! The `balanced` codec: spline interpolation across neighbouring boxes, with context-modelled ANS.
//!
//! The boxes are covered with small blocks, and sixteen blocks at a time are coded side by side,
//! one in each vector lane. Ragged levels thus fill the lanes as well as one large array does, and
//! a cell can depend on any earlier cell of its block. `docs/format/balanced.md` defines the bytes.

mod activity;
mod anchors;
mod context;
mod fit;
mod grid;
mod intake;
mod kernels;
mod parameters;
mod passes;
mod smoothness;
mod spline;
mod staging;
mod sweep;
#[cfg(test)]
mod tests;
mod tiles;
mod traces;
mod tune;

use crate::codec::Codec;
use crate::contract::{Coder, Context, Encoded, Tolerance};
use crate::entropy::rans::{self, RansReader, RansWriter};
use crate::exact_runs::ExactRuns;
use crate::points::Lattice;
use crate::simd::Isa;
use amric_core::wire::{Malformed, Reader};
use amric_core::{IndexBox, Precision, Real, View};
use intake::Intake;
use smoothness::Smoothness;
use sweep::Sweep;
use tiles::TiledChunk;

/// The `balanced` codec and its buffers.
#[derive(Default)]
pub struct Balanced {
    grid: grid::BlockGrid,
    schedules: passes::Schedules,
    tiles: tiles::Tiles,
    sweep: Sweep,
    buffers: rans::Buffers,
}

impl Coder for Balanced {
    type Goal = f64;

    /// Declines a bound that is too tight for its lattice, and boxes too scattered for its blocks.
    fn encode<T: Real>(
        &mut self,
        boxes: &[View<'_, T>],
        bound: f64,
        context: &Context<'_>,
        out: &mut Vec<u8>,
    ) -> Option<Encoded> {
        let Self { grid, schedules, tiles, sweep, buffers } = self;
        let isa = context.isa;
        let regions: Vec<IndexBox> = boxes.iter().map(|view| view.region).collect();
        if !grid.plan(&regions) {
            return None;
        }
        let Intake { tolerance, lattice, fixed, finite } =
            Intake::stage(isa, grid, boxes, bound, tiles)?;
        let smoothness = Smoothness::new(boxes, &lattice);
        let axes = smoothness.axes(grid.bits);
        let schedule = schedules.get(grid, &axes);
        sweep.tuner.begin(smoothness.roughness(axes[axes.len() - 1]), context.cancel_bias);

        let mut exact = ExactRuns::default();
        if !finite {
            let values = boxes.iter().flat_map(View::rows).flatten().enumerate();
            let special = values.filter(|(_, value)| !value.to_f64().is_finite());
            special.for_each(|(cell, &value)| exact.push(cell, value));
            grid.remove(&exact);
        }
        tolerance.write::<T>(out);
        passes::write_axes(&axes, out);
        exact.write::<T>(out);
        let mut chunk = TiledChunk { isa, grid, schedule, lattice, tiles };
        chunk.load();
        write(sweep, &mut chunk, RansWriter::new(buffers), out);
        Some(Encoded {
            variant: fixed.then_some(Codec::BalancedFixed),
            ..Encoded::new(tolerance.range)
        })
    }

    fn decode<T: Real>(
        &mut self,
        isa: Isa,
        input: &mut Reader<'_>,
        boxes: &[IndexBox],
        out: &mut [T],
    ) -> Result<(), Malformed> {
        self.decode_on(Lattice::new, isa, input, boxes, out)
    }
}

impl Balanced {
    /// Decodes a body whose points lie on this kind of lattice.
    pub fn decode_on<T: Real>(
        &mut self,
        lattice: fn(Tolerance, Precision) -> Option<Lattice>,
        isa: Isa,
        input: &mut Reader<'_>,
        boxes: &[IndexBox],
        out: &mut [T],
    ) -> Result<(), Malformed> {
        let Self { grid, schedules, tiles, sweep, buffers } = self;
        let tolerance = Tolerance::read_varied::<T>(input)?;
        let lattice = lattice(tolerance, T::PRECISION).filter(|_| grid.plan(boxes));
        let lattice =
            lattice.ok_or(Malformed("the codec does not serve this bound or these boxes"))?;
        let schedule = schedules.get(grid, &passes::read_axes(input, grid)?);
        let exact = ExactRuns::read::<T>(input, boxes.iter().map(IndexBox::cells).sum())?;
        grid.remove(&exact);

        tiles.prepare(grid);
        let mut chunk = TiledChunk { isa, grid, schedule, lattice, tiles };
        read(sweep, &mut chunk, RansReader::new(input, buffers)?)?;
        chunk.store(out);
        exact.patch(out);
        Ok(())
    }
}

// These two are not generic, so the passes are compiled once for both precisions.

#[inline(never)]
fn write(
    sweep: &mut Sweep,
    chunk: &mut TiledChunk<'_>,
    mut writer: RansWriter<'_>,
    out: &mut Vec<u8>,
) {
    sweep.run(chunk, &mut writer);
    writer.finish(chunk.isa, out);
}

#[inline(never)]
fn read(
    sweep: &mut Sweep,
    chunk: &mut TiledChunk<'_>,
    mut reader: RansReader<'_>,
) -> Result<(), Malformed> {
    sweep.run(chunk, &mut reader);
    reader.finish()
}
