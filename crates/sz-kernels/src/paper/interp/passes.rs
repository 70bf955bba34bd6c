//! The order in which interpolation visits a cluster's cells, and the weights it gives neighbours.

use amric_core::wire::Malformed;

/// The place of a cluster's first cell in its buffer. The place before it holds that cell's
/// prediction, so that it needs no code of its own.
pub const ORIGIN: usize = 1;

/// How a pass interpolates. The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spline {
    Linear = 0,
    Cubic = 1,
}

impl Spline {
    pub fn from_byte(byte: u8) -> Result<Self, Malformed> {
        let known = [Self::Linear, Self::Cubic].into_iter().find(|&spline| spline as u8 == byte);
        known.ok_or(Malformed("a spline is unknown"))
    }
}

/// Cells that are predicted together.
#[derive(Clone, Copy, Debug)]
pub enum Pass {
    /// The cluster's first cell.
    First,
    /// The cells halfway between known ones along `axis`, which lie `reach` cells away.
    Between { axis: usize, reach: usize },
}

/// Which of the neighbours at -3, -1, 1 and 3 times the reach exist. That at -1 always does.
#[derive(Clone, Copy, Debug)]
pub struct Neighbours {
    far_before: bool,
    after: bool,
    far_after: bool,
}

/// Cells of a pass on one line along x that have the same neighbours. None depends on another.
#[derive(Clone, Copy, Debug)]
pub struct Strip {
    /// The place of the first in the buffer.
    pub first: usize,
    /// Places from one to the next.
    pub stride: usize,
    pub count: usize,
    /// Places from a cell to its nearest neighbours.
    reach: usize,
    neighbours: Neighbours,
}

/// Longer strips are split, so that a sample of strips is a sample of cells even in one dimension.
pub const MAX_STRIP: usize = 256;

/// Every pass over a cluster of this shape, from the longest reach to the shortest.
pub fn passes(shape: [usize; 3]) -> impl Iterator<Item = Pass> {
    let levels = shape.iter().map(|side| side.next_power_of_two().ilog2()).max().unwrap_or(0);
    let of_reach = move |reach| {
        (0..3).filter(move |&a| reach < shape[a]).map(move |axis| Pass::Between { axis, reach })
    };
    std::iter::once(Pass::First).chain((0..levels).rev().map(|level| 1 << level).flat_map(of_reach))
}

impl Pass {
    /// Lists the pass's cells in `strips`, x fastest.
    pub fn list_strips(self, shape: [usize; 3], strips: &mut Vec<Strip>) {
        strips.clear();
        let Self::Between { axis, reach } = self else {
            let neighbours = Neighbours { far_before: false, after: false, far_after: false };
            return strips.push(Strip { first: ORIGIN, stride: 1, count: 1, reach: 1, neighbours });
        };
        // Axes before this one have had their pass at this reach, so twice as much is known on them.
        let start = |a: usize| if a == axis { reach } else { 0 };
        let stride = |a: usize| if a < axis { reach } else { 2 * reach };
        let neighbours = |at: usize| Neighbours {
            far_before: at >= 3 * reach,
            after: at + reach < shape[axis],
            far_after: at + 3 * reach < shape[axis],
        };

        let mut line = Vec::new();
        let (mut x, places) = (start(0), reach * shape[..axis].iter().product::<usize>());
        while x < shape[0] {
            let most = match neighbours(x) {
                _ if axis != 0 => (shape[0] - x).div_ceil(stride(0)),
                Neighbours { far_before: true, far_after: true, .. } => {
                    (shape[0] - 3 * reach - x).div_ceil(stride(0))
                }
                _ => 1,
            };
            let count = most.min(MAX_STRIP);
            line.push(Strip {
                first: x,
                stride: stride(0),
                count,
                reach: places,
                neighbours: neighbours(x),
            });
            x += count * stride(0);
        }

        for z in (start(2)..shape[2]).step_by(stride(2)) {
            for y in (start(1)..shape[1]).step_by(stride(1)) {
                strips.extend(line.iter().map(|strip| Strip {
                    first: ORIGIN + strip.first + (z * shape[1] + y) * shape[0],
                    neighbours: if axis == 0 {
                        strip.neighbours
                    } else {
                        neighbours([0, y, z][axis])
                    },
                    ..*strip
                }));
            }
        }
    }
}

impl Strip {
    /// The places of the first cell's four neighbours. The nearest stands in for a missing one.
    #[inline(always)]
    pub fn sources(&self) -> [usize; 4] {
        let Neighbours { far_before, after, far_after } = self.neighbours;
        let before = self.first - self.reach;
        [
            if far_before { self.first - 3 * self.reach } else { before },
            before,
            if after { self.first + self.reach } else { before },
            if far_after { self.first + 3 * self.reach } else { before },
        ]
    }

    /// The weights of [`Self::sources`]: those of the polynomial through the ones in use.
    #[inline(always)]
    pub fn weights(&self, spline: Spline) -> [f64; 4] {
        let Neighbours { far_before, after, far_after } = self.neighbours;
        match (spline, far_before, after, far_after) {
            (Spline::Cubic, true, _, true) => [-0.0625, 0.5625, 0.5625, -0.0625],
            (Spline::Cubic, false, _, true) => [0.0, 0.375, 0.75, -0.125],
            (Spline::Cubic, true, true, false) => [-0.125, 0.75, 0.375, 0.0],
            (_, _, true, _) => [0.0, 0.5, 0.5, 0.0],
            (_, _, false, _) => [0.0, 1.0, 0.0, 0.0],
        }
    }
}
