//! Finds the tiles of a run from its order alone.
//!
//! A code that tiles writes tile after tile, x fastest. So there are rows before which every
//! particle lies lower in z than any after: *cuts*. Between two of them the same holds for y, and
//! then for x. A cut is stored as the lowest particle after it, by which the decoder can tell each
//! particle's tile from its position.

use crate::entropy::bits::{BitReader, BitWriter};
use crate::layout::{Kind, Span};
use amric_core::wire::Malformed;

/// Fewer particles between two cuts would not pay for one.
const SMALLEST: usize = 128;

/// The bits of every particle's position.
pub struct Positions<'a> {
    pub kind: Kind,
    pub axes: Vec<&'a [u64]>,
}

impl Positions<'_> {
    /// A number that is ordered as the coordinate is, NaNs and signed zeros too.
    #[inline(always)]
    fn height(&self, axis: usize, particle: u32) -> i64 {
        let bits = (self.axes[axis][particle as usize] << (64 - 8 * self.kind.bytes())) as i64;
        bits ^ ((bits >> 63) & i64::MAX)
    }
}

fn particle_bits(span: &Span) -> u32 {
    usize::BITS - span.len().leading_zeros()
}

/// Writes the cuts of a run, whose `particles` are in the file's order. Returns its tiles' sizes.
pub fn find(
    positions: &Positions<'_>,
    span: &Span,
    particles: &[u32],
    out: &mut BitWriter,
) -> Vec<usize> {
    let mut parts = vec![particles];
    let mut highest = Vec::new();
    for axis in (0..positions.axes.len()).rev() {
        for mut part in std::mem::take(&mut parts) {
            let cuts = cuts(positions, axis, part, &mut highest);
            out.golomb(cuts.len() as u64, 0);
            let mut start = 0;
            for Cut { row, lowest } in cuts.into_iter().rev() {
                out.put(u64::from(lowest) - span.start as u64, particle_bits(span));
                let (before, after) = part.split_at(row - start);
                parts.push(before);
                (part, start) = (after, row);
            }
            parts.push(part);
        }
    }
    parts.iter().map(|part| part.len()).collect()
}

struct Cut {
    row: usize,
    lowest: u32,
}

/// The cuts of a part along an axis, from the last to the first.
fn cuts(positions: &Positions<'_>, axis: usize, part: &[u32], highest: &mut Vec<i64>) -> Vec<Cut> {
    let mut so_far = i64::MIN;
    highest.clear();
    highest.extend(part.iter().map(|&particle| {
        so_far = so_far.max(positions.height(axis, particle));
        so_far
    }));
    let mut cuts = Vec::new();
    let (mut end, mut lowest, mut least) = (part.len(), 0, i64::MAX);
    for row in (SMALLEST..part.len()).rev() {
        let height = positions.height(axis, part[row]);
        if height <= least {
            (lowest, least) = (part[row], height);
            if least <= highest[SMALLEST - 1] {
                break;
            }
        }
        if highest[row - 1] < least && end - row >= SMALLEST {
            cuts.push(Cut { row, lowest });
            end = row;
        }
    }
    cuts
}

/// Reads the cuts of a run, and returns the particles of each tile in rising order.
pub fn read(
    positions: &Positions<'_>,
    span: &Span,
    input: &mut BitReader<'_>,
) -> Result<Vec<Vec<u32>>, Malformed> {
    let mut parts = vec![(span.start as u32..span.end as u32).collect::<Vec<_>>()];
    for axis in (0..positions.axes.len()).rev() {
        for part in std::mem::take(&mut parts) {
            let mut heights = vec![0; input.at_most(part.len() / SMALLEST)?];
            if heights.is_empty() {
                parts.push(part);
                continue;
            }
            for height in &mut heights {
                let lowest = span.clone().nth(input.take(particle_bits(span)) as usize);
                let lowest = lowest.ok_or(Malformed("a tile lies outside its run"))?;
                *height = positions.height(axis, lowest as u32);
            }
            let first = parts.len();
            parts.resize(first + heights.len() + 1, Vec::new());
            for particle in part {
                let height = positions.height(axis, particle);
                parts[first + heights.partition_point(|&cut| cut <= height)].push(particle);
            }
        }
    }
    Ok(parts)
}
