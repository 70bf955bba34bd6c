//! Cuts what is left of a box around its holes into few, large boxes.

use amric_core::IndexBox;
use std::array::from_fn;
use std::ops::Range;

/// A block of the grid: its slots along x, y and z.
type Slots = [Range<usize>; 3];

/// The grid that the faces of a box and its holes cut it into, with a flag per slot.
struct CutGrid {
    cuts: [Vec<i64>; 3],
    taken: Vec<bool>,
}

impl CutGrid {
    fn rows(&self, [x, y, z]: Slots) -> impl Iterator<Item = Range<usize>> + use<> {
        let [nx, ny] = [0, 1].map(|a| self.cuts[a].len() - 1);
        let starts = z.flat_map(move |z| y.clone().map(move |y| (z * ny + y) * nx));
        starts.map(move |start| start + x.start..start + x.end)
    }

    fn take(&mut self, block: Slots) {
        self.rows(block).for_each(|row| self.taken[row].fill(true));
    }

    /// Extends a free block along x, then y, then z, each as far as it stays free.
    fn grow(&self, mut block: Slots) -> Slots {
        for a in 0..3 {
            while block[a].end + 1 < self.cuts[a].len() {
                let mut next = block.clone();
                next[a] = block[a].end..block[a].end + 1;
                if self.rows(next).any(|row| self.taken[row].contains(&true)) {
                    break;
                }
                block[a].end += 1;
            }
        }
        block
    }
}

/// Disjoint boxes that hold the cells of `region` outside `holes`, which lie inside it. Each starts
/// at the first cell that is still free.
pub fn complement(region: &IndexBox, holes: &[IndexBox]) -> Vec<IndexBox> {
    if holes.is_empty() {
        return vec![*region];
    }
    let cuts: [Vec<i64>; 3] = from_fn(|a| {
        let mut faces: Vec<_> =
            holes.iter().chain([region]).flat_map(|b| [b.lo[a], b.hi[a] + 1]).collect();
        faces.sort_unstable();
        faces.dedup();
        faces
    });
    let [nx, ny, nz] = from_fn(|a| cuts[a].len() - 1);
    let mut grid = CutGrid { cuts, taken: vec![false; nx * ny * nz] };
    for hole in holes {
        let slot = |a: usize, face| grid.cuts[a].partition_point(|&cut| cut < face);
        grid.take(from_fn(|a| slot(a, hole.lo[a])..slot(a, hole.hi[a] + 1)));
    }
    let mut parts = Vec::new();
    for slot in 0..nx * ny * nz {
        if !grid.taken[slot] {
            let block = grid.grow([slot % nx, slot / nx % ny, slot / (nx * ny)].map(|i| i..i + 1));
            let lo = from_fn(|a| grid.cuts[a][block[a].start]);
            parts.push(IndexBox::new(lo, from_fn(|a| grid.cuts[a][block[a].end] - 1)));
            grid.take(block);
        }
    }
    parts
}
