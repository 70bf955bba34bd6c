//! Finds the tiles of a run from its order alone.
//!
//! A code that tiles writes tile after tile, x fastest. So there are rows before which every
//! particle lies lower in z than any after: *cuts*. Between two of them the same holds for y, and
//! then for x. A cut is stored as the lowest particle after it, by which the decoder can tell each
//! particle's tile from its position. Here particles are numbered within their run.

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
    /// For each axis from the last, the coordinates of a run's particles in a form that compares.
    fn heights(&self, span: &Span) -> impl Iterator<Item = impl Fn(u32) -> i64> {
        self.axes.iter().rev().map(|axis| {
            let (kind, axis) = (self.kind, &axis[span.clone()]);
            move |particle: u32| kind.ordered(axis[particle as usize])
        })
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
    let (mut parts, mut highest) = (vec![particles], Vec::new());
    for height in positions.heights(span) {
        for mut part in std::mem::take(&mut parts) {
            let cuts = cuts(&height, part, &mut highest);
            out.golomb(cuts.len() as u64, 0);
            let mut start = 0;
            for Cut { row, lowest } in cuts.into_iter().rev() {
                out.put(lowest.into(), particle_bits(span));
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
fn cuts(height: &impl Fn(u32) -> i64, part: &[u32], highest: &mut Vec<i64>) -> Vec<Cut> {
    let mut cuts = Vec::new();
    // Cuts cannot help a part that is in the order of its ids, and none exists if its ends overlap.
    if part.len() < 2 * SMALLEST || part.is_sorted() {
        return cuts;
    }
    let heights = part.iter().map(|&particle| height(particle));
    if heights.clone().take(SMALLEST).max() >= heights.clone().rev().take(SMALLEST).min() {
        return cuts;
    }
    let mut so_far = i64::MIN;
    highest.clear();
    highest.extend(heights.map(|height| {
        so_far = so_far.max(height);
        so_far
    }));
    let (mut end, mut lowest, mut least) = (part.len(), 0, i64::MAX);
    for row in (SMALLEST..part.len()).rev() {
        if height(part[row]) <= least {
            (lowest, least) = (part[row], height(part[row]));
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
    let mut parts = vec![(0..span.len() as u32).collect::<Vec<_>>()];
    for height in positions.heights(span) {
        for part in std::mem::take(&mut parts) {
            let mut cuts = vec![0; input.at_most(part.len() / SMALLEST)?];
            if cuts.is_empty() {
                parts.push(part);
                continue;
            }
            for cut in &mut cuts {
                let lowest =
                    Some(input.take(particle_bits(span))).filter(|&n| n < span.len() as u64);
                *cut = height(lowest.ok_or(Malformed("a tile lies outside its run"))? as u32);
            }
            let (first, usual) = (parts.len(), part.len() / cuts.len());
            parts.resize_with(first + cuts.len() + 1, || Vec::with_capacity(usual));
            for particle in part {
                let height = height(particle);
                parts[first + cuts.partition_point(|&cut| cut <= height)].push(particle);
            }
        }
    }
    Ok(parts)
}
