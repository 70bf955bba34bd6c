//! Which coarse cells lie wholly under the next finer level.

use crate::{BoxIndex, Hierarchy, IndexBox, Piece, Point};
use std::array::from_fn;

/// The most cells that a working grid may have. No real hierarchy comes near it, and beyond it
/// nothing counts as covered, which loses no data.
const MAX_GRID_CELLS: usize = 1 << 27;
/// Boxes that are scattered cut space into far more cells than there are boxes. A region is halved
/// if its grid has more than the first number of cells, and more than the second for each box.
const SPARSE_GRID: (usize, usize) = (1 << 15, 64);
/// Up to this many boxes, it is quicker to try each pair than to make a grid.
const FEW_BOXES: usize = 16;

/// The coverage of one level by the next.
pub struct Coverage<'a> {
    coarse: &'a [IndexBox],
    fine: Option<(BoxIndex, Point)>,
}

impl<'a> Coverage<'a> {
    /// Indexes the level above `level`.
    pub fn new(hierarchy: &'a Hierarchy, level: usize) -> Self {
        let index = |ratio| (BoxIndex::new(hierarchy.levels[level + 1].boxes.clone()), ratio);
        let fine = hierarchy.averaging_ratio(level).map(index);
        Self { coarse: &hierarchy.levels[level].boxes, fine }
    }

    /// Few disjoint boxes that hold the covered cells of `piece`. Ghost cells are never covered.
    pub fn of(&self, piece: &Piece) -> Vec<IndexBox> {
        let valid = piece.region.intersect(&self.coarse[piece.box_index]);
        let (Some((index, ratio)), Some(valid)) = (&self.fine, valid) else { return Vec::new() };
        let mut fine = Vec::new();
        index.visit(&valid.refine(*ratio), |_, cells| fine.push(cells));
        covered(valid, fine, *ratio)
    }
}

/// The cells of `coarse` all of whose fine cells are in `fine`, perhaps in several boxes. Those lie
/// over `coarse`, in any order.
fn covered(coarse: IndexBox, mut fine: Vec<IndexBox>, ratio: Point) -> Vec<IndexBox> {
    let is_simple = |(n, b): (usize, &IndexBox)| {
        b.coarsen(ratio).refine(ratio) == *b && fine[..n].iter().all(|a| a.intersect(b).is_none())
    };
    if fine.len() > FEW_BOXES || !fine.iter().enumerate().all(is_simple) {
        return covered_on_grid(coarse, &fine, ratio);
    }
    fine.iter_mut().for_each(|b| *b = b.coarsen(ratio));
    if fine.iter().map(IndexBox::cells).sum::<usize>() == coarse.cells() {
        return vec![coarse];
    }
    joined(fine)
}

/// Fewer boxes for the same cells, in the order of their first ones.
fn joined(mut boxes: Vec<IndexBox>) -> Vec<IndexBox> {
    (0..3).for_each(|axis| join(&mut boxes, axis));
    boxes.sort_unstable_by_key(|b| [b.lo[2], b.lo[1], b.lo[0]]);
    boxes
}

/// Joins the boxes that share a whole face across `axis`.
fn join(boxes: &mut Vec<IndexBox>, axis: usize) {
    let face = |b: &IndexBox| [2, 1].map(|n| (b.lo[(axis + n) % 3], b.hi[(axis + n) % 3]));
    boxes.sort_unstable_by_key(|b| (face(b), b.lo[axis]));
    boxes.dedup_by(|next, last| {
        let touches = last.hi[axis] + 1 == next.lo[axis] && face(last) == face(next);
        if touches {
            last.hi[axis] = next.hi[axis];
        }
        touches
    });
}

/// Space cut only where some box begins or ends, so that work follows boxes and not cells.
struct Grid {
    cuts: [Vec<i64>; 3],
}

impl Grid {
    fn new(mut cuts: [Vec<i64>; 3]) -> Self {
        for axis in &mut cuts {
            axis.sort_unstable();
            axis.dedup();
        }
        Self { cuts }
    }

    fn whole(&self) -> IndexBox {
        IndexBox::with_shape([0; 3], from_fn(|a| self.cuts[a].len() - 1))
    }

