//! The plane that a picture shows: where it lies, its pixels, and the boxes that it cuts.

use super::frame::Axis;
use super::scale::{Scale, short};
use crate::failure::{Failure, Outcome};
use amric::internal::Probe;
use amric::{Hierarchy, IndexBox, Level};
use std::collections::BTreeMap;

pub const AXIS_NAMES: [&str; 3] = ["x", "y", "z"];

/// A plane that is this many times higher than wide is laid on its side.
const TALLEST: f64 = 1.5;
/// A plane that is flatter than this is stretched.
const FLATTEST: f64 = 0.3;
/// The height over the width of the graph of 1D data.
const GRAPH_SHAPE: f64 = 0.65;

/// A plane through the whole domain. For 2D and 1D data it is the domain.
pub struct Plane<'a> {
    hierarchy: &'a Hierarchy,
    /// The axes across, upward, and normal to the picture.
    axes: [usize; 3],
    /// The fraction of the domain at which it cuts the normal axis.
    depth: f64,
    /// Its pixels across and upward.
    pub size: [usize; 2],
}

impl<'a> Plane<'a> {
    /// The plane across `normal` at `position`, with `pixels` along its longer side. By default
    /// it shows the two axes with the most cells, and as much of the finest level as it can.
    pub fn new(
        hierarchy: &'a Hierarchy,
        (normal, position): (Option<usize>, Option<f64>),
        pixels: usize,
    ) -> Outcome<Self> {
        let (dims, cells) = (hierarchy.dims, hierarchy.levels[0].domain.shape());
        if dims < 3 && (normal.is_some() || position.is_some()) {
            return Err(Failure::usage(format!("--axis and --at need 3D data, not {dims}D")));
        }
        let normal = normal.or((0..3).rev().min_by_key(|&a| cells[a])).unwrap_or(2);
        let mut axes = [[1, 2, 0], [0, 2, 1], [0, 1, 2]][normal];
        let length = |a: usize| extent(hierarchy, a).max - extent(hierarchy, a).min;
        let mut shape = if dims == 1 { GRAPH_SHAPE } else { length(axes[1]) / length(axes[0]) };
        if shape > TALLEST {
            axes.swap(0, 1);
            shape = shape.recip();
        }
        let shape = shape.max(FLATTEST);
        let size =
            [1.0, shape].map(|side| (pixels as f64 * side / shape.max(1.0)).round() as usize);
        let along = extent(hierarchy, normal);
        let depth = match position {
            None => fullest_depth(hierarchy, normal),
            Some(at) => along
                .fraction(at)
                .filter(|_| along.min <= at && at <= along.max)
                .ok_or_else(|| {
                    let (name, Scale { min, max, .. }) = (AXIS_NAMES[normal], along);
                    Failure::usage(format!(
                        "--at {at} is outside the domain: {name} runs from {min} to {max}"
                    ))
                })?,
        };
        Ok(Self { hierarchy, axes, depth, size })
    }

    pub fn is_line(&self) -> bool {
        self.hierarchy.dims == 1
    }

    /// The time, and where the plane lies.
    pub fn describe(&self) -> String {
        let (time, Axis { name, scale }) = (short(self.hierarchy.time), self.axis(2));
        let at = short(scale.min * (1.0 - self.depth) + scale.max * self.depth);
        if self.hierarchy.dims < 3 {
            format!("t = {time}")
        } else {
            format!("{name} = {at}, t = {time}")
        }
    }

    /// The axis across (0), upward (1) or normal to the picture (2).
    pub fn axis(&self, which: usize) -> Axis<'static> {
        let names = match (self.hierarchy.coordinate_system, self.hierarchy.dims) {
            (1, 1 | 2) => ["r", "z", ""],
            (2, 1 | 2) => ["r", "θ", ""],
            _ => AXIS_NAMES,
        };
        Axis { name: names[self.axes[which]], scale: extent(self.hierarchy, self.axes[which]) }
    }

    /// The value at the centre of each pixel, row by row from the bottom. A line has one row.
    pub fn sample(&self, probe: &Probe, field: usize) -> Outcome<Vec<Option<f64>>> {
        let [columns, rows] = [self.size[0], if self.is_line() { 1 } else { self.size[1] }];
        let centres = |count: usize| (0..count).map(|n| (n as f64 + 0.5) / count as f64).collect();
        let mut grid = [const { Vec::new() }; 3];
        let [across, up, normal] = self.axes;
        (grid[across], grid[up], grid[normal]) =
            (centres(columns), centres(rows), vec![self.depth]);
        let values = probe.sample(field, &grid)?;
        let transposed = |n: usize| values[n % columns * rows + n / columns];
        Ok(if across < up { values } else { (0..values.len()).map(transposed).collect() })
    }

    /// The level and two opposite corners, as fractions of the plane, of each box that it cuts.
    pub fn outlines(&self) -> impl Iterator<Item = (usize, [[f64; 2]; 2])> {
        let [across, up, normal] = self.axes;
        self.hierarchy.levels.iter().enumerate().flat_map(move |(n, level)| {
            let index = Probe::index_at(level, normal, self.depth);
            let cut =
                level.boxes.iter().filter(move |b| (b.lo[normal]..=b.hi[normal]).contains(&index));
            cut.map(move |b| (n, [0, 1].map(|end| [across, up].map(|a| ends(level, b, a)[end]))))
        })
    }
}

/// The domain along an axis; or its cells, if the file gives no usable corners.
fn extent(hierarchy: &Hierarchy, axis: usize) -> Scale {
    let (min, max) = (hierarchy.prob_lo[axis], hierarchy.prob_hi[axis]);
    let IndexBox { lo, hi } = hierarchy.levels[0].domain;
    let usable = min < max && (max - min).is_finite();
    let (min, max) = if usable { (min, max) } else { (lo[axis] as f64, hi[axis] as f64 + 1.0) };
    Scale { min, max, log: false }
}

/// The fractions of the domain at which a box starts and ends.
fn ends(level: &Level, region: &IndexBox, axis: usize) -> [f64; 2] {
    let (first, cells) = (level.domain.lo[axis], level.domain.shape()[axis] as f64);
    let edges = [region.lo[axis], region.hi[axis] + i64::from(!level.nodal[axis])];
    edges.map(|edge| ((edge - first) as f64 / cells).clamp(0.0, 1.0))
}

/// The centre of the layer with the most cells of the finest level; of equals, the midmost.
fn fullest_depth(hierarchy: &Hierarchy, normal: usize) -> f64 {
    let Some(level) = hierarchy.levels.iter().rfind(|level| !level.boxes.is_empty()) else {
        return 0.5;
    };
    let mut changes = BTreeMap::<i64, i64>::new();
    for b in &level.boxes {
        let area = (b.cells() / b.shape()[normal]) as i64;
        *changes.entry(b.lo[normal]).or_default() += area;
        *changes.entry(b.hi[normal] + 1).or_default() -= area;
    }
    let (first, cells) = (level.domain.lo[normal], level.domain.shape()[normal] as i64);
    let (middle, mut area) = (first + cells / 2, 0);
    let layers = changes.iter().zip(changes.keys().skip(1)).map(|((&start, change), end)| {
        area += change;
        let index = middle.clamp(start, end - 1);
        (area, -(index - middle).abs(), index)
    });
    let index = layers.max().map_or(middle, |layer| layer.2);
    let centre = if level.nodal[normal] { 0.0 } else { 0.5 };
    (((index - first) as f64 + centre) / cells as f64).clamp(0.0, 1.0)
}
