//! The `balanced` codec: spline interpolation across neighbouring boxes, with context-modelled ANS.
//!
//! The boxes are covered with small blocks, and sixteen blocks at a time are coded side by side,
//! one in each vector lane. Ragged levels thus fill the lanes as well as one large array does, and
//! a cell can depend on any earlier cell of its block. `docs/format/balanced.md` defines the bytes.

mod activity;
mod anchors;
mod ans;
mod context;
mod grid;
mod kernels;
mod lattice;
mod passes;
mod recipe;
mod side;
mod simd;
mod special;
mod spline;
mod survey;
mod sweep;
mod tables;
mod tiles;
mod traces;
mod tune;

use crate::codec::{Lossy, Tolerance};
use amr_core::wire::{Malformed, Reader};
use amr_core::{IndexBox, Real, View};
use ans::{Channel, Source, Writer};
use fearless_simd::Level;
use lattice::Lattice;
use passes::Schedule;
use special::Specials;
use survey::ORDERS;
use sweep::{Field, Sweep};

/// The `balanced` codec and its buffers.
pub struct Balanced {
    level: Level,
    grid: grid::Grid,
    schedules: passes::Schedules,
    tiles: tiles::Tiles,
    sweep: Sweep,
    buffers: ans::Buffers,
}

impl Default for Balanced {
    fn default() -> Self {
        Self::with_level(Level::new())
    }
}

impl Balanced {
    pub(crate) fn with_level(level: Level) -> Self {
        let (grid, schedules, tiles, sweep, buffers) = Default::default();
        Self { level, grid, schedules, tiles, sweep, buffers }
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
        let Self { level, grid, schedules, tiles, sweep, buffers } = self;
        let regions: Vec<IndexBox> = boxes.iter().map(|view| view.region).collect();
        let Some(lattice) = Lattice::new(tolerance, T::PRECISION).filter(|_| grid.plan(&regions))
        else {
            return false;
        };
        let order = survey::axis_order(boxes, &lattice);
        let schedule = schedules.get(grid, ORDERS[order]);
        tiles.prepare(grid);
        let finite = tiles.load(*level, (grid, schedule, lattice), boxes);
        let specials = if finite { Specials::default() } else { Specials::find(boxes) };
        specials.remove_from(grid);

        let mut writer = Writer::new(buffers);
        if specials.exchange(writer.side(), usize::MAX, size_of::<T>()).is_err() {
            return false;
        }
        out.push(order as u8);
        write(sweep, Field { level: *level, grid, lattice, tiles }, schedule, writer, out);
        true
    }

    fn decode<T: Real>(
        &mut self,
        input: &mut Reader<'_>,
        boxes: &[IndexBox],
        tolerance: Tolerance,
        out: &mut [T],
    ) -> Result<(), Malformed> {
        let Self { level, grid, schedules, tiles, sweep, buffers } = self;
        let lattice = Lattice::new(tolerance, T::PRECISION).filter(|_| grid.plan(boxes));
        let lattice =
            lattice.ok_or(Malformed("the codec does not serve this bound or these boxes"))?;
        let order =
            ORDERS.get(usize::from(input.byte()?)).ok_or(Malformed("the axis order is unknown"))?;
        let schedule = schedules.get(grid, *order);
        let mut source = Source::new(input, buffers)?;
        let values = boxes.iter().map(IndexBox::cells).sum();
        let specials = Specials::default().exchange(source.side(), values, size_of::<T>())?;
        specials.remove_from(grid);

        tiles.prepare(grid);
        read(sweep, Field { level: *level, grid, lattice, tiles }, schedule, source)?;
        tiles.store(*level, (grid, schedule, lattice), out);
        specials.restore(out);
        Ok(())
    }
}

// These two are not generic, so the kernels are compiled once, in this crate.

#[inline(never)]
fn write(
    sweep: &mut Sweep,
    field: Field<'_>,
    schedule: &Schedule,
    mut writer: Writer<'_>,
    out: &mut Vec<u8>,
) {
    let level = field.level;
    sweep.run(field, schedule, &mut writer);
    writer.finish(level, out);
}

#[inline(never)]
fn read(
    sweep: &mut Sweep,
    field: Field<'_>,
    schedule: &Schedule,
    mut source: Source<'_>,
) -> Result<(), Malformed> {
    sweep.run(field, schedule, &mut source);
    source.finish()
}
