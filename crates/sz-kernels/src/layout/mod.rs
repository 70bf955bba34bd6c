//! Which cells a chunk holds.

mod box_list;
mod complement;
mod weights;

use crate::entropy::bits::{MAX_GAMMA_BYTES, Packer, Unpacker};
use crate::error::Error;
use amric_core::wire::{Malformed, Reader};
use amric_core::{IndexBox, View};
use box_list::{MAX_BOXES, MAX_REACH};
use complement::complement;
use std::sync::OnceLock;
pub(crate) use weights::BoxWeights;

/// The most values that one chunk may hold. HDF5 limits a chunk to 4 GiB.
pub const MAX_CHUNK_VALUES: usize = 1 << 28;

/// A chunk's boxes, and the parts of each that a finer level covers. All fields share one, and
/// with it the work of deriving its stored form and its uncovered parts.
#[derive(Clone, Debug)]
pub struct Layout {
    boxes: Vec<IndexBox>,
    covered: Vec<Vec<IndexBox>>,
    /// One for each box, or none if every cell weighs 1.
    weights: Vec<BoxWeights>,
    values: usize,
    kept: OnceLock<Vec<Vec<IndexBox>>>,
    /// Without and with the covered parts.
    stored: [OnceLock<Vec<u8>>; 2],
}

impl PartialEq for Layout {
    fn eq(&self, other: &Self) -> bool {
        self.boxes == other.boxes && self.covered == other.covered
    }
}

fn total_cells(boxes: &[IndexBox]) -> usize {
    boxes.iter().map(IndexBox::cells).fold(0, usize::saturating_add)
}

/// The views of some parts of each box.
fn part_views<'a, T>(boxes: &[View<'a, T>], parts: &[Vec<IndexBox>]) -> Vec<View<'a, T>> {
    let of_box = boxes.iter().zip(parts);
    of_box.flat_map(|(view, parts)| parts.iter().map(|part| view.part(*part))).collect()
}

impl Layout {
    /// The layout of these boxes, none empty, with nothing covered.
    pub fn new(boxes: Vec<IndexBox>) -> Result<Self, Error> {
        let covered = vec![Vec::new(); boxes.len()];
        Self::with_covered(boxes, covered)
    }

    /// The layout of these boxes; `covered[i]` lists disjoint parts of box `i`.
    pub fn with_covered(boxes: Vec<IndexBox>, covered: Vec<Vec<IndexBox>>) -> Result<Self, Error> {
        Self::checked(boxes, covered).map_err(Error::Usage)
    }

    /// The same layout with weights for [conserved sums](crate::Settings::conserve), which no chunk
    /// stores. `factor` takes the number of a box, an axis and a cell's index along it, and a cell
    /// weighs the product of its three: 0 for a ghost cell, and else its volume in any unit.
    pub fn with_weights(self, factor: impl Fn(usize, usize, i64) -> f64) -> Result<Self, Error> {
        let of_box = |(number, region): (usize, &IndexBox)| {
            BoxWeights::new(*region, |axis, index| factor(number, axis, index))
        };
        let weights: Vec<_> = self.boxes.iter().enumerate().map(of_box).collect();
        if !weights.iter().all(BoxWeights::is_valid) {
            return Err(Error::Usage(
                "a cell's weight must be a finite number that is not negative",
            ));
        }
        Ok(Self { weights, ..self })
    }

    /// The weights of a box, unless all are 1.
    pub(crate) fn weights(&self, number: usize) -> Option<&BoxWeights> {
        self.weights.get(number)
    }

    fn checked(boxes: Vec<IndexBox>, covered: Vec<Vec<IndexBox>>) -> Result<Self, &'static str> {
        let space = IndexBox::new([-MAX_REACH; 3], [MAX_REACH; 3]);
        if boxes.iter().any(|region| region.is_empty() || !space.contains(region)) {
            return Err("a chunk's box is empty, or its indices do not fit 32 bits");
        }
        let values = total_cells(&boxes);
        if values > MAX_CHUNK_VALUES {
            return Err("a chunk's boxes hold more than 2^28 values");
        }
        if boxes.len().max(covered.iter().map(Vec::len).sum()) > MAX_BOXES {
            return Err("a chunk has more than 2^21 boxes or covered parts");
        }
        let fit = |(region, parts): (&IndexBox, &Vec<IndexBox>)| {
            parts.iter().all(|part| !part.is_empty() && region.contains(part))
                && total_cells(parts) <= region.cells()
        };
        if covered.len() != boxes.len() || !boxes.iter().zip(&covered).all(fit) {
            return Err("a chunk's covered cells are not disjoint parts of its boxes");
        }
        Ok(Self {
            boxes,
            covered,
            weights: Vec::new(),
            values,
            kept: OnceLock::new(),
            stored: Default::default(),
        })
    }

    /// The boxes, in the order of their values.
    pub fn boxes(&self) -> &[IndexBox] {
        &self.boxes
    }

    /// The covered parts of each box.
    pub fn covered(&self) -> &[Vec<IndexBox>] {
        &self.covered
    }

    /// The parts of each box that are not covered, in the order in which they are stored when the
    /// others are dropped.
    pub fn kept(&self) -> &[Vec<IndexBox>] {
        let pairs = self.boxes.iter().zip(&self.covered);
        self.kept.get_or_init(|| pairs.map(|(region, holes)| complement(region, holes)).collect())
    }

    /// The views of the [kept](Self::kept) parts, given those of the boxes.
    pub(crate) fn kept_views<'a, T>(&self, boxes: &[View<'a, T>]) -> Vec<View<'a, T>> {
        part_views(boxes, self.kept())
    }

    /// The views of the covered parts, given those of the boxes.
    pub(crate) fn covered_views<'a, T>(&self, boxes: &[View<'a, T>]) -> Vec<View<'a, T>> {
        part_views(boxes, &self.covered)
    }

    /// Whether any cell is covered.
    pub fn is_partly_covered(&self) -> bool {
        self.covered.iter().any(|parts| !parts.is_empty())
    }

    /// The number of values, covered ones included.
    pub fn values(&self) -> usize {
        self.values
    }

    pub(crate) fn stored(&self, with_covered: bool) -> &[u8] {
        self.stored[usize::from(with_covered)].get_or_init(|| {
            let (count, parts) = (self.boxes.len(), self.covered.concat());
            let most = box_list::max_bytes(count)
                + box_list::max_bytes(parts.len())
                + count * MAX_GAMMA_BYTES;
            let mut out = Vec::new();
            Packer::append(&mut out, most, |bits| {
                box_list::write(&self.boxes, bits);
                if with_covered {
                    box_list::write(&parts, bits);
                    self.covered.iter().for_each(|parts| bits.gamma(parts.len() as u64));
                }
            });
            out.shrink_to_fit();
            out
        })
    }

    pub(crate) fn read(input: &mut Reader<'_>, with_covered: bool) -> Result<Self, Malformed> {
        const COUNTS: Malformed = Malformed("the covered parts do not match their counts");
        let bytes = input.rest().len();
        let (boxes, covered) = Unpacker::take(input, |bits| {
            let boxes = box_list::read(bits, bytes)?;
            let mut covered = vec![Vec::new(); boxes.len()];
            if with_covered {
                let mut rest = &box_list::read(bits, bytes)?[..];
                for parts in &mut covered {
                    *parts = rest.split_off(..bits.gamma()? as usize).ok_or(COUNTS)?.to_vec();
                }
                if !rest.is_empty() {
                    return Err(COUNTS);
                }
            }
            Ok((boxes, covered))
        })?;
        Self::checked(boxes, covered).map_err(Malformed)
    }
}
