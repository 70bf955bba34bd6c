//! Which coarse cells lie wholly under the next finer level.

use crate::{BoxIndex, Hierarchy, IndexBox, Piece, Point};
use std::array::from_fn;

/// The most cells that the working grid of one piece may have. No real hierarchy comes near it,
/// and beyond it nothing counts as covered, which loses no data.
const MAX_GRID_CELLS: usize = 1 << 27;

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
        let fine: Vec<_> = index.meeting(&valid.refine(*ratio)).into_iter().map(|m| m.1).collect();
        if fine.is_empty() { Vec::new() } else { covered(valid, &fine, *ratio) }
    }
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

/// The cells of `coarse` all of whose fine cells are in `fine`, perhaps in several boxes.
fn covered(coarse: IndexBox, fine: &[IndexBox], ratio: Point) -> Vec<IndexBox> {
    let all = coarse.refine(ratio);
    let edges = |a: usize| fine.iter().chain([&all]).flat_map(move |b| [b.lo[a], b.hi[a] + 1]);
    let around = |edge: i64, r: i64| [edge.div_euclid(r), (edge + r - 1).div_euclid(r)];
    let fine_grid = Grid::new(from_fn(|a| edges(a).collect()));
    let grid = Grid::new(from_fn(|a| edges(a).flat_map(|e| around(e, ratio[a])).collect()));
    if fine_grid.whole().cells().max(grid.whole().cells()) > MAX_GRID_CELLS {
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
