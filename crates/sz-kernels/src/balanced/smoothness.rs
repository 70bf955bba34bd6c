//! A first look at a sample of the values, which settles the order and the bounds of the passes.

use crate::lorenzo::{self, Site};
use crate::points::Lattice;
use amric_core::{Real, View};

/// How much a second difference is taken to grow when the spacing doubles.
const GROWTH: f32 = 4.0;

/// The sizes of the second differences along each axis, in steps, at some cells.
pub struct Smoothness(Vec<[f32; 3]>);

impl Smoothness {
    pub fn new<T: Real>(boxes: &[View<'_, T>], lattice: &Lattice) -> Self {
        let per_step = 1.0 / (2 * lattice.slack + 1) as f32;
        let curvatures = |Site { index, at }| {
            let view = &boxes[index];
            let (shape, mut strides) =
                (view.region.shape(), [1, view.row_stride, view.plane_stride]);
            let mut centre = 0;
            for axis in 0..3 {
                // A cell on a face moves inwards, and an axis too short for that shows no curvature.
                let margin = usize::from(shape[axis] > 2);
                centre += at[axis].clamp(margin, shape[axis] - 1 - margin) * strides[axis];
                strides[axis] *= margin;
            }
            let point = |at: usize| lattice.point(view.values[at].to_f64());
            strides.map(|stride| {
                let curvature =
                    point(centre - stride) + point(centre + stride) - 2.0 * point(centre);
                if curvature.is_finite() { curvature.abs() * per_step } else { 0.0 }
            })
        };
        Self(
            lorenzo::sample(boxes.iter().map(|view| view.region))
                .into_iter()
                .map(curvatures)
                .collect(),
        )
    }

    /// Roughly the bits of a code along `axis`, where second differences are `scale` times larger.
    fn cost(&self, axis: usize, scale: f32) -> f32 {
        // The bits of a float stand in for its logarithm.
        let log = |curvatures: &[f32; 3]| {
            u64::from((curvatures[axis] * scale + 1.0).to_bits() - 1f32.to_bits())
        };
        let octave = 1 << (f32::MANTISSA_DIGITS - 1);
        self.0.iter().map(log).sum::<u64>() as f32 / (self.0.len() * octave) as f32
    }

    /// The axis of each pass, for blocks with sides of 2 to the powers `bits`. A pass has as many
    /// targets as all before it, so each place from the last on goes to the easiest that is left.
    pub fn axes(&self, mut bits: [u32; 3]) -> Vec<usize> {
        let mut scales = [1.0; 3];
        let mut costs = [0, 1, 2].map(|axis| (self.cost(axis, 1.0), 0));
        let mut axes = Vec::new();
        while let Some(axis) = (0..3)
            .filter(|&axis| bits[axis] > 0)
            .reduce(|a, b| if costs[a] < costs[b] { a } else { b })
        {
            axes.insert(0, axis);
            bits[axis] -= 1;
            scales[axis] *= GROWTH;
            // Among equal costs, the axes take turns.
            costs[axis] = (self.cost(axis, scales[axis]), axes.len());
        }
        axes
    }

    /// Roughly the bits of a code in the last pass, which is along `axis`.
    pub fn roughness(&self, axis: usize) -> f32 {
        self.cost(axis, 1.0)
    }
}
