//! The values of one box, wherever they lie in memory.

use crate::IndexBox;

/// A box's values, borrowed. Each line along x is contiguous; lines and planes may lie apart, so a
/// view can skip ghost cells without a copy.
#[derive(Clone, Copy, Debug)]
pub struct View<'a, T> {
    /// Which cells these are.
    pub region: IndexBox,
    /// The values, from that of `region.lo` on.
    pub values: &'a [T],
    /// Values from one cell to the next along y.
    pub row_stride: usize,
    /// Values from one cell to the next along z.
    pub plane_stride: usize,
}

impl<'a, T> View<'a, T> {
    /// A view of values with no gaps, x fastest.
    pub fn dense(region: IndexBox, values: &'a [T]) -> Self {
        let [nx, ny, _] = region.shape();
        Self { region, values: &values[..region.cells()], row_stride: nx, plane_stride: nx * ny }
    }

    /// Views of boxes whose values follow one another with no gaps.
    pub fn packed(boxes: &[IndexBox], mut values: &'a [T]) -> Vec<Self> {
        let next = |region: &IndexBox| {
            let view = Self::dense(*region, values);
            values = &values[region.cells()..];
            view
        };
        boxes.iter().map(next).collect()
    }

    /// The values as one slice, if they have no gaps.
    pub fn as_dense(&self) -> Option<&'a [T]> {
        let [nx, ny, nz] = self.region.shape();
        let dense = (ny == 1 || self.row_stride == nx) && (nz == 1 || self.plane_stride == nx * ny);
        dense.then(|| &self.values[..nx * ny * nz])
    }

    /// The line along x at `y` and `z`, which count from the region's first cell.
    #[inline(always)]
    pub fn row(&self, y: usize, z: usize) -> &'a [T] {
        let length = (self.region.hi[0] - self.region.lo[0] + 1) as usize;
        &self.values[y * self.row_stride + z * self.plane_stride..][..length]
    }

    /// Every line along x, in storage order.
    pub fn rows(&self) -> impl Iterator<Item = &'a [T]> {
        let [_, ny, nz] = self.region.shape();
        (0..nz).flat_map(move |z| (0..ny).map(move |y| self.row(y, z)))
    }

    /// The view of `part`, which lies inside this one.
    pub fn part(&self, part: IndexBox) -> Self {
        let [x, y, z] = std::array::from_fn(|a| (part.lo[a] - self.region.lo[a]) as usize);
        let values = &self.values[x + y * self.row_stride + z * self.plane_stride..];
        Self { region: part, values, ..*self }
    }
}

impl<'a, T: bytemuck::Pod> View<'a, T> {
    /// The same view under the name `U` for its type, which lets generic code call concrete code.
    pub fn cast<U: bytemuck::Pod>(&self) -> View<'a, U> {
        let Self { region, values, row_stride, plane_stride } = *self;
        View { region, values: bytemuck::cast_slice(values), row_stride, plane_stride }
    }
}

/// Copies `from` to its place in `into`, which holds the values of `region` with no gaps.
pub fn copy_region<T: Copy>(from: &View<'_, T>, region: &IndexBox, into: &mut [T]) {
    if let Some(values) = from.as_dense().filter(|_| from.region == *region) {
        return into[..values.len()].copy_from_slice(values);
    }
    for (first, row) in from.region.rows().zip(from.rows()) {
        into[region.offset(first)..][..row.len()].copy_from_slice(row);
    }
}
