//! A generated plotfile with particles like a cosmology run's: ids dealt out on a lattice, and
//! positions displaced smoothly from it.

use crate::mesh::{hierarchy, noise, sample_value, tiles, write_outline};
use amric_core::{GridSpan, Identity, IndexBox, Point, Precision, Species, SpeciesLevel};
use amric_plotfile::Outline;
use std::f64::consts::TAU;
use std::ops::Range;
use std::path::Path;

/// Cells along each axis of the mesh.
const SIDE: usize = 32;

/// Writes a plotfile on the unit cube with one field, and a species `DM` of `count` particles in
/// `f32`, with `mass`, `xvel`, `yvel` and `zvel`. There are `grids` grids along each axis (1, 2, 4
/// or 8), and each particle lies in the box of its own. Memory does not grow with `count`.
pub fn particle_sample(root: &Path, count: u32, grids: usize) {
    let domain = IndexBox::with_shape([0; 3], [SIDE; 3]);
    let boxes = tiles(domain, SIDE / grids);
    let mesh = hierarchy(3, domain, &["density"], vec![boxes.clone()]);
    let lattice = Lattice::new(count, grids);
    let in_box = |b| lattice.rows(b).map(|ids| (ids.end - ids.start) as u64).sum();
    let species = Species {
        name: "DM".into(),
        dims: 3,
        precision: Precision::F32,
        identity: Identity::Plain,
        reals: ["mass", "xvel", "yvel", "zvel"].map(String::from).into(),
        integers: Vec::new(),
        next_id: i64::from(count) + 1,
        levels: vec![SpeciesLevel { counts: boxes.iter().copied().map(in_box).collect(), boxes }],
    };
    let outline = Outline { main: Some(&mesh), extras: Vec::new(), species: vec![&species] };
    let density = |level, field, cell| sample_value(&mesh, level, field, cell);
    let places = write_outline(root, outline, density);
    for (grid, &b) in species.levels[0].boxes.iter().enumerate() {
        let mut first = 0;
        for points in lattice.rows(b) {
            let span = GridSpan { level: 0, grid, first, count: points.clone().count() };
            let integers =
                points.clone().flat_map(|n| [n as i32 + 1, 0]).flat_map(i32::to_le_bytes);
            let reals = points.flat_map(|n| lattice.reals(n)).flat_map(f32::to_le_bytes);
            let rows: Vec<_> = integers.chain(reals).collect();
            places.species[0].write(&species, &[span], &rows).expect("room for particles");
            first += span.count as u64;
        }
    }
}

/// The first `count` points of a cubic lattice, numbered with x fastest.
struct Lattice {
    count: i64,
    side: i64,
    grids: f64,
}

impl Lattice {
    fn new(count: u32, grids: usize) -> Self {
        let count = i64::from(count);
        let side = (1..).find(|side| side * side * side >= count).expect("a side that is enough");
        Self { count, side, grids: grids as f64 }
    }

    /// The numbers of the points in a box of the mesh, line by line.
    fn rows(&self, cells: IndexBox) -> impl Iterator<Item = Range<i64>> {
        // Point i lies at (i + 1/2) / side; this is the first one at or after a face of the mesh.
        let first_after = |face: i64| (2 * face * self.side + SIDE as i64 - 1) / (2 * SIDE as i64);
        let points =
            IndexBox::new(cells.lo.map(first_after), cells.hi.map(|i| first_after(i + 1) - 1));
        points.rows().map(move |[x, y, z]| {
            let start = (z * self.side + y) * self.side + x;
            start.min(self.count)..(start + points.shape()[0] as i64).min(self.count)
        })
    }

    /// The position, mass and velocity of the particle from point `n`.
    fn reals(&self, n: i64) -> [f32; 7] {
        let point: Point = [n % self.side, n / self.side % self.side, n / self.side / self.side];
        let start = point.map(|i| (i as f64 + 0.5) / self.side as f64);
        let mut reals = [1.0 / self.count as f32; 7];
        for axis in 0..3 {
            // The shift vanishes on the faces of boxes and its slope is below 1, so no particle
            // crosses one.
            let across = start[(axis + 1) % 3] + 2.0 * start[(axis + 2) % 3];
            let strength = 0.7 * (TAU * across).cos() + 0.02 * noise([n, axis as i64, 0, 0]);
            let wave = strength * (TAU * self.grids * start[axis]).sin();
            reals[axis] = (start[axis] + wave / (TAU * self.grids)) as f32;
            reals[4 + axis] = (300.0 * wave + 5.0 * noise([n, axis as i64, 1, 0])) as f32;
        }
        reals
    }
}
