//! Which cells a chunk holds.

use super::{Error, MAX_CHUNK_VALUES};
use amr_core::IndexBox;
use amr_core::wire::{Put, Reader};

/// A chunk's boxes, and the parts of each that a finer level covers. All fields share one.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    boxes: Vec<IndexBox>,
    covered: Vec<Vec<IndexBox>>,
    values: usize,
}

impl Layout {
    /// The layout of these boxes, none empty, with nothing covered.
    pub fn new(boxes: Vec<IndexBox>) -> Result<Self, Error> {
        let covered = vec![Vec::new(); boxes.len()];
        Self::with_covered(boxes, covered)
    }

    /// The layout of these boxes; `covered[i]` lists disjoint parts of box `i`.
    pub fn with_covered(boxes: Vec<IndexBox>, covered: Vec<Vec<IndexBox>>) -> Result<Self, Error> {
        let values = boxes.iter().map(IndexBox::cells).fold(0, usize::saturating_add);
        if values > MAX_CHUNK_VALUES || boxes.iter().any(IndexBox::is_empty) {
            return Err(Error::Usage("a chunk's boxes must hold 1 to 2^28 values"));
        }
        Ok(Self { boxes, covered, values })
    }

    /// The boxes, in the order of their values.
    pub fn boxes(&self) -> &[IndexBox] {
        &self.boxes
    }

    /// The covered parts of each box.
    pub fn covered(&self) -> &[Vec<IndexBox>] {
        &self.covered
    }

    /// The number of values, covered ones included.
    pub fn values(&self) -> usize {
        self.values
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) {
        out.put_boxes(&self.boxes);
    }

    pub(super) fn read(input: &mut Reader<'_>) -> Result<Self, Error> {
        Self::new(input.boxes()?)
    }
}
