//! Limits on counts and sizes. They lie far above real use, and let a reader refuse a damaged or
//! hostile file before it allocates.

/// Levels in a hierarchy.
pub const MAX_LEVELS: usize = 64;
/// Fields in a hierarchy.
pub const MAX_FIELDS: usize = 1 << 16;
/// Boxes in one level.
pub const MAX_BOXES: usize = 1 << 26;
/// The magnitude of an index. AMReX and Chombo keep indices in a C `int`.
pub const MAX_INDEX: i64 = i32::MAX as i64;
/// Cells in one box, ghost cells included.
pub const MAX_BOX_CELLS: u64 = 1 << 36;
/// Bytes of field data in a hierarchy.
pub const MAX_RAW_BYTES: u64 = 1 << 56;
/// Ghost cells on one side of a box.
pub const MAX_GHOST: i64 = 1 << 10;
/// The refinement ratio along one axis.
pub const MAX_RATIO: i64 = 1 << 10;
/// Extra meshes in a folder.
pub const MAX_EXTRA_MESHES: usize = 1 << 16;
/// Species in a folder.
pub const MAX_SPECIES: usize = 1 << 12;
/// Real components of a species, and likewise its integer components.
pub const MAX_COMPONENTS: usize = 1 << 12;
/// Particles in a species.
pub const MAX_PARTICLES: u64 = 1 << 48;
