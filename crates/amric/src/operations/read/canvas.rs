//! The values that a read returns, while several threads write them.

use crate::error::{Error, Result};
use crate::pipeline::lock;
use amric_core::{IndexBox, Point, Real, View, copy_region};
use std::ops::Range;
use std::sync::Mutex;

/// A slab has about this many values, or one plane: enough to be worth a lock, and few enough that
/// two threads seldom want the same.
const SLAB_VALUES: usize = 1 << 17;

/// Some cells of a level that a read asks for.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub level: usize,
    pub cells: IndexBox,
    /// The box that stores these cells. Without one, they come from whichever boxes hold them
    /// as more than ghost cells.
    pub box_index: Option<usize>,
}

/// Room for the values of `windows`, one after another.
pub fn allocate<T: Real>(windows: &[Window]) -> Result<Vec<T>> {
    let count = windows.iter().map(|window| window.cells.cells()).fold(0, usize::saturating_add);
    let too_large = |()| Error::usage(format!("{count} values are too large a read for memory"));
    let mut values = bytemuck::allocation::try_zeroed_vec(count).map_err(too_large)?;
    prefer_huge_pages(&mut values);
    Ok(values)
}

/// Faulting in small pages takes about as long as decoding their values. NumPy asks for the same.
fn prefer_huge_pages<T: Real>(values: &mut [T]) {
    const HUGE_PAGE: usize = 1 << 21;
    let bytes: &mut [u8] = bytemuck::cast_slice_mut(values);
    let start = bytes.as_ptr().align_offset(HUGE_PAGE).min(bytes.len());
    let pages = &mut bytes[start..];
    if pages.len() >= HUGE_PAGE {
        // SAFETY: the memory is ours, and this advice changes none of its contents. It may fail.
        unsafe { libc::madvise(pages.as_mut_ptr().cast(), pages.len(), libc::MADV_HUGEPAGE) };
    }
}

/// Consecutive planes of a window. In one or two dimensions they are cells or rows.
pub struct Slab<'a, T> {
    cells: IndexBox,
    values: Mutex<&'a mut [T]>,
}

impl<T: Real> Slab<'_, T> {
    pub fn fill(&self, value: T) {
        lock(&self.values).fill(value);
    }

    /// Gives each cell the value of the cell of `coarse`, `ratio` times larger, that it lies in.
    pub fn refine_from(&self, coarse: &View<'_, T>, ratio: Point) {
        let (corner, mut values) = (coarse.region.lo, lock(&self.values));
        let under = |a: usize, index: i64| (index.div_euclid(ratio[a]) - corner[a]) as usize;
        let columns: Vec<_> = (self.cells.lo[0]..=self.cells.hi[0]).map(|x| under(0, x)).collect();
        for ([_, y, z], row) in self.cells.rows().zip(values.chunks_mut(columns.len())) {
            let from = coarse.row(under(1, y), under(2, z));
            row.iter_mut().zip(&columns).for_each(|(value, &column)| *value = from[column]);
        }
    }
}

pub struct Canvas<'a, T> {
    pub windows: &'a [Window],
    pub slabs: Vec<Slab<'a, T>>,
    /// The slabs of each window.
    spans: Vec<Range<usize>>,
}

impl<'a, T: Real> Canvas<'a, T> {
    pub fn new(windows: &'a [Window], mut values: &'a mut [T]) -> Self {
        let (mut all, mut spans) = (Vec::new(), Vec::with_capacity(windows.len()));
        for window in windows {
            let first = all.len();
            for cells in slabs(window.cells, SLAB_VALUES) {
                let own = values.split_off_mut(..cells.cells()).expect("a value for each cell");
                all.push(Slab { cells, values: Mutex::new(own) });
            }
            spans.push(first..all.len());
        }
        Self { windows, slabs: all, spans }
    }

    /// Copies `from`, which lies within a window, to its place there, widening it if need be.
    pub fn paint<Stored: Real>(&self, window: usize, from: &View<'_, Stored>) {
        let axis = slowest_axis(&self.windows[window].cells);
        let slabs = &self.slabs[self.spans[window].clone()];
        let before = slabs.partition_point(|slab| slab.cells.hi[axis] < from.region.lo[axis]);
        for slab in &slabs[before..] {
            let Some(shared) = slab.cells.intersect(&from.region) else { break };
            copy(&from.part(shared), &slab.cells, &mut lock(&slab.values));
        }
    }
}

/// Cuts a box into runs of consecutive planes, each of about this many `values` or one plane.
pub fn slabs(whole: IndexBox, values: usize) -> impl Iterator<Item = IndexBox> {
    let axis = slowest_axis(&whole);
    let thickness = values.div_ceil(whole.cells() / whole.shape()[axis]);
    (whole.lo[axis]..=whole.hi[axis]).step_by(thickness).map(move |lo| {
        let mut cells = whole;
        cells.lo[axis] = lo;
        cells.hi[axis] = whole.hi[axis].min(lo + thickness as i64 - 1);
        cells
    })
}

/// The last axis along which there are several cells. Cuts across it leave consecutive values.
fn slowest_axis(cells: &IndexBox) -> usize {
    cells.shape().iter().rposition(|&side| side > 1).unwrap_or(0)
}

fn copy<Stored: Real, T: Real>(from: &View<'_, Stored>, region: &IndexBox, into: &mut [T]) {
    if Stored::PRECISION == T::PRECISION {
        return copy_region(&from.cast(), region, into);
    }
    for (first, row) in from.region.rows().zip(from.rows()) {
        let pairs = into[region.offset(first)..].iter_mut().zip(row);
        pairs.for_each(|(wide, narrow)| *wide = T::from_f64(narrow.to_f64()));
    }
}
