//! The file's order of particles that are coded by id.
//!
//! A run is cut into the tiles in which the simulation held it. Within a tile, the particle of each
//! row is reached by a step from an earlier one.

mod steps;
mod tiles;
mod unplaced;

use crate::entropy::bits::{BitReader, BitWriter};
use crate::entropy::sequence::{self, Context};
use crate::entropy::sink::Sink;
use crate::entropy::source::Stream;
use crate::lanes::Isa;
use crate::layout::{Layout, Span};
use crate::table::Table;
use amric_core::wire::{Malformed, Reader};
use steps::{JUMP, Steps};
use tiles::Positions;
use unplaced::Unplaced;

/// What tells the tiles of a chunk apart.
pub struct Runs<'a> {
    spans: &'a [Span],
    positions: Positions<'a>,
}

impl<'a> Runs<'a> {
    /// The table must have the positions that the decoder has.
    pub fn new(layout: &Layout, spans: &'a [Span], table: &'a Table) -> Self {
        Self {
            spans,
            positions: Positions { kind: layout.real_kind(), axes: table.positions(layout) },
        }
    }
}

/// `places` has the row of its run that each particle came from.
pub fn encode(isa: Isa, runs: &Runs<'_>, places: &[u32], sink: &mut Sink, out: &mut Vec<u8>) {
    let (mut cuts, mut unplaced, mut steps) =
        (BitWriter::default(), Unplaced::default(), Steps::default());
    steps.moves.reserve(places.len());
    let mut ranks = Vec::new();
    for span in runs.spans {
        let places = &places[span.clone()];
        ranks.resize(span.len(), 0);
        places.iter().zip(0..).for_each(|(&row, rank)| ranks[row as usize] = rank);
        let sizes = tiles::find(&runs.positions, span, &ranks, &mut cuts);
        if sizes.len() > 1 {
            rank_within_tiles(&sizes, places, &mut ranks);
        }
        let mut later = &ranks[..];
        for size in sizes {
            let (tile, rest) = later.split_at(size);
            steps.push(tile, &mut unplaced);
            later = rest;
        }
    }
    cuts.finish(out);
    sequence::encode(isa, Context::LastTwo, &steps.moves, sink, out);
    sequence::encode(isa, Context::Size, &steps.jumps, sink, out);
}

/// Gives each row the rank of its particle among those of its tile.
fn rank_within_tiles(sizes: &[usize], places: &[u32], ranks: &mut Vec<u32>) {
    // Each row holds its tile until it gets its rank.
    ranks.clear();
    for (&size, tile) in sizes.iter().zip(0..) {
        ranks.extend(std::iter::repeat_n(tile, size));
    }
    let mut seen = vec![0; sizes.len()];
    for &row in places {
        let seen = &mut seen[ranks[row as usize] as usize];
        ranks[row as usize] = *seen;
        *seen += 1;
    }
}

/// Gives each particle its row of its run, in `places`.
pub fn decode(
    isa: Isa,
    runs: &Runs<'_>,
    input: &mut Reader<'_>,
    stream: &mut Stream,
    places: &mut [u32],
) -> Result<(), Malformed> {
    let mut cuts = BitReader::open(input)?;
    let moves = sequence::decode(isa, Context::LastTwo, places.len(), input, stream)?;
    let jumps = moves.iter().filter(|&&chosen| chosen >= JUMP).count();
    let mut jumps = sequence::decode(isa, Context::Size, jumps, input, stream)?.into_iter();
    let mut unplaced = Unplaced::default();
    for span in runs.spans {
        let (moves, places, mut row) = (&moves[span.clone()], &mut places[span.clone()], 0);
        for tile in tiles::read(&runs.positions, span, &mut cuts)? {
            steps::follow(&moves[row..][..tile.len()], &mut jumps, &mut unplaced, |rank| {
                places[tile[rank] as usize] = row as u32;
                row += 1;
            })?;
        }
    }
    cuts.finish()
}
