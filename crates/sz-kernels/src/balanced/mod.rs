//! The `balanced` codec: spline interpolation across neighbouring boxes, with context-modelled ANS.
//!
//! The boxes are covered with small blocks, and sixteen blocks at a time are coded side by side,
//! one in each vector lane. Ragged levels thus fill the lanes as well as one large array does, and
//! a cell can depend on any earlier cell of its block. `docs/format/balanced.md` defines the bytes.

mod activity;
mod anchors;
mod ans;
mod context;
mod fit;
mod grid;
mod kernels;
mod lattice;
mod passes;
mod recipe;
mod side;
mod simd;
mod spline;
mod survey;
mod sweep;
mod tables;
#[cfg(test)]
mod tests;
mod tiles;
mod traces;
mod tune;

use crate::codec::{Lossy, Tolerance};
use crate::exact_runs::ExactRuns;
use crate::vector::Isa;
use amric_core::wire::{Malformed, Reader};
use amric_core::{IndexBox, Real, View};
use ans::{Source, Writer};
use lattice::Lattice;
use survey::Survey;
use sweep::{Field, Sweep};

/// The `balanced` codec and its buffers.
#[derive(Default)]
pub struct Balanced {
    isa: Isa,
    grid: grid::Grid,
    schedules: passes::Schedules,
    tiles: tiles::Tiles,
    sweep: Sweep,
    buffers: ans::Buffers,
}

impl Balanced {
    /// The codec, set to run on `isa`.
    pub fn on(&mut self, isa: Isa) -> &mut Self {
        self.isa = isa;
        self
    }
}

impl Lossy for Balanced {
    fn encode<T: Real>(
        &mut self,
        boxes: &[View<'_, T>],
        tolerance: Tolerance,
        _: usize,
        out: &mut Vec<u8>,
    ) -> bool {
        let Self { isa, grid, schedules, tiles, sweep, buffers } = self;
        let regions: Vec<IndexBox> = boxes.iter().map(|view| view.region).collect();
        let Some(lattice) = Lattice::new(tolerance, T::PRECISION).filter(|_| grid.plan(&regions))
        else {
            return false;
        };
        let survey = Survey::new(boxes, &lattice);
        let axes = survey.axes(grid.bits);
        let schedule = schedules.get(grid, &axes);
        sweep.tuner.begin(survey.roughness(axes[axes.len() - 1]));

        let mut exact = ExactRuns::default();
        if !(Field { isa: *isa, grid, schedule, lattice, tiles }).load(boxes) {
            let values = boxes.iter().flat_map(View::rows).flatten().enumerate();
            let special = values.filter(|(_, value)| !value.to_f64().is_finite());
            special.for_each(|(cell, &value)| exact.push(cell, value));
            grid.remove(&exact);
        }
        passes::write_axes(&axes, out);
        exact.write::<T>(out);
        write(
            sweep,
            &mut Field { isa: *isa, grid, schedule, lattice, tiles },
            Writer::new(buffers),
            out,
        );
        true
    }

    fn decode<T: Real>(
        &mut self,
        input: &mut Reader<'_>,
        boxes: &[IndexBox],
        tolerance: Tolerance,
        out: &mut [T],
    ) -> Result<(), Malformed> {
        let Self { isa, grid, schedules, tiles, sweep, buffers } = self;
        let lattice = Lattice::new(tolerance, T::PRECISION).filter(|_| grid.plan(boxes));
        let lattice =
            lattice.ok_or(Malformed("the codec does not serve this bound or these boxes"))?;
        let schedule = schedules.get(grid, &passes::read_axes(input, grid)?);
        let exact = ExactRuns::read::<T>(input, boxes.iter().map(IndexBox::cells).sum())?;
        grid.remove(&exact);

        tiles.prepare(grid);
        let mut field = Field { isa: *isa, grid, schedule, lattice, tiles };
        read(sweep, &mut field, Source::new(input, buffers)?)?;
        field.store(out);
        exact.patch(out);
        Ok(())
    }
}

// These two are not generic, so the kernels are compiled once, in this crate.

#[inline(never)]
fn write(sweep: &mut Sweep, field: &mut Field<'_>, mut writer: Writer<'_>, out: &mut Vec<u8>) {
    sweep.run(field, &mut writer);
    writer.finish(field.isa, out);
}

#[inline(never)]
fn read(sweep: &mut Sweep, field: &mut Field<'_>, mut source: Source<'_>) -> Result<(), Malformed> {
    sweep.run(field, &mut source);
    source.finish()
}
