//! Each stored cell's original value, restored value and weight, side by side.

use crate::buffer::{Reals, room};
use crate::layout::{BoxWeights, Layout};
use crate::scan::to_bits;
use amric_core::{Real, View};
use std::ops::Range;

/// Long runs of cells are taken in batches of this many, which stay in the first cache.
const BATCH: usize = 1024;
/// Cell `i` of a batch is added to partial sum `i % WAYS`. The compiler may then use vectors of any
/// width, and no instruction set changes a sum.
pub const WAYS: usize = 8;

/// Some cells.
#[derive(Clone, Copy)]
pub struct Cells<'a, T> {
    pub originals: &'a [T],
    pub restored: &'a [T],
    pub weights: &'a [f64],
}

/// One cell.
#[derive(Clone, Copy)]
pub struct Cell<T> {
    pub original: f64,
    pub restored: T,
    pub weight: f64,
}

impl<T: Real> Cells<'_, T> {
    #[inline(always)]
    pub fn get(&self, i: usize) -> Cell<T> {
        Cell {
            original: self.originals[i].to_f64(),
            restored: self.restored[i],
            weight: self.weights[i],
        }
    }

    /// Visits each run of cells whose restored values have the same bits, with those.
    pub fn for_equal_runs(&self, mut visit: impl FnMut(u64, Cells<'_, T>)) {
        let mut start = 0;
        for restored in self.restored.chunk_by(|a, b| to_bits(*a) == to_bits(*b)) {
            let run = start..start + restored.len();
            start = run.end;
            visit(
                to_bits(restored[0]),
                Cells {
                    originals: &self.originals[run.clone()],
                    restored,
                    weights: &self.weights[run],
                },
            );
        }
    }

    /// Visits each cell with its way.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(usize, Cell<T>)) {
        let (originals, restored) =
            (self.originals.as_chunks::<WAYS>().0, self.restored.as_chunks::<WAYS>().0);
        let (weights, rest) = self.weights.as_chunks::<WAYS>();
        for ((originals, restored), weights) in originals.iter().zip(restored).zip(weights) {
            for way in 0..WAYS {
                visit(way, Cells { originals, restored, weights }.get(way));
            }
        }
        for way in 0..rest.len() {
            visit(way, self.get(weights.len() * WAYS + way));
        }
    }
}

/// Cells that have been set aside.
#[derive(Default)]
pub struct CellList<T> {
    originals: Vec<T>,
    restored: Vec<T>,
    weights: Vec<f64>,
}

impl<T: Real> CellList<T> {
    pub fn extend(&mut self, cells: Cells<'_, T>) {
        self.originals.extend_from_slice(cells.originals);
        self.restored.extend_from_slice(cells.restored);
        self.weights.extend_from_slice(cells.weights);
    }

    pub fn cells(&self) -> Cells<'_, T> {
        Cells { originals: &self.originals, restored: &self.restored, weights: &self.weights }
    }
}

/// The buffers of a [`Gatherer`].
#[derive(Default)]
pub struct Buffers {
    originals: Reals,
    weights: Vec<f64>,
    covered: Vec<bool>,
}

/// One stored box.
struct Stored<'a, T> {
    view: View<'a, T>,
    /// The number of its first cell.
    start: usize,
    weights: Option<&'a BoxWeights>,
    has_covered_cells: bool,
}

/// Collects any run of a chunk's stored cells. A copy of them all would cost more than coding them.
pub struct Gatherer<'a, T> {
    boxes: Vec<Stored<'a, T>>,
    buffers: &'a mut Buffers,
}

impl<'a, T: Real> Gatherer<'a, T> {
    /// `views` are those of the layout's boxes or, if `dropped`, of their kept parts.
    pub fn new(
        layout: &'a Layout,
        dropped: bool,
        views: &[View<'a, T>],
        buffers: &'a mut Buffers,
    ) -> Self {
        let parts = |number: usize| if dropped { layout.kept()[number].len() } else { 1 };
        let numbers =
            (0..layout.boxes().len()).flat_map(|number| std::iter::repeat_n(number, parts(number)));
        let (mut boxes, mut start) = (Vec::with_capacity(views.len()), 0);
        for (&view, number) in views.iter().zip(numbers) {
            let end = start + view.region.cells();
            let holes = &layout.covered()[number];
            let has_covered_cells = !dropped && !holes.is_empty();
            if has_covered_cells {
                let covered = &mut room(&mut buffers.covered, end)[start..];
                covered.fill(false);
                for hole in holes {
                    let width = hole.shape()[0];
                    hole.rows()
                        .for_each(|first| covered[view.region.offset(first)..][..width].fill(true));
                }
            }
            boxes.push(Stored { view, start, weights: layout.weights(number), has_covered_cells });
            start = end;
        }
        Self { boxes, buffers }
    }

    /// The cells of a run, whose restored values are among `restored`. A covered cell weighs 0.
    pub fn gather<'b>(&'b mut self, run: Range<usize>, restored: &'b [T]) -> Cells<'b, T> {
        let originals = self.buffers.originals.room::<T>(run.len());
        let weights = room(&mut self.buffers.weights, run.len());
        let first = self.boxes.partition_point(|stored| stored.start <= run.start) - 1;
        for stored in self.boxes[first..].iter().take_while(|stored| stored.start < run.end) {
            let cells =
                run.start.max(stored.start)..run.end.min(stored.start + stored.view.region.cells());
            let places = cells.start - run.start..cells.end - run.start;
            stored.copy(
                cells.start - stored.start,
                &mut originals[places.clone()],
                &mut weights[places.clone()],
            );
            if stored.has_covered_cells {
                for (weight, &covered) in
                    weights[places].iter_mut().zip(&self.buffers.covered[cells])
                {
                    *weight = if covered { 0.0 } else { *weight };
                }
            }
        }
        Cells { originals, restored: &restored[run], weights }
    }

    /// Visits all cells, in batches.
    pub fn for_batches(&mut self, restored: &[T], mut visit: impl FnMut(Cells<'_, T>)) {
        for start in (0..restored.len()).step_by(BATCH) {
            visit(self.gather(start..restored.len().min(start + BATCH), restored));
        }
    }
}

impl<T: Real> Stored<'_, T> {
    /// Copies the values and weights of the box's cells from number `first` on.
    fn copy(&self, first: usize, originals: &mut [T], weights: &mut [f64]) {
        if self.weights.is_none() {
            weights.fill(1.0);
            if let Some(values) = self.view.as_dense() {
                return originals.copy_from_slice(&values[first..][..weights.len()]);
            }
        }
        let ([nx, ny, _], lo) = (self.view.region.shape(), self.view.region.lo);
        let [mut x, mut y, mut z] = [first % nx, first / nx % ny, first / (nx * ny)];
        let mut done = 0;
        while done < originals.len() {
            let end = originals.len().min(done + nx - x);
            originals[done..end].copy_from_slice(&self.view.row(y, z)[x..][..end - done]);
            if let Some(factors) = self.weights {
                factors.fill_row(
                    [lo[0] + x as i64, lo[1] + y as i64, lo[2] + z as i64],
                    &mut weights[done..end],
                );
            }
            (done, x) = (end, 0);
            (y, z) = if y + 1 < ny { (y + 1, z) } else { (0, z + 1) };
        }
    }
}
