//! Chooses the axes along which a chunk's integers are differenced, from a sample of its cells.
//!
//! Each difference removes a trend but doubles the variance of noise, so smooth fields want all
//! axes and rough or sparse ones fewer.

use amric_core::wire::{Malformed, Reader};
use amric_core::{IndexBox, View};

/// One cell in this many is sampled, within the limits below.
const CELLS_PER_SITE: usize = 1024;
const MIN_SITES: usize = 64;
/// The most cells in a sample.
pub const MAX_SITES: usize = 512;

/// A set of axes: 1 for x, plus 2 for y, plus 4 for z.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axes(pub u8);

impl Axes {
    const ALL: u8 = 7;

    /// Whether axis 0, 1 or 2 is in the set.
    #[inline(always)]
    pub fn has(self, axis: usize) -> bool {
        self.0 >> axis & 1 == 1
    }

    pub(crate) fn read(input: &mut Reader<'_>) -> Result<Self, Malformed> {
        let axes = input.byte()?;
        (axes <= Self::ALL).then_some(Self(axes)).ok_or(Malformed("there are only three axes"))
    }

    /// The axes that leave the smallest residuals, given the integers at the corners of each site.
    pub(crate) fn choose(sample: impl Iterator<Item = [i64; 8]>) -> Self {
        let costs = Self::costs(sample);
        Self(
            (0..=Self::ALL).rev().min_by_key(|&axes| costs[usize::from(axes)]).unwrap_or(Self::ALL),
        )
    }

    /// Roughly the bits of the sites' residuals under each set of axes.
    pub(crate) fn costs(sample: impl Iterator<Item = [i64; 8]>) -> [u32; 8] {
        let mut costs = [0u32; 8];
        for mut corners in sample {
            // Afterwards, entry `axes` is the residual of the site itself under those axes.
            for axis in [1, 2, 4] {
                for corner in (0..8).filter(|corner| corner & axis != 0) {
                    corners[corner] = corners[corner ^ axis].wrapping_sub(corners[corner]);
                }
            }
            for (cost, residual) in costs.iter_mut().zip(corners) {
                // Roughly the bits of its code.
                *cost += residual.unsigned_abs().checked_ilog2().map_or(0, |log| 2 * log + 4);
            }
        }
        costs
    }
}

/// A sampled cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    /// Which box it lies in.
    pub index: usize,
    /// Its x, y and z, counted from that box's first cell.
    pub at: [usize; 3],
}

impl Site {
    /// The cell one step back along each of the [`Axes`] numbered `corner`, if the box has it.
    #[inline]
    pub fn corner(&self, corner: usize) -> Option<[usize; 3]> {
        let back = |axis: usize| self.at[axis].checked_sub(corner >> axis & 1);
        Some([back(0)?, back(1)?, back(2)?])
    }

    /// The values at the eight corners, with `outside` for those that the box lacks.
    #[inline]
    pub(crate) fn gather<T: Copy>(&self, views: &[View<'_, T>], outside: T) -> [T; 8] {
        let view = &views[self.index];
        let value =
            |[x, y, z]: [usize; 3]| view.values[x + y * view.row_stride + z * view.plane_stride];
        std::array::from_fn(|corner| self.corner(corner).map_or(outside, value))
    }
}

/// The cells to sample: one from each equal stretch of all cells, at a place that follows no
/// period of the grid.
pub fn sample(boxes: impl Iterator<Item = IndexBox> + Clone) -> Vec<Site> {
    /// 2^32 over the golden ratio, whose multiples spread most evenly.
    const GOLDEN: u32 = 0x9e37_79b9;
    let cells: usize = boxes.clone().map(|region| region.cells()).sum();
    let count = (cells / CELLS_PER_SITE).clamp(MIN_SITES, MAX_SITES).min(cells);
    let stretch = cells / count.max(1);
    let jitter = |k: usize| (u64::from(GOLDEN.wrapping_mul(k as u32)) * stretch as u64) >> 32;
    let mut chosen = (0..count).map(|k| k * stretch + jitter(k) as usize).peekable();
    let (mut sites, mut start) = (Vec::with_capacity(count), 0);
    for (index, region) in boxes.enumerate() {
        let [nx, ny, nz] = region.shape();
        let end = start + nx * ny * nz;
        while let Some(cell) = chosen.next_if(|&cell| cell < end) {
            let (row, x) = ((cell - start) / nx, (cell - start) % nx);
            sites.push(Site { index, at: [x, row % ny, row / ny] });
        }
        start = end;
    }
    sites
}

/// The values around each cell of the [`sample`] of these views.
pub(crate) fn gather<T: Copy>(views: &[View<'_, T>], outside: T) -> Vec<[T; 8]> {
    let sites = sample(views.iter().map(|view| view.region));
    sites.iter().map(|site| site.gather(views, outside)).collect()
}
