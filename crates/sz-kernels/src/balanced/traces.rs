//! What coded targets leave for their neighbours in the same pass, within and across blocks.

use super::grid::BlockGrid;
use super::passes::{Pass, TRACE_ROWS};
use super::spline::Interpolant;
use crate::buffer::room;
use crate::simd::{Floats, Groups, InstructionSet, LANES, Move, NO_SLOT, Row, fetch};
use std::cell::Cell;

/// A neighbour that is missing or not yet coded has this many times the nearest prior as its energy.
const ENERGY_PER_PRIOR: f32 = 2.5;

/// A target's distance from the spline, and its energy: a running mean of the sizes of codes.
pub type Trace = [Row; TRACE_ROWS];

/// The traces that bear on one target. Its neighbour on the line is not among them, so that a
/// decoder can look up one target's token before it has the last one's.
#[derive(Clone, Copy)]
pub struct Neighbours<S: InstructionSet> {
    /// One line back, one plane back, and both.
    pub residuals: [Floats<S>; 3],
    /// One line back and one plane back.
    pub energies: [Floats<S>; 2],
}

/// The traces of one plane of targets, and those of their neighbours.
pub struct Around<'a> {
    own: &'a [Cell<Trace>],
    beside: &'a [Cell<Trace>],
    behind: &'a [Cell<Trace>],
    across: &'a [Cell<Trace>],
}

impl<'a> Around<'a> {
    #[inline(always)]
    pub fn new(pass: &Pass, traces: &'a mut [Trace], plane: usize) -> Self {
        let traces = Cell::from_mut(traces).as_slice_of_cells();
        let from = |first: usize| &traces[first..][..pass.shape[0] * pass.shape[1]];

        Self {
            own: from(pass.traces_at(1, plane + 1)),
            beside: from(pass.traces_at(0, plane + 1)),
            behind: from(pass.traces_at(1, plane)),
            across: from(pass.traces_at(0, plane)),
        }
    }

    #[inline(always)]
    pub fn near<S: InstructionSet>(&self, simd: S, i: usize) -> Neighbours<S> {
        let (beside, behind) = (self.beside[i].get(), self.behind[i].get());
        Neighbours {
            residuals: [
                beside[0].get(simd),
                behind[0].get(simd),
                self.across[i].get()[0].get(simd),
            ],
            energies: [beside[1].get(simd), behind[1].get(simd)],
        }
    }

    #[inline(always)]
    pub fn leave<S: InstructionSet>(&self, i: usize, residual: Floats<S>, energy: Floats<S>) {
        self.own[i].set([Row(residual.to_array()), Row(energy.to_array())]);
    }
}

/// The traces of the group in hand, and of the upper faces of the earlier groups.
#[derive(Default)]
pub struct Traces {
    own: Vec<Trace>,
    /// One set of zeros that serves all quiet groups, and then a ring with the faces of the latest
    /// live ones. No group looks back further than the grid's reach, and so short a ring stays cached.
    faces: Vec<Row>,
    /// For each earlier group, which set of faces is its own.
    sets: Vec<u32>,
    /// The set that was written last.
    latest: u32,
}

impl Traces {
    pub fn begin(&mut self, pass: &Pass) {
        room(&mut self.faces, pass.face_rows.len()).fill(Row::ZERO);
        self.sets.clear();
        self.latest = 0;
    }

    /// The traces for the next group, with their border filled.
    #[inline(always)]
    pub fn open<S: InstructionSet>(
        &mut self,
        simd: S,
        grid: &BlockGrid,
        pass: &Pass,
        interpolants: &[Interpolant],
    ) -> &mut [Trace] {
        let own = room(&mut self.own, pass.traces_at(0, pass.shape[2] + 1));
        for &Move { from: target, to: border } in &pass.border {
            let [residual, energy] = &mut own[usize::from(border)];
            residual.set(Floats::splat(simd, 0.0));
            energy.set(interpolants[usize::from(target)].prior.get(simd) * ENERGY_PER_PRIOR);
        }
        for (&axis, moves) in pass.axes[1..].iter().zip(&pass.face_moves) {
            let mut from = grid.below[axis][self.sets.len()];
            for slot in &mut from {
                let set = self.sets.get(*slot as usize / LANES);
                *slot = set.map_or(NO_SLOT, |set| set * LANES as u32 + *slot % LANES as u32);
            }
            let faces = Groups { rows: &self.faces, stride: pass.face_rows.len() };
            fetch(simd, &from, faces, moves, own.as_flattened_mut(), None);
        }
        own
    }

    /// Keeps the faces of the group that was opened.
    #[inline(always)]
    pub fn close<S: InstructionSet>(&mut self, simd: S, grid: &BlockGrid, pass: &Pass) {
        self.latest = if self.latest as usize == grid.reach { 1 } else { self.latest + 1 };
        self.sets.push(self.latest);
        let first = self.latest as usize * pass.face_rows.len();
        let faces = &mut room(&mut self.faces, first + pass.face_rows.len())[first..];
        let own = self.own.as_flattened();
        for (face, &row) in faces.iter_mut().zip(&pass.face_rows) {
            face.set(own[usize::from(row)].get(simd));
        }
    }

    /// Passes over a group with no residuals.
    pub fn skip(&mut self) {
        self.sets.push(0);
    }
}
