//! What a plotfile describes, apart from its values.

use crate::limits::*;
use crate::{IndexBox, Point, Precision};

/// One level of refinement.
#[derive(Clone, Debug, PartialEq)]
pub struct Level {
    /// The whole problem domain, in this level's cells.
    pub domain: IndexBox,
    /// The boxes, without ghost cells. Along a nodal axis they count nodes.
    pub boxes: Vec<IndexBox>,
    /// Ghost cells stored on each side of every box.
    pub ghost: Point,
    /// The axes along which values lie on nodes.
    pub nodal: [bool; 3],
    /// The width of the stored values.
    pub precision: Precision,
    /// The physical size of a cell; 1 along an axis that the data lacks.
    pub cell_size: [f64; 3],
    /// The time step that this level has reached.
    pub step: i64,
}

impl Level {
    /// The cells stored for a box, ghost cells included.
    pub fn stored_box(&self, index: usize) -> IndexBox {
        self.boxes[index].grow(self.ghost)
    }

    /// Values stored for one field.
    pub fn stored_cells(&self) -> u64 {
        (0..self.boxes.len()).fold(0, |n, b| n.saturating_add(self.stored_box(b).cells() as u64))
    }

    /// Whether values are cell averages with no ghost cells, so that each belongs to one box.
    #[doc(hidden)]
    pub fn is_plain(&self) -> bool {
        self.ghost == [0; 3] && self.nodal == [false; 3]
    }
}

/// The levels, fields and geometry of one plotfile.
#[derive(Clone, Debug, PartialEq)]
pub struct Hierarchy {
    /// 1, 2 or 3.
    pub dims: usize,
    /// Field names. They may repeat and hold any character, so a field is known by its index.
    pub fields: Vec<String>,
    /// The simulation's time.
    pub time: f64,
    /// The domain's lower corner; 0 along an axis that the data lacks.
    pub prob_lo: [f64; 3],
    /// The domain's upper corner; 1 along an axis that the data lacks.
    pub prob_hi: [f64; 3],
    /// AMReX's code: 0 Cartesian, 1 cylindrical (RZ), 2 spherical.
    pub coordinate_system: i32,
    /// The levels, coarsest first.
    pub levels: Vec<Level>,
}

/// Why a hierarchy makes no sense, or is beyond the [limits](crate::limits).
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(pub String);

impl Hierarchy {
    /// How much finer the next level is than `level`, along each axis. `None` for the finest
    /// level, and where the domains' sizes are not whole multiples.
    pub fn ratio(&self, level: usize) -> Option<Point> {
        let coarse = self.levels.get(level)?.domain.shape();
        let fine = self.levels.get(level + 1)?.domain.shape();
        let ratio: Point = std::array::from_fn(|a| (fine[a] / coarse[a].max(1)) as i64);
        let whole = |a: usize| ratio[a] as usize * coarse[a] == fine[a];
        (0..3).all(|a| whole(a) && (1..=MAX_RATIO).contains(&ratio[a])).then_some(ratio)
    }

    /// The [`ratio`](Self::ratio), if the cells of `level` can be averages of the next level's:
    /// neither is nodal, and both domains span the same region.
    #[doc(hidden)]
    pub fn averaging_ratio(&self, level: usize) -> Option<Point> {
        let ratio = self.ratio(level)?;
        let (coarse, fine) = (&self.levels[level], &self.levels[level + 1]);
        let cells = coarse.nodal == [false; 3] && fine.nodal == [false; 3];
        (cells && coarse.domain.refine(ratio) == fine.domain).then_some(ratio)
    }

    /// Bytes of one field over all levels.
    pub fn field_bytes(&self) -> u64 {
        let bytes = |l: &Level| l.stored_cells().saturating_mul(l.precision.bytes() as u64);
        self.levels.iter().map(bytes).fold(0, u64::saturating_add)
    }

    /// Bytes of all fields over all levels.
    pub fn raw_bytes(&self) -> u64 {
        self.field_bytes().saturating_mul(self.fields.len() as u64)
    }

    /// Checks everything that other code relies on. Call it on any hierarchy from outside.
    #[doc(hidden)]
    pub fn validate(&self) -> Result<(), Invalid> {
        if !(1..=3).contains(&self.dims) {
            return Err(Invalid(format!("{} dimensions, but only 1, 2 or 3 exist", self.dims)));
        }
        if self.levels.is_empty() {
            return Err(Invalid("there are no levels".into()));
        }
        at_most("levels", self.levels.len() as u64, MAX_LEVELS as u64)?;
        at_most("fields", self.fields.len() as u64, MAX_FIELDS as u64)?;
        for (n, level) in self.levels.iter().enumerate() {
            self.validate_level(level).map_err(|why| Invalid(format!("level {n}: {why}")))?;
        }
        at_most("bytes of data", self.raw_bytes().max(self.field_bytes()), MAX_RAW_BYTES)
    }

    fn validate_level(&self, level: &Level) -> Result<(), Invalid> {
        at_most("boxes", level.boxes.len() as u64, MAX_BOXES as u64)?;
        let ghost_ok =
            |a: usize| (0..=if a < self.dims { MAX_GHOST } else { 0 }).contains(&level.ghost[a]);
        if !(0..3).all(ghost_ok) {
            return Err(Invalid(format!("{:?} ghost cells are out of range", level.ghost)));
        }
        let reach: Point = std::array::from_fn(|a| if a < self.dims { MAX_INDEX } else { 0 });
        let space = IndexBox::new([0; 3], [0; 3]).grow(reach);
        let mut boxes = std::iter::once(&level.domain).chain(&level.boxes);
        if let Some(bad) = boxes.find(|b| b.is_empty() || !space.contains(b)) {
            return Err(Invalid(format!("the box {bad} is empty or out of range")));
        }
        let largest = (0..level.boxes.len()).map(|b| level.stored_box(b).cells()).max();
        at_most("cells in one box", largest.unwrap_or(0) as u64, MAX_BOX_CELLS)
    }
}

fn at_most(what: &str, count: u64, limit: u64) -> Result<(), Invalid> {
    if count > limit {
        return Err(Invalid(format!("{count} {what} are more than the limit of {limit}")));
    }
    Ok(())
}
