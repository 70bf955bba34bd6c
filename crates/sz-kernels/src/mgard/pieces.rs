//! The codes of the tiles whose class is above 0, in pieces that need nothing of each other.
//!
//! Within a piece the tiles go band by band, in groups of sixteen with one tile in each lane. The
//! size of a code is estimated from its tile's class, from the same place in its block's finished
//! bands, and from the codes before it in its tile. That picks its distribution in the rANS stream.

use super::classes::{Classes, mean_size};
use super::grid::Grid;
use super::quantize::{lanes_of, total};
use super::shape::{MAX_TILES, Shape, TILE, TILE_ROWS};
use crate::entropy::rans::{Channel, Distribution, MAX_TOKEN, Rows};
use crate::simd::{Floats, InstructionSet, Ints, LANES, Row, Square, transpose};
use std::array::from_fn;
use std::ops::Range;

/// Pieces have about this many tiles at most. Each costs about 100 bytes, and is the work of a warp.
const PIECE_TILES: usize = 2048;
/// Activity is held to this, so that a tile's adds up in 32 bits.
pub const MAX_ACTIVITY: i32 = 1 << 24;
/// Activity is trusted only above this much, plus [`DOUBT`] times its mean over the tile.
pub const QUIET: f32 = 0.2;
/// See [`QUIET`].
pub const DOUBT: f32 = 0.15;

/// The blocks of each piece. All pieces have about equally many tiles, and none has none.
pub fn pieces(classes: &[Classes]) -> Vec<Range<usize>> {
    let live = |classes: &Classes| classes.iter().filter(|&&class| class > 0).count();
    let mut left: usize = classes.iter().map(live).sum();
    let target = left.div_ceil(left.div_ceil(PIECE_TILES).max(1));
    let (mut pieces, mut start, mut tiles) = (Vec::new(), 0, 0);
    for (block, classes) in classes.iter().enumerate() {
        tiles += live(classes);
        if tiles > 0 && tiles >= target.min(left) {
            pieces.push(start..block + 1);
            left -= std::mem::take(&mut tiles);
            start = block + 1;
        }
    }
    pieces
}

/// The most pieces that so many blocks can have.
pub fn most_pieces(blocks: usize) -> usize {
    (blocks * MAX_TILES).div_ceil(PIECE_TILES)
}

/// Those of a piece's blocks whose `tile` it holds. Each sixteen in turn make a group.
pub fn live_blocks(classes: &[Classes], blocks: Range<usize>, tile: usize) -> Vec<usize> {
    blocks.filter(|&block| classes[block][tile] > 0).collect()
}

/// A place in a tile, and those before it along each axis. Where there is none, it is given as the
/// place itself plus [`TILE`].
pub type Visit = [u8; 4];

/// The order of the places in a tile: by diagonals, so that a code seldom waits for the last one.
pub fn visits(shape: Shape) -> [Visit; TILE] {
    let bits = shape.tile_bits() as usize;
    let coordinate = |place: usize, k: usize| place >> (k * bits) & ((1 << bits) - 1);
    let mut order: [usize; TILE] = from_fn(|place| place);
    order.sort_by_key(|&place| (0..3).map(|k| coordinate(place, k)).sum::<usize>());
    order.map(|place| {
        let before =
            |k| if coordinate(place, k) > 0 { place - (1 << (k * bits)) } else { place + TILE };
        [place, before(0), before(1), before(2)].map(|place| place as u8)
    })
}

/// Writes or reads the codes of a chunk's pieces.
pub struct TileCoder<'a> {
    grid: &'a Grid,
    classes: &'a [Classes],
    visits: [Visit; TILE],
    /// A group's tiles, one after another.
    staged: [Row; TILE],
    /// A group's codes, with a row for each place.
    codes: [Row; TILE],
    /// Likewise the codes as floats, and then their priors. A cell that is not coded has a negative
    /// prior, which also stands for its code.
    sizes: [Row; 2 * TILE],
}

impl<'a> TileCoder<'a> {
    pub fn new(grid: &'a Grid, classes: &'a [Classes]) -> Self {
        let (staged, codes, sizes) = ([Row::ZERO; TILE], [Row::ZERO; TILE], [Row::ZERO; 2 * TILE]);
        Self { grid, classes, visits: visits(grid.shape()), staged, codes, sizes }
    }

