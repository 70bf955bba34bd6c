//! The `copies` codec. Ghost cells and shared nodes mostly repeat the bits of other cells, which no
//! predictor can guess, and so do the volume fractions of a regular shape. So this is LZ77 on whole
//! values: runs that have occurred before are named by their distance, and the rest go through the
//! lossless codec as one line.

use super::coder::Lossless;
use crate::buffer::{Reals, room};
use crate::contract::{Coder, Context, Encoded};
use crate::entropy::section::{self, Effort};
use crate::scan::{self, to_bits};
use crate::simd::Isa;
use amric_core::wire::{Malformed, Put, Reader};
use amric_core::{IndexBox, Real, View};

/// So many boxes are tested for an overlap with any other.
const TESTED_BOXES: usize = 4;
/// Fewer copies than one cell in this many cannot make up for the loss of two axes.
const CELLS_PER_COPY: usize = 32;
/// Floats that a predictor shrinks more than this many times are mostly equal to their neighbours.
const PLAIN_RATIO: usize = 32;
/// The most bytes of a step: three varints below 2^28.
const MAX_STEP_BYTES: usize = 15;

/// The `copies` codec and its buffers.
#[derive(Default)]
pub struct Copies {
    lossless: Lossless,
    values: Reals,
    literals: Reals,
    /// For each hash, the latest cell whose value has it.
    latest: Vec<u32>,
}

fn line(length: usize) -> IndexBox {
    IndexBox::with_shape([0; 3], [length, 1, 1])
}

fn seem_to_overlap<T>(views: &[View<'_, T>]) -> bool {
    let meetings = |view: &View<'_, T>| {
        views.iter().filter(|other| other.region.intersect(&view.region).is_some()).count()
    };
    views.iter().step_by(views.len().div_ceil(TESTED_BOXES).max(1)).any(|view| meetings(view) > 1)
}

/// Writes the steps to `steps` and the new values to `literals`, and returns how many those are.
fn find_copies<T: Real>(
    values: &[T],
    latest: &mut Vec<u32>,
    literals: &mut [T],
    steps: &mut Vec<u8>,
) -> usize {
    /// 2^64 over the golden ratio, for Fibonacci hashing.
    const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;
    let hash_bits = (2 * values.len()).next_power_of_two().ilog2();
    let latest = room(latest, 1 << hash_bits);
    latest.fill(0);
    let (mut cell, mut count, mut count_before) = (0, 0, 0);
    while cell < values.len() {
        let hash = to_bits(values[cell]).wrapping_mul(GOLDEN) >> (u64::BITS - hash_bits);
        let source = std::mem::replace(&mut latest[hash as usize], cell as u32) as usize;
        let pairs = values[source..].iter().zip(&values[cell..]);
        let length =
            pairs.take_while(|(a, b)| source < cell && to_bits(**a) == to_bits(**b)).count();
        if length == 0 {
            literals[count] = values[cell];
            count += 1;
            cell += 1;
            continue;
        }
        for number in [count - count_before, length, cell - source] {
            steps.put_varint(number as u64);
        }
        count_before = count;
        cell += length;
    }
    count
}

impl Coder for Copies {
    /// The size of the values by the lossless codec alone.
    type Goal = usize;

    /// Declines values that are seldom repeated. It looks only if boxes overlap or that size is tiny.
    fn encode<T: Real>(
        &mut self,
        views: &[View<'_, T>],
        predicted_bytes: usize,
        context: &Context<'_>,
        out: &mut Vec<u8>,
    ) -> Option<Encoded> {
        let cells = scan::cells(views);
        if predicted_bytes * PLAIN_RATIO >= cells * size_of::<T>() && !seem_to_overlap(views) {
            return None;
        }
        let (values, literals) = (self.values.room::<T>(cells), self.literals.room::<T>(cells));
        let mut start = 0;
        scan::for_each_slice(views, &mut |slice| {
            values[start..][..slice.len()].copy_from_slice(slice);
            start += slice.len();
        });
        let mut steps = Vec::new();
        let count = find_copies(values, &mut self.latest, literals, &mut steps);
        if (cells - count) * CELLS_PER_COPY < cells {
            return None;
        }
        out.put_varint(count as u64);
        section::write(&steps, Effort::Quick, out);
        self.lossless.encode(&[View::dense(line(count), literals)], (), context, out)
    }

    fn decode<T: Real>(
        &mut self,
        isa: Isa,
        input: &mut Reader<'_>,
        _: &[IndexBox],
        out: &mut [T],
    ) -> Result<(), Malformed> {
        const INVALID: Malformed = Malformed("the copies do not fit the cells");
        let count = Some(input.at_most(out.len())?).filter(|&count| count > 0).ok_or(INVALID)?;
        let steps = section::read(input, (out.len() - count) * MAX_STEP_BYTES)?;
        let literals = self.literals.room::<T>(count);
        self.lossless.decode(isa, input, &[line(count)], literals)?;
        let (mut steps, mut literals) = (Reader::new(&steps), &*literals);
        let mut cell = 0;
        while !steps.rest().is_empty() {
            let new = literals.split_off(..steps.at_most(out.len() - cell)?).ok_or(INVALID)?;
            out[cell..][..new.len()].copy_from_slice(new);
            cell += new.len();
            let length = steps.at_most(out.len() - cell)?;
            let distance =
                Some(steps.at_most(cell)?).filter(|&distance| distance > 0).ok_or(INVALID)?;
            // One at a time, since a copy may reach into itself.
            for cell in cell..cell + length {
                out[cell] = out[cell - distance];
            }
            cell += length;
        }
        (literals.len() == out.len() - cell)
            .then(|| out[cell..].copy_from_slice(literals))
            .ok_or(INVALID)
    }
}
