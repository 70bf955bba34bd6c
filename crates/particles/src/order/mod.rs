//! The file's order of particles that are coded by id.
//!
//! A run is cut into the tiles in which the simulation held it. Within a tile, each particle in
//! the file's order is named by its rank among those not yet placed, and that by a step from an
//! earlier rank.

mod steps;
mod tiles;
mod unplaced;

use crate::entropy::bits::{BitReader, BitWriter};
use crate::entropy::stream::{Sink, Tables};
use crate::layout::Span;
use amric_core::wire::{Malformed, Reader};
use steps::Steps;
pub use tiles::Positions;
use unplaced::Unplaced;

/// The particle in each row of the file, given the row of its run that each particle has.
pub fn by_row(spans: &[Span], places: &[u32]) -> Vec<u32> {
    let mut particles = vec![0; places.len()];
    for span in spans {
        for particle in span.clone() {
            particles[span.start + places[particle] as usize] = particle as u32;
        }
    }
    particles
}

/// `positions` must be those that the decoder will have, and `particles` is [`by_row`] of `places`.
pub fn encode(
    spans: &[Span],
    positions: &Positions<'_>,
    particles: &[u32],
    places: &[u32],
    sink: &mut Sink,
    out: &mut Vec<u8>,
) {
    let (mut cuts, mut unplaced) = (BitWriter::default(), Unplaced::default());
    let (mut tile_of_row, mut numbers) = (Vec::new(), Vec::new());
    for span in spans {
        let sizes = tiles::find(positions, span, &particles[span.clone()], &mut cuts);
        // Number the particles of each tile by id, and list those numbers in the file's order.
        tile_of_row.clear();
        for (tile, &size) in sizes.iter().enumerate() {
            tile_of_row.extend(std::iter::repeat_n(tile as u32, size));
        }
        let mut seen = vec![0u32; sizes.len()];
        numbers.resize(span.len(), 0);
        for &row in &places[span.clone()] {
            let seen = &mut seen[tile_of_row[row as usize] as usize];
            numbers[row as usize] = *seen;
            *seen += 1;
        }
        let mut numbers = numbers.iter();
        for size in sizes {
            let mut steps = Steps::new(size);
            unplaced.reset(size);
            for &number in numbers.by_ref().take(size) {
                steps.put(unplaced.remove(number as usize), sink);
            }
        }
    }
    cuts.finish(out);
    sink.finish(out);
}

/// Gives each particle its row of its run, in `places`.
pub fn decode(
    input: &mut Reader<'_>,
    spans: &[Span],
    positions: &Positions<'_>,
    tables: &mut Tables,
    places: &mut [u32],
) -> Result<(), Malformed> {
    let mut cuts = BitReader::open(input)?;
    let (mut source, mut unplaced) = (tables.open(input)?, Unplaced::default());
    for span in spans {
        let mut row = 0;
        for tile in tiles::read(positions, span, &mut cuts)? {
            let mut steps = Steps::new(tile.len());
            unplaced.reset(tile.len());
            for _ in &tile {
                let number = unplaced.remove_at(steps.take(&mut source)?);
                places[tile[number] as usize] = row;
                row += 1;
            }
        }
    }
    cuts.finish()?;
    source.finish()
}
