//! Rows of sixteen lanes in memory, and the ways to name their lanes.

/// The numbers in a row. It is a part of the formats, whatever the machine's vector width.
pub const LANES: usize = 16;
/// In place of a slot: there is none.
pub const NO_SLOT: u32 = u32::MAX;

/// One bit for each lane.
pub type LaneSet = u16;
/// A slot (group × [`LANES`] + lane) for each lane.
pub type Slots = [u32; LANES];

/// One number for each lane, on a cache line of its own.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub struct Row(pub [f32; LANES]);

// SAFETY: a `Row` is sixteen `f32`s, which fill its 64 bytes.
unsafe impl bytemuck::Zeroable for Row {}
// SAFETY: as above; there is no padding, and every bit pattern is valid.
unsafe impl bytemuck::Pod for Row {}

impl Row {
    /// Zero in every lane.
    pub const ZERO: Self = Self([0.0; LANES]);
    /// NaN in every lane, which stands for a cell that the chunk does not hold.
    pub const MISSING: Self = Self([f32::NAN; LANES]);
}

/// A row to copy.
#[derive(Clone, Copy, Debug)]
pub struct Move {
    /// Its index within a group of the source.
    pub from: u16,
    /// Its index in the destination.
    pub to: u16,
}

/// Rows that lie group after group.
#[derive(Clone, Copy)]
pub struct Groups<'a> {
    /// The rows of all groups.
    pub rows: &'a [Row],
    /// Rows from one group to the next.
    pub stride: usize,
}

/// Sixteen rows, picked from many.
pub struct Square<'a, R> {
    /// The rows to pick from.
    pub rows: R,
    /// The index of each.
    pub picks: &'a [u16; LANES],
}
