//! A first look at a sample of the values, which settles the order of the axes.

use super::lattice::Lattice;
use amr_core::{Real, View};

/// The orders that a chunk can name.
pub const ORDERS: [[usize; 3]; 6] =
    [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
/// The sample has one cell for this many values, within the limits below.
const VALUES_PER_SAMPLE: usize = 1024;
const SAMPLES: [usize; 2] = [64, 512];

/// The number of the order that takes the roughest axis first, so that the last pass of each level,
/// which has the most targets, is the easiest.
pub fn axis_order<T: Real>(boxes: &[View<'_, T>], lattice: &Lattice) -> usize {
    let values: usize = boxes.iter().map(|view| view.region.cells()).sum();
    let spacing = values.div_ceil((values / VALUES_PER_SAMPLE).clamp(SAMPLES[0], SAMPLES[1]));
    let floor = (2 * lattice.slack + 1) as f32;
    let (mut roughness, mut next, mut random) = ([0u64; 3], spacing / 2, 0u32);
    for view in boxes {
        let (shape, strides) = (view.region.shape(), [1, view.row_stride, view.plane_stride]);
        while next < view.region.cells() {
            next += spacing;
            let mut at = 0;
            for (side, stride) in shape.into_iter().zip(strides).filter(|&(side, _)| side > 2) {
                random = random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                at +=
                    (1 + ((u64::from(random) * (side as u64 - 2)) >> u32::BITS) as usize) * stride;
            }
            let point = |at: usize| lattice.point(view.values[at].to_f64());
            for axis in (0..3).filter(|&axis| shape[axis] > 2) {
                let bend = point(at - strides[axis]) + point(at + strides[axis]) - 2.0 * point(at);
                if bend.is_finite() {
                    // The bits of a float stand in for its logarithm.
                    roughness[axis] += u64::from((bend.abs() + floor).to_bits() - floor.to_bits());
                }
            }
        }
        next -= view.region.cells();
    }
    let falls = |order: &[usize; 3]| order.is_sorted_by(|&a, &b| roughness[a] >= roughness[b]);
    ORDERS.iter().position(falls).unwrap_or(0)
}
