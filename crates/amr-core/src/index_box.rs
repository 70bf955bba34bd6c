//! Rectangles of cells, and their algebra.

use std::array::from_fn;
use std::fmt;

/// An index or an extent along x, y and z.
pub type Point = [i64; 3];

/// The cells from `lo` to `hi`, both included. An axis that the data lacks runs from 0 to 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct IndexBox {
    /// The first cell.
    pub lo: Point,
    /// The last cell.
    pub hi: Point,
}

impl IndexBox {
    /// The cells from `lo` to `hi`, both included.
    pub const fn new(lo: Point, hi: Point) -> Self {
        Self { lo, hi }
    }

    /// The box of this shape whose first cell is `lo`.
    pub fn with_shape(lo: Point, shape: [usize; 3]) -> Self {
        Self { lo, hi: from_fn(|a| lo[a] + shape[a] as i64 - 1) }
    }

    /// Cells along x, y and z.
    #[inline]
    pub fn shape(&self) -> [usize; 3] {
        from_fn(|a| self.hi[a].saturating_sub(self.lo[a]).saturating_add(1).max(0) as usize)
    }

    /// The number of cells, held to `usize::MAX`.
    #[inline]
    pub fn cells(&self) -> usize {
        self.shape().into_iter().fold(1, usize::saturating_mul)
    }

    /// Whether there are no cells.
    pub fn is_empty(&self) -> bool {
        (0..3).any(|a| self.hi[a] < self.lo[a])
    }

    /// Whether every cell of `other` is in this box.
    pub fn contains(&self, other: &Self) -> bool {
        (0..3).all(|a| self.lo[a] <= other.lo[a] && other.hi[a] <= self.hi[a])
    }

    /// The cells in both boxes, if there are any.
    pub fn intersect(&self, other: &Self) -> Option<Self> {
        let lo = from_fn(|a| self.lo[a].max(other.lo[a]));
        let both = Self { lo, hi: from_fn(|a| self.hi[a].min(other.hi[a])) };
        (!both.is_empty()).then_some(both)
    }

    /// The smallest box that holds both.
    #[doc(hidden)]
    pub fn hull(&self, other: &Self) -> Self {
        let lo = from_fn(|a| self.lo[a].min(other.lo[a]));
        Self { lo, hi: from_fn(|a| self.hi[a].max(other.hi[a])) }
    }

    /// This box with `by` more cells on both sides of each axis.
    pub fn grow(&self, by: Point) -> Self {
        Self { lo: from_fn(|a| self.lo[a] - by[a]), hi: from_fn(|a| self.hi[a] + by[a]) }
    }

    /// This box moved.
    pub fn shift(&self, by: Point) -> Self {
        Self { lo: from_fn(|a| self.lo[a] + by[a]), hi: from_fn(|a| self.hi[a] + by[a]) }
    }

    /// The same region in cells `ratio` times finer.
    pub fn refine(&self, ratio: Point) -> Self {
        let lo = from_fn(|a| self.lo[a] * ratio[a]);
        Self { lo, hi: from_fn(|a| (self.hi[a] + 1) * ratio[a] - 1) }
    }

    /// The cells, `ratio` times coarser, that this box touches.
    pub fn coarsen(&self, ratio: Point) -> Self {
        let floor = |p: Point| from_fn(|a| p[a].div_euclid(ratio[a]));
        Self { lo: floor(self.lo), hi: floor(self.hi) }
    }

    /// Where `cell` lies in this box's values, x fastest.
    #[doc(hidden)]
    #[inline]
    pub fn offset(&self, cell: Point) -> usize {
        let [nx, ny, _] = self.shape();
        let [x, y, z] = from_fn(|a| (cell[a] - self.lo[a]) as usize);
        (z * ny + y) * nx + x
    }

    /// The first cell of each line along x, in storage order.
    #[doc(hidden)]
    pub fn rows(&self) -> impl Iterator<Item = Point> + use<> {
        let Self { lo, hi } = *self;
        (lo[2]..=hi[2]).flat_map(move |z| (lo[1]..=hi[1]).map(move |y| [lo[0], y, z]))
    }

    /// At most six disjoint boxes that hold the cells of this box outside `hole`: the slabs below
    /// and above it in z, then in y, then in x.
    #[doc(hidden)]
    pub fn subtract(&self, hole: &Self) -> Vec<Self> {
        let Some(hole) = self.intersect(hole) else { return vec![*self] };
        let mut rest = *self;
        let mut parts = Vec::new();
        for a in (0..3).rev() {
            let (mut below, mut above) = (rest, rest);
            below.hi[a] = hole.lo[a] - 1;
            above.lo[a] = hole.hi[a] + 1;
            parts.extend([below, above].into_iter().filter(|part| !part.is_empty()));
            (rest.lo[a], rest.hi[a]) = (hole.lo[a], hole.hi[a]);
        }
        parts
    }
}

impl fmt::Display for IndexBox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([a, b, c], [x, y, z]) = (self.lo, self.hi);
        write!(f, "({a},{b},{c})-({x},{y},{z})")
    }
}