    /// Writes or reads the piece of these blocks. `codes` has the rows of all blocks.
    #[inline(always)]
    pub fn piece<S: InstructionSet, C: Channel>(
        &mut self,
        simd: S,
        blocks: Range<usize>,
        codes: &mut [Row],
        channel: &mut C,
    ) {
        let (classes, tiles) = (self.classes, self.grid.shape().tiles());
        let codes = codes.as_chunks_mut::<TILE_ROWS>().0;
        for tile in 0..tiles {
            for group in live_blocks(classes, blocks.clone(), tile).chunks(LANES) {
                self.staged[group.len() * TILE_ROWS..].fill(Row([-1.0; LANES]));
                for (lane, &block) in group.iter().enumerate() {
                    self.stage_priors(simd, block, &codes[block * tiles..][..tile], lane);
                }
                turn(simd, &self.staged, &mut self.sizes[TILE..], true);
                if C::WRITES {
                    self.staged[group.len() * TILE_ROWS..].fill(Row::ZERO);
                    for (staged, block) in self.staged.as_chunks_mut().0.iter_mut().zip(group) {
                        *staged = codes[block * tiles + tile];
                    }
                    turn(simd, &self.staged, &mut self.codes, true);
                }
                self.group(simd, channel.rows(TILE));
                if !C::WRITES {
                    turn(simd, &self.codes, &mut self.staged, false);
                    for (staged, block) in self.staged.as_chunks().0.iter().zip(group) {
                        codes[block * tiles + tile] = *staged;
                    }
                }
            }
        }
    }

    /// Stages the priors of the tile that follows a block's `finished` ones. Its class gives their
    /// mean, and the *activity*, which is the sum of the finished magnitudes, how they are spread.
    #[inline(always)]
    fn stage_priors<S: InstructionSet>(
        &mut self,
        simd: S,
        block: usize,
        finished: &[[Row; TILE_ROWS]],
        lane: usize,
    ) {
        let (classes, cells) = (&self.classes[block], self.grid.coded(block)[finished.len()]);
        let zero = Ints::splat(simd, 0);
        let mut activity = [zero; TILE_ROWS];
        for (codes, _) in finished.iter().zip(classes).filter(|&(_, &class)| class > 0) {
            for row in 0..TILE_ROWS {
                activity[row] = activity[row] + magnitude(codes[row].get(simd).bits());
            }
        }
        let mut sum = zero;
        for (row, activity) in activity.iter_mut().enumerate() {
            *activity = lanes_of(simd, cells, row).select(activity.min(MAX_ACTIVITY), zero);
            sum = sum + *activity;
        }
        let mean = total(sum) as f32 / cells.count_ones() as f32;
        let floor = QUIET + DOUBT * mean;
        let scale = mean_size(classes[finished.len()]) / (mean + floor);
        for (row, activity) in activity.into_iter().enumerate() {
            let prior = (activity.float() + floor) * scale;
            let signed = lanes_of(simd, cells, row).select(prior, prior * -1.0);
            self.staged[lane * TILE_ROWS + row].set(signed);
        }
    }

    /// Writes or reads the rows of a group.
    #[inline(always)]
    fn group<S: InstructionSet>(&mut self, simd: S, mut rows: impl Rows) {
        for &[place, x, y, z] in &self.visits {
            let place = usize::from(place) % TILE;
            let signed = self.sizes[TILE + place].get(simd);
            let (coded, prior) = (signed.above(0.0), signed.abs());
            let mut near = Floats::splat(simd, 0.0);
            for before in [x, y, z] {
                near += self.sizes[usize::from(before) % (2 * TILE)].get(simd).abs();
            }
            let distribution = Distribution::for_size(prior * 0.5 + near * (0.5 / 3.0), coded);
            let codes = rows.codes(distribution, self.codes[place].get(simd).bits());
            let codes = codes.max(-MAX_TOKEN).min(MAX_TOKEN);
            self.codes[place] = bytemuck::cast(codes.to_array());
            self.sizes[place].set(coded.select(codes.float(), prior));
        }
        rows.close();
    }
}

#[inline(always)]
fn magnitude<S: InstructionSet>(codes: Ints<S>) -> Ints<S> {
    codes.max(Ints::splat(codes.simd, 0) - codes)
}

/// Turns sixteen tiles that lie one after another into a row for each place, or back.
#[inline(always)]
fn turn<S: InstructionSet>(simd: S, from: &[Row], to: &mut [Row], into_lanes: bool) {
    const OF_TILES: [u16; LANES] = [0, 4, 8, 12, 16, 20, 24, 28, 32, 36, 40, 44, 48, 52, 56, 60];
    const OF_PLACES: [u16; LANES] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
    for row in 0..TILE_ROWS {
        if into_lanes {
            let from = Square { rows: &from[row..], picks: &OF_TILES };
            transpose(simd, from, Square { rows: &mut to[row * LANES..], picks: &OF_PLACES });
        } else {
            let from = Square { rows: &from[row * LANES..], picks: &OF_PLACES };
            transpose(simd, from, Square { rows: &mut to[row..], picks: &OF_TILES });
        }
    }
}
