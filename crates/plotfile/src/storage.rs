//! Where values lie in files, and moving them between there and memory.

use crate::error::Result;
use crate::files::{Extent, Files, Run, join_runs};
use amric_core::{Hierarchy, IndexBox, Piece};

/// Where the values of one box start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// The file's place among the [`Files`].
    pub file: usize,
    /// The first byte of the first field.
    pub offset: u64,
    /// Whether the most significant byte of each value comes first.
    pub big_endian: bool,
}

/// Where the values of one level lie.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LevelMap {
    /// The place of each box.
    pub boxes: Vec<Place>,
    /// What each field adds to a box's offset, if fields lie apart. Otherwise a box holds its
    /// fields one after another.
    pub field_starts: Option<Vec<u64>>,
}

/// One field on some pieces of one level. In a buffer the pieces follow one another.
#[derive(Clone, Copy, Debug)]
pub struct Portion<'a> {
    /// The level.
    pub level: usize,
    /// The field.
    pub field: usize,
    /// The boxes, or parts of them.
    pub pieces: &'a [Piece],
}

/// Uncompressed values in files, box by box with x fastest.
#[derive(Clone, Debug)]
pub struct Storage {
    /// The files.
    pub files: Files,
    /// The map of each level.
    pub levels: Vec<LevelMap>,
}

impl Storage {
    /// The runs that hold one field of `pieces`, in file order, for a buffer in which the pieces
    /// follow one another.
    pub fn runs(&self, of: &Hierarchy, level: usize, field: usize, pieces: &[Piece]) -> Vec<Run> {
        let (map, level) = (&self.levels[level], &of.levels[level]);
        let width = level.precision.bytes();
        let mut runs = Vec::with_capacity(pieces.len());
        let mut at = 0;
        for piece in pieces {
            let (stored, place) = (level.stored_box(piece.box_index), map.boxes[piece.box_index]);
            let packed = || (field * stored.cells() * width) as u64;
            let start = place.offset + map.field_starts.as_ref().map_or_else(packed, |s| s[field]);
            let (firsts, cells) = contiguous(&piece.region, &stored);
            for first in firsts.rows() {
                let offset = start + (stored.offset(first) * width) as u64;
                let extent = Extent { file: place.file, offset, length: (cells * width) as u64 };
                runs.push(Run { extent, at });
                at += cells * width;
            }
        }
        join_runs(&mut runs);
        runs
    }

    /// Turns the values of `pieces` from this machine's byte order to the files', or back.
    pub fn reorder(&self, of: &Hierarchy, level: usize, pieces: &[Piece], mut values: &mut [u8]) {
        let width = of.levels[level].precision.bytes();
        for piece in pieces {
            let own;
            (own, values) = values.split_at_mut(piece.region.cells() * width);
            if self.levels[level].boxes[piece.box_index].big_endian {
                own.chunks_exact_mut(width).for_each(<[u8]>::reverse);
            }
        }
    }

    /// Fills `values` with a portion.
    pub fn read_values(
        &self,
        of: &Hierarchy,
        portion: Portion<'_>,
        values: &mut [u8],
    ) -> Result<()> {
        let Portion { level, field, pieces } = portion;
        self.files.read(&self.runs(of, level, field, pieces), values)?;
        self.reorder(of, level, pieces, values);
        Ok(())
    }

    /// The reverse of [`read_values`](Self::read_values). It leaves `values` in the files' byte order.
    pub fn write_values(
        &self,
        of: &Hierarchy,
        portion: Portion<'_>,
        values: &mut [u8],
    ) -> Result<()> {
        let Portion { level, field, pieces } = portion;
        self.reorder(of, level, pieces, values);
        self.files.write(&self.runs(of, level, field, pieces), values)
    }
}

/// The longest stretches of `part` that are consecutive in `whole`: a box whose rows start where
/// they do, and the cells in each.
fn contiguous(part: &IndexBox, whole: &IndexBox) -> (IndexBox, usize) {
    let (shape, mut firsts) = (part.shape(), *part);
    let mut cells = shape[0];
    for axis in (1..3).take_while(|&a| shape[a - 1] == whole.shape()[a - 1]) {
        cells *= shape[axis];
        firsts.hi[axis] = firsts.lo[axis];
    }
    (firsts, cells)
}
