//! Packs blocks of one shape into near-cubes (section 3.1 of the paper).
//!
//! A cluster holds a power of two of blocks, so none needs padding. Blocks fill it along a Morton
//! curve, and runs of blocks that fill an aligned stretch of that curve in the level stay together:
//! most of what interpolation takes for neighbours then are neighbours.

use crate::paper::blocks::Block;
use crate::paper::transfer::Strides;
use std::array::from_fn;
use std::cmp::Reverse;

/// Bits of a block's coordinate that count towards its place on the curve.
const COORDINATE_BITS: usize = 20;

/// Blocks laid side by side as one array, x fastest.
pub struct Cluster {
    /// Cells along x, y and z.
    pub shape: [usize; 3],
    /// Each block, and the place of its first cell.
    pub blocks: Vec<(Block, usize)>,
}

impl Cluster {
    pub fn cells(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn strides(&self) -> Strides {
        [self.shape[0], self.shape[0] * self.shape[1]]
    }
}

/// The Morton curve over the axes along which blocks of some shape have more than one cell.
struct Curve {
    axes: Vec<usize>,
}

impl Curve {
    fn new(shape: [usize; 3]) -> Self {
        let axes: Vec<usize> = (0..3).filter(|&a| shape[a] > 1).collect();
        Self { axes: if axes.is_empty() { vec![0] } else { axes } }
    }

    /// For each bit of a place on the curve, lowest first: its axis, and its bit of that coordinate.
    fn bits(&self, count: u32) -> impl Iterator<Item = (usize, u32)> {
        let rounds = (0..).flat_map(|bit| self.axes.iter().map(move |&axis| (axis, bit)));
        rounds.take(count as usize)
    }

    fn place(&self, coordinates: [usize; 3]) -> u64 {
        let mut place = 0;
        for (offset, &axis) in self.axes.iter().enumerate() {
            let mut rest = coordinates[axis] % (1 << COORDINATE_BITS);
            while rest != 0 {
                place |= 1 << (rest.trailing_zeros() as usize * self.axes.len() + offset);
                rest &= rest - 1;
            }
        }
        place
    }

    /// The first `2^bits` points of the curve.
    fn points(&self, bits: u32) -> Vec<[usize; 3]> {
        let mut points = vec![[0; 3]];
        for (axis, bit) in self.bits(bits) {
            let half = points.len();
            points.extend_from_within(..);
            points[half..].iter_mut().for_each(|point| point[axis] += 1 << bit);
        }
        points
    }
}

/// Orders blocks of one shape so that packing keeps neighbours together: each longest run that
/// fills an aligned power of two of places on the curve, longer runs first.
pub fn neighbours_together(group: &[Block]) -> Vec<Block> {
    let shape = group[0].region.shape();
    let curve = Curve::new(shape);
    let origin = group.iter().fold(group[0].region, |hull, block| hull.hull(&block.region)).lo;
    let key = |block: &Block| {
        let at = from_fn(|a| (block.region.lo[a] - origin[a]) as usize / shape[a]);
        // Flat blocks in different planes are on different curves.
        let plane: [usize; 3] = from_fn(|a| if curve.axes.contains(&a) { 0 } else { at[a] });
        (plane, curve.place(at))
    };
    let mut keyed: Vec<_> = group.iter().map(key).zip(group).collect();
    keyed.sort_by_key(|&(key, _)| key);

    let mut runs = Vec::new();
    let mut rest = &keyed[..];
    while let Some(&((plane, first), _)) = rest.first() {
        let fills = |length: usize| {
            first % length as u64 == 0
                && rest
                    .get(length - 1)
                    .is_some_and(|last| last.0 == (plane, first + length as u64 - 1))
        };
        let mut length = 1;
        while fills(2 * length) {
            length *= 2;
        }
        runs.push(&rest[..length]);
        rest = &rest[length..];
    }
    runs.sort_by_key(|run| Reverse(run.len()));
    runs.into_iter().flatten().map(|&(_, block)| *block).collect()
}

/// Packs blocks of one shape, in their order, into one cluster for each set bit of their number.
pub fn pack(mut blocks: &[Block]) -> Vec<Cluster> {
    let mut clusters = Vec::new();
    while let Some(first) = blocks.first() {
        let size = first.region.shape();
        let points = Curve::new(size).points(blocks.len().ilog2());
        let shape: [usize; 3] = from_fn(|a| (points[points.len() - 1][a] + 1) * size[a]);
        let place = |&[x, y, z]: &[usize; 3]| {
            (z * size[2] * shape[1] + y * size[1]) * shape[0] + x * size[0]
        };
        let placed = blocks.iter().copied().zip(points.iter().map(place));
        clusters.push(Cluster { shape, blocks: placed.collect() });
        blocks = &blocks[points.len()..];
    }
    clusters
}