    /// The real cells on each side of the middle cut of the axis that has most, unless it has none.
    fn halves(&self) -> Option<[IndexBox; 2]> {
        let whole = self.whole();
        let axis = (0..3).filter(|&a| whole.hi[a] > 0).max_by_key(|&a| whole.hi[a])?;
        let (mut low, mut high) = (whole, whole);
        (low.hi[axis], high.lo[axis]) = (whole.hi[axis] / 2, whole.hi[axis] / 2 + 1);
        Some([low, high].map(|half| self.extent(&half)))
    }

    /// The grid cells that `b` touches.
    fn locate(&self, b: &IndexBox) -> IndexBox {
        let find = |p: Point| from_fn(|a| self.cuts[a].partition_point(|&c| c <= p[a]) as i64 - 1);
        IndexBox::new(find(b.lo), find(b.hi))
    }

    /// The real cells of some grid cells.
    fn extent(&self, b: &IndexBox) -> IndexBox {
        let lo = from_fn(|a| self.cuts[a][b.lo[a] as usize]);
        IndexBox::new(lo, from_fn(|a| self.cuts[a][b.hi[a] as usize + 1] - 1))
    }
}

/// One flag per cell of a box.
struct Mask {
    whole: IndexBox,
    flags: Vec<bool>,
}

impl Mask {
    fn new(whole: IndexBox, value: bool) -> Self {
        Self { whole, flags: vec![value; whole.cells()] }
    }

    fn set(&mut self, b: &IndexBox, value: bool) {
        for first in b.rows() {
            self.flags[self.whole.offset(first)..][..b.shape()[0]].fill(value);
        }
    }

    fn all_set(&self, b: &IndexBox) -> bool {
        let row = |first| !self.flags[self.whole.offset(first)..][..b.shape()[0]].contains(&false);
        self.whole.contains(b) && b.rows().all(row)
    }

    /// Takes the largest box that grows from `seed` along x, then y, then z.
    fn take_box(&mut self, seed: IndexBox) -> IndexBox {
        let mut found = seed;
        for a in 0..3 {
            loop {
                let mut next = found;
                (next.lo[a], next.hi[a]) = (found.hi[a] + 1, found.hi[a] + 1);
                if !self.all_set(&next) {
                    break;
                }
                found.hi[a] += 1;
            }
        }
        self.set(&found, false);
        found
    }
}

fn each_cell(b: IndexBox) -> impl Iterator<Item = IndexBox> {
    let row = move |[_, y, z]: Point| (b.lo[0]..=b.hi[0]).map(move |x| [x, y, z]);
    b.rows().flat_map(row).map(|cell| IndexBox::new(cell, cell))
}

/// Like [`covered`], for boxes that may be many, overlap, or share a coarse cell.
fn covered_on_grid(coarse: IndexBox, fine: &[IndexBox], ratio: Point) -> Vec<IndexBox> {
    let all = coarse.refine(ratio);
    let edges = |a: usize| fine.iter().chain([&all]).flat_map(move |b| [b.lo[a], b.hi[a] + 1]);
    let around = |edge: i64, r: i64| [edge.div_euclid(r), (edge + r - 1).div_euclid(r)];
    let fine_grid = Grid::new(from_fn(|a| edges(a).collect()));
    let grid = Grid::new(from_fn(|a| edges(a).flat_map(|e| around(e, ratio[a])).collect()));
    let size = fine_grid.whole().cells().max(grid.whole().cells());
    if size > SPARSE_GRID.0.max(SPARSE_GRID.1 * fine.len())
        && let Some(halves) = grid.halves()
    {
        let of_half = |half: IndexBox| {
            let over = half.refine(ratio);
            covered(half, fine.iter().filter_map(|b| b.intersect(&over)).collect(), ratio)
        };
        return joined(halves.map(of_half).concat());
    } else if size > MAX_GRID_CELLS {
        return Vec::new();
    }
    let mut present = Mask::new(fine_grid.whole(), false);
    for b in fine {
        present.set(&fine_grid.locate(b), true);
    }
    let mut covered = Mask::new(grid.whole(), true);
    for hole in each_cell(present.whole).filter(|cell| !present.all_set(cell)) {
        covered.set(&grid.locate(&fine_grid.extent(&hole).coarsen(ratio)), false);
    }
    let grow = |seed| covered.all_set(&seed).then(|| grid.extent(&covered.take_box(seed)));
    each_cell(grid.whole()).filter_map(grow).collect()
}
