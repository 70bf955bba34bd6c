//! The volumes of cells.

use amric_core::Hierarchy;

/// A cell's volume is the product of this over its three axes, up to a factor that all levels share.
///
/// In cylindrical coordinates a ring holds ∫ r dr = r·dr, with r at its middle. In spherical ones a
/// shell holds ∫ r² dr = (r² + dr²/12)·dr, and a band ∫ sin θ dθ = 2 sin θ · sin(dθ/2).
pub fn volume_factor(hierarchy: &Hierarchy, level: usize, axis: usize, index: i64) -> f64 {
    const CYLINDRICAL: i32 = 1;
    const SPHERICAL: i32 = 2;
    let (own, unit) = (&hierarchy.levels[level], hierarchy.levels[0].cell_size[axis]);
    let side = own.cell_size[axis];
    let middle = hierarchy.prob_lo[axis] + ((index - own.domain.lo[axis]) as f64 + 0.5) * side;
    let (r, dr) = (middle / unit, side / unit);
    let factor = match (hierarchy.coordinate_system, axis) {
        (CYLINDRICAL, 0) => r * dr,
        (SPHERICAL, 0) => (r * r + dr * dr / 12.0) * dr,
        (SPHERICAL, 1) if hierarchy.dims > 1 => libm::sin(middle) * libm::sin(side / 2.0) / unit,
        _ => dr,
    };
    factor.abs()
}
