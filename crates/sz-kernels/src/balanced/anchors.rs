//! Codes the first cell of each block, from those of the blocks below it.
//!
//! Their mean predicts a rough field better, and Lorenzo a smooth one. Both ends keep a running sum
//! of the bits that each would have cost, and use the cheaper.

use super::tiles::TiledChunk;
use crate::entropy::binary::{BinaryCoder, Lengths};
use crate::points::MAX_SPAN;
use crate::simd::{LANES, NO_SLOT};

/// Classes of the size of the neighbours' codes.
const CLASSES: usize = 8;
/// A predictor's score forgets 2 to the minus this power of itself with each block.
const MEMORY: u32 = 5;

/// The point that each block's anchor stands for: its first present cell, if it has one.
pub fn originals(TiledChunk { grid, schedule, tiles, .. }: &TiledChunk<'_>) -> Vec<Option<i32>> {
    let original = |slot: usize| {
        let (group, lane) = (slot / LANES, slot % LANES);
        let cell = grid.present_in(group).iter().position(|lanes| lanes >> lane & 1 == 1)?;
        Some(tiles.tile(group)[usize::from(schedule.rows[cell])].0[lane] as i32)
    };
    (0..grid.blocks).map(original).collect()
}

/// Writes `originals` to within `limit`, or reads them, and puts the results in the tiles.
pub fn exchange(
    side: &mut impl BinaryCoder,
    TiledChunk { grid, tiles, lattice, .. }: &mut TiledChunk<'_>,
    limit: i32,
    originals: &[Option<i32>],
) {
    let step = 2 * limit + 1;
    let [low, high] = lattice.ends().map(|end| end as i32);
    let below = [0, 1, 2].map(|axis| grid.below[axis].as_flattened());
    let mut lengths = [Lengths::default(); CLASSES];
    let mut scores = [0; 2];
    let mut anchors: Vec<i32> = Vec::with_capacity(grid.blocks);
    let mut sizes: Vec<u32> = Vec::with_capacity(grid.blocks);
    for slot in 0..grid.blocks {
        let faces = below.map(|below| below[slot]);
        let near = || faces.into_iter().filter(|&face| face != NO_SLOT).map(|face| face as usize);
        let (mean, size) = match near().count() as i32 {
            0 => (anchors.last().copied().unwrap_or(0), u32::MAX),
            count => (
                near().map(|face| anchors[face]).sum::<i32>() / count,
                near().map(|face| sizes[face]).sum::<u32>() * 3 / count as u32,
            ),
        };
        let guesses = [mean, lorenzo(&anchors, below, slot).map_or(mean, |x| x.clamp(low, high))];
        let guess = guesses[usize::from(scores[1] < scores[0])];

        let miss = originals.get(slot).copied().flatten().map_or(0, |original| original - guess);
        let lengths = &mut lengths[(bit_length(size) as usize).min(CLASSES - 1)];
        let code = side.signed(lengths, (miss + limit).div_euclid(step), 2 * MAX_SPAN / step);
        let anchor = (guess + code * step).clamp(low, high);
        for (score, guess) in scores.iter_mut().zip(guesses) {
            let cost = bit_length(anchor.abs_diff(guess) + step as u32);
            *score = *score - (*score >> MEMORY) + (cost << MEMORY);
        }
        anchors.push(anchor);
        sizes.push(code.unsigned_abs());
    }

    for (group, anchors) in anchors.chunks(LANES).enumerate() {
        let (present, tile) = (grid.present_in(group)[0], tiles.tile_mut(group));
        for lane in 0..LANES {
            let anchor = anchors.get(lane).map_or(0.0, |&anchor| anchor as f32);
            tile[0].0[lane] = if present >> lane & 1 == 1 { anchor } else { f32::NAN };
            tile[grid.cells()].0[lane] = anchor;
        }
    }
}

fn bit_length(number: u32) -> u32 {
    u32::BITS - number.leading_zeros()
}

/// The Lorenzo prediction over the axes on which the block has a lower neighbour, if it has one
/// and all the corners exist.
fn lorenzo(anchors: &[i32], below: [&[u32]; 3], slot: usize) -> Option<i32> {
    let mut corners = [(slot, -1); 8];
    let mut count = 1;
    for below in below.into_iter().filter(|below| below[slot] != NO_SLOT) {
        for i in 0..count {
            let (corner, sign) = corners[i];
            corners[count + i] = (Some(below[corner]).filter(|&s| s != NO_SLOT)? as usize, -sign);
        }
        count *= 2;
    }
    (count > 1).then(|| corners[1..count].iter().map(|&(slot, sign)| sign * anchors[slot]).sum())
}
