//! The plane that a picture shows: where it lies, its pixels, and the boxes that it cuts.

use super::frame::Axis;
use super::scale::{Scale, short};
use crate::failure::{Failure, Outcome};
use amric::internal::Probe;
use amric::{Hierarchy, IndexBox, Level};
use std::cmp::Ordering;
use std::collections::BTreeMap;

pub const AXIS_NAMES: [&str; 3] = ["x", "y", "z"];

/// A plane that is this many times higher than wide is laid on its side.
const TALLEST: f64 = 1.5;
/// A plane that is flatter than this is stretched.
const FLATTEST: f64 = 0.3;
/// The height over the width of the graph of 1D data.
const GRAPH_SHAPE: f64 = 0.65;

/// Which plane to show, and how much of it.
#[derive(Clone, Copy)]
pub struct Cut<'a> {
    /// The axis that it cuts.
    pub normal: Option<usize>,
    /// The coordinate at which it does.
    pub position: Option<f64>,
    /// The corners of the part to show, with a coordinate for each dimension; none for all of it.
    pub lo: &'a [f64],
    pub hi: &'a [f64],
}

/// A plane through the domain, or through a part of it. For 2D and 1D data it is that part.
pub struct Plane<'a> {
    hierarchy: &'a Hierarchy,
    /// The axes across, upward, and normal to the picture.
    axes: [usize; 3],
    /// For each axis, the fractions of the domain at which the part starts and ends.
    window: [[f64; 2]; 3],
    /// The fraction of the domain at which it cuts the normal axis.
    depth: f64,
    /// Its pixels across and upward.
    pub size: [usize; 2],
}

impl<'a> Plane<'a> {
    /// The plane with `pixels` along its longer side. By default
    /// it shows the two axes with the most cells, and as much of the finest level as it can.
    pub fn new(hierarchy: &'a Hierarchy, cut: &Cut<'_>, pixels: usize) -> Outcome<Self> {
        let (Cut { normal, position, .. }, window) = (*cut, window(hierarchy, cut)?);
        let (dims, cells) = (hierarchy.dims, hierarchy.levels[0].domain.shape());
        if dims < 3 && (normal.is_some() || position.is_some()) {
            return Err(Failure::usage(format!("--axis and --at need 3D data, not {dims}D")));
        }
        let normal = normal.or((0..3).rev().min_by_key(|&a| cells[a])).unwrap_or(2);
        let mut axes = [[1, 2, 0], [0, 2, 1], [0, 1, 2]][normal];
        let length = |a: usize| {
            let Scale { min, max, .. } = part(hierarchy, a, window[a]);
            max - min
        };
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
            None => {
                let ([start, end], fullest) = (window[normal], fullest_depth(hierarchy, normal));
                if (start..=end).contains(&fullest) { fullest } else { start.midpoint(end) }
            }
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
        Ok(Self { hierarchy, axes, window, depth, size })
    }

    pub fn is_line(&self) -> bool {
        self.hierarchy.dims == 1
    }

    /// The time, and where the plane lies.
    pub fn describe(&self) -> String {
        let (time, name) = (short(self.hierarchy.time), self.axis(2).name);
        let scale = extent(self.hierarchy, self.axes[2]);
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
        let axis = self.axes[which];
        Axis { name: names[axis], scale: part(self.hierarchy, axis, self.window[axis]) }
    }

    /// The value at the centre of each pixel, row by row from the bottom. A line has one row.
    pub fn sample(&self, probe: &Probe, field: usize) -> Outcome<Vec<Option<f64>>> {
        let [columns, rows] = [self.size[0], if self.is_line() { 1 } else { self.size[1] }];
        let centres = |axis: usize, count: usize| {
            let [start, end] = self.window[axis];
            (0..count).map(|n| start + (end - start) * (n as f64 + 0.5) / count as f64).collect()
        };
        let mut grid = [const { Vec::new() }; 3];
        let [across, up, normal] = self.axes;
        (grid[across], grid[up], grid[normal]) =
            (centres(across, columns), centres(up, rows), vec![self.depth]);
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
            let shown = move |b, a: usize, end: usize| {
                let [start, stop] = self.window[a];
                ((ends(level, b, a)[end] - start) / (stop - start)).clamp(0.0, 1.0)
            };
            let corners =
                cut.map(move |b| [0, 1].map(|end| [across, up].map(|a| shown(b, a, end))));
            corners.filter(|[from, to]| from[0] < to[0] && from[1] < to[1]).map(move |c| (n, c))
        })
    }
}

/// For each axis, the fractions of the domain between the corners of a cut.
fn window(hierarchy: &Hierarchy, cut: &Cut<'_>) -> Outcome<[[f64; 2]; 3]> {
    let (dims, mut window) = (hierarchy.dims, [[0.0, 1.0]; 3]);
    for (end, corner) in [cut.lo, cut.hi].into_iter().enumerate() {
        if !corner.is_empty() && corner.len() != dims {
            return Err(Failure::usage(format!("--lo and --hi take {dims} coordinate(s) each")));
        }
        for (axis, at) in corner.iter().enumerate() {
            let Scale { min, max, .. } = extent(hierarchy, axis);
            window[axis][end] = ((at - min) / (max - min)).clamp(0.0, 1.0);
        }
    }
    match (0..dims).find(|&a| window[a][0].partial_cmp(&window[a][1]) != Some(Ordering::Less)) {
        None => Ok(window),
        Some(axis) => {
            let (name, Scale { min, max, .. }) = (AXIS_NAMES[axis], extent(hierarchy, axis));
            let problem =
                format!("--lo and --hi leave nothing of {name}, which runs from {min} to {max}");
            Err(Failure::usage(problem))
        }
    }
}

/// The coordinates between two fractions of the domain along an axis.
fn part(hierarchy: &Hierarchy, axis: usize, fractions: [f64; 2]) -> Scale {
    let whole = extent(hierarchy, axis);
    let [min, max] = fractions.map(|share| whole.min * (1.0 - share) + whole.max * share);
    Scale { min, max, log: false }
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
