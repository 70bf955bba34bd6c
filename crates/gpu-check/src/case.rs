//! One chunk's values, held with ghost cells around each box as a simulation holds them.

use amric_backend::{DeviceView, EncodeJob, Values};
use amric_core::{IndexBox, Point, Precision, Real, View, with_real};
use amric_kernels::{Bound, Layout, Preset, Settings};

/// No check's values come near this, so reading a ghost cell shows in the range.
const GHOST_VALUE: f64 = -3e38;

#[derive(Clone)]
pub struct Case {
    pub name: String,
    pub layout: Layout,
    pub settings: Settings,
    pub precision: Precision,
    pub ghost: i64,
    /// The values of the grown boxes, in words so that either precision is aligned.
    pub words: Vec<u64>,
}

/// How a case holds its values, and how they are coded.
pub struct Setup {
    /// The ghost cells on each side of a box.
    pub ghost: i64,
    /// The absolute bound.
    pub bound: f64,
}

/// A number in `0.0..1.0` that looks random, and depends only on `seed` and `cell`.
pub fn noise(seed: u64, cell: Point) -> f64 {
    let mix = |state: u64, index: i64| {
        let state = (state ^ index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (state ^ state >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9).rotate_left(27)
    };
    (cell.into_iter().fold(mix(seed, 1), mix) >> 11) as f64 / (1u64 << 53) as f64
}

/// A smooth field between -1 and 1 that varies along every axis.
pub fn wave(cell: Point) -> f64 {
    let [x, y, z] = cell.map(|index| index as f64);
    (0.11 * x + 0.3).sin() * (0.07 * y).cos() * (0.05 * z + 0.02 * x + 1.0).sin()
}

/// Boxes of these shapes, side by side along x.
pub fn boxes(shapes: &[[usize; 3]]) -> Vec<IndexBox> {
    let mut x = -5;
    let next = |shape: &[usize; 3]| {
        x += shape[0] as i64;
        IndexBox::with_shape([x - shape[0] as i64, -3, 2], *shape)
    };
    shapes.iter().map(next).collect()
}

impl Case {
    /// The values of `field` on `layout`, under an absolute bound.
    pub fn new<T: Real>(
        layout: Layout,
        ghost: i64,
        bound: f64,
        field: &dyn Fn(Point) -> T,
    ) -> Self {
        let mut values = Vec::new();
        for region in layout.boxes() {
            let grown = region.grow([ghost; 3]);
            let cells = grown
                .rows()
                .flat_map(|[_, y, z]| (grown.lo[0]..=grown.hi[0]).map(move |x| [x, y, z]));
            let is_inside = |cell| region.contains(&IndexBox::new(cell, cell));
            values.extend(
                cells.map(|c| if is_inside(c) { field(c) } else { T::from_f64(GHOST_VALUE) }),
            );
        }
        Self {
            name: format!("{} cells of {:?} within {bound:e}", layout.values(), T::PRECISION),
            layout,
            settings: Settings::new(Bound::Abs(bound), Preset::Fast),
            precision: T::PRECISION,
            ghost,
            words: bytemuck::pod_collect_to_vec(&values),
        }
    }

    /// As [`Self::new`], with `field` rounded to `precision`.
    pub fn rounded(
        precision: Precision,
        layout: Layout,
        Setup { ghost, bound }: Setup,
        field: &dyn Fn(Point) -> f64,
    ) -> Self {
        with_real!(precision, T => Self::new(layout, ghost, bound, &|at| T::from_f64(field(at))))
    }

    /// The same values, coded in another way.
    pub fn coded(mut self, bound: Bound, preset: Preset) -> Self {
        self.name += &format!(", now {} under {bound:?}", preset.name());
        self.settings = Settings { bound, preset, ..self.settings };
        self
    }

    pub fn raw_bytes(&self) -> usize {
        self.layout.values() * self.precision.bytes()
    }

    fn views<T: Real>(&self) -> Vec<View<'_, T>> {
        let boxes = self.layout.boxes();
        let grown: Vec<_> = boxes.iter().map(|region| region.grow([self.ghost; 3])).collect();
        let views = View::packed(&grown, bytemuck::cast_slice(&self.words));
        views.iter().zip(boxes).map(|(view, region)| view.part(*region)).collect()
    }

    pub fn on_host(&self) -> EncodeJob<'_> {
        let values = with_real!(self.precision, T => Values::host(&self.views::<T>()));
        EncodeJob { layout: &self.layout, settings: self.settings, values }
    }

    /// The job for a copy of `words` at `address`.
    ///
    /// # Safety
    /// As for [`DeviceView::new`].
    pub unsafe fn on_device(&self, address: u64) -> EncodeJob<'_> {
        let places: Vec<_> = with_real!(self.precision, T => {
            let place = |view: &View<'_, T>| {
                (view.region, view.values.as_ptr().addr(), [view.row_stride, view.plane_stride])
            };
            self.views().iter().map(place).collect()
        });
        let view = |(region, on_host, strides): (_, usize, _)| {
            let offset = (on_host - self.words.as_ptr().addr()) as u64;
            // SAFETY: the caller's promise.
            unsafe { DeviceView::new(region, address + offset, strides) }
        };
        let values = Values::Device(self.precision, places.into_iter().map(view).collect());
        EncodeJob { layout: &self.layout, settings: self.settings, values }
    }
}
