//! Generated meshes.

use amric_core::{Hierarchy, IndexBox, Level, Piece, Point, Precision, Real, View, with_real};
use amric_plotfile::{Extremes, Outline, Places, Portion, Recipe, Writer, extremes};
use std::array::from_fn;
use std::f64::consts::TAU;
use std::path::Path;

/// `region` cut into boxes of at most `side` cells along each axis.
pub fn tiles(region: IndexBox, side: usize) -> Vec<IndexBox> {
    let starts = move |a: usize| (region.lo[a]..=region.hi[a]).step_by(side);
    let corners =
        starts(2).flat_map(|z| starts(1).flat_map(move |y| starts(0).map(move |x| [x, y, z])));
    corners.filter_map(|lo| IndexBox::with_shape(lo, [side; 3]).intersect(&region)).collect()
}

/// A cell-centred `f64` hierarchy on the unit cube, with the given boxes on each level. Each level
/// is twice as fine as the one before.
pub fn hierarchy(
    dims: usize,
    domain: IndexBox,
    fields: &[&str],
    boxes: Vec<Vec<IndexBox>>,
) -> Hierarchy {
    let level = |(n, boxes): (usize, Vec<IndexBox>)| {
        let domain = domain.refine(from_fn(|a| if a < dims { 1 << n } else { 1 }));
        let cell_size = domain.shape().map(|cells| 1.0 / cells as f64);
        let (ghost, nodal, precision) = ([0; 3], [false; 3], Precision::F64);
        Level { domain, boxes, ghost, nodal, precision, cell_size, step: 0 }
    };
    Hierarchy {
        dims,
        fields: fields.iter().map(|&name| name.into()).collect(),
        time: 0.5,
        prob_lo: [0.0; 3],
        prob_hi: [1.0; 3],
        coordinate_system: 0,
        levels: boxes.into_iter().enumerate().map(level).collect(),
    }
}

/// Writes a native plotfile into the new folder `root`. `value` takes a level, a field and a cell.
pub fn write(root: &Path, hierarchy: &Hierarchy, value: impl Fn(usize, usize, Point) -> f64) {
    write_outline(root, hierarchy.into(), value);
}

/// Like [`write`], for an outline with a main mesh. Its particles are yet to be put in their places.
pub(crate) fn write_outline(
    root: &Path,
    outline: Outline<'_>,
    value: impl Fn(usize, usize, Point) -> f64,
) -> Places {
    std::fs::create_dir(root).expect("a new folder");
    let hierarchy = outline.mesh(0);
    let recipe = Recipe::standard(outline.clone());
    let writer = Writer::new(root, outline, &recipe);
    writer.create().expect("room for a plotfile");
    let places = recipe.places(root);
    let mut table = Extremes::new(hierarchy);
    for (n, level) in hierarchy.levels.iter().enumerate() {
        for (b, valid) in level.boxes.iter().enumerate() {
            let piece = Piece::whole(level, b);
            let row = |[lo, y, z]: Point| (lo..=piece.region.hi[0]).map(move |x| [x, y, z]);
            for field in 0..hierarchy.fields.len() {
                let values = piece.region.rows().flat_map(row).map(|cell| value(n, field, cell));
                with_real!(level.precision, T => {
                    let mut values: Vec<T> = values.map(T::from_f64).collect();
                    let view = View::dense(piece.region, &values).part(*valid);
                    table.include(n, b, field, extremes(&view));
                    let bytes = bytemuck::cast_slice_mut(&mut values);
                    let portion = Portion { level: n, field, pieces: &[piece] };
                    writer.write_values(&places, 0, portion, bytes).expect("room for values");
                });
            }
        }
    }
    writer.close(&[Some(table)]).expect("room for the text");
    places
}

/// A number in [-1, 1) that looks random, and depends only on `key`.
pub fn noise(key: [i64; 4]) -> f64 {
    let stir = |state: u64, part: i64| {
        let mixed = (state ^ part as u64).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (mixed ^ (mixed >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9).rotate_left(32)
    };
    key.into_iter().fold(0, stir) as i64 as f64 / 2f64.powi(63)
}

/// Random values on a lattice with `cells` cells to the unit length, joined smoothly.
fn ripples(position: [f64; 3], cells: i64) -> f64 {
    let scaled = position.map(|x| x * cells as f64);
    let corner = |bits: usize| {
        let [x, y, z] = from_fn(|a| scaled[a].floor() as i64 + (bits >> a & 1) as i64);
        let weight = |a: usize| {
            let t = scaled[a] - scaled[a].floor();
            let far = t * t * (3.0 - 2.0 * t);
            if bits >> a & 1 == 1 { far } else { 1.0 - far }
        };
        noise([x, y, z, cells]) * (0..3).map(weight).product::<f64>()
    };
    (0..8).map(corner).sum()
}

/// The fields of [`sample`]: rough and heavy-tailed, turbulent, and a wave packet in a quiet box.
pub const SAMPLE_FIELDS: [&str; 3] = ["density", "velocity", "wave"];

/// A field of [`SAMPLE_FIELDS`] at the centre of a cell.
pub fn sample_value(hierarchy: &Hierarchy, level: usize, field: usize, cell: Point) -> f64 {
    let position = from_fn(|a| (cell[a] as f64 + 0.5) * hierarchy.levels[level].cell_size[a]);
    let octaves =
        |decay: f64| -> f64 { (0..4).map(|k| ripples(position, 3 << k) * decay.powi(k)).sum() };
    match field % SAMPLE_FIELDS.len() {
        0 => (2.5 * octaves(0.7)).exp(),
        1 => 300.0 * octaves(0.45),
        _ => {
            let distance: f64 = position.iter().map(|x| (x - 0.5).powi(2)).sum();
            1e9 * (-60.0 * distance).exp() * (6.0 * TAU * position[2] + position[0]).sin()
        }
    }
}

/// Writes a 3D plotfile with `side` cells along each axis (a multiple of 16), and a finer level of
/// small boxes where the density is high.
pub fn sample(root: &Path, side: usize) {
    let domain = IndexBox::with_shape([0; 3], [side; 3]);
    let mut all = hierarchy(3, domain, &SAMPLE_FIELDS, vec![tiles(domain, 32), Vec::new()]);
    let dense = |b: &IndexBox| sample_value(&all, 0, 0, b.lo.map(|i| i + 4)) > 3.0;
    let fine = tiles(domain, 8).into_iter().filter(dense).map(|b| b.refine([2; 3])).collect();
    all.levels[1].boxes = fine;
    write(root, &all, |level, field, cell| sample_value(&all, level, field, cell));
}
