//! What the side stream says of each block: the class of each tile, and its covered share.
//!
//! A class tells the size of a tile's codes to within a factor of four, and class 0 that all are 0.
//! It is coded as its distance from a guess: the class of the same tile in the blocks below, moved by
//! how the block's earlier tiles differed from theirs.

use super::coverage::SHARES;
use super::grid::{Grid, NO_BLOCK};
use super::shape::{MAX_TILES, TILE};
use crate::entropy::binary::{BinaryCoder, Lengths, Probability};

/// The class of each tile of a block.
pub type Classes = [u8; MAX_TILES];

/// The class of a tile whose codes are all as large as they can be.
const MAX_CLASS: i32 = 15;
/// Guesses are counted in this many parts of a class.
const PARTS: i32 = 32;
/// Guesses of up to three classes have probabilities of their own, by quarters.
const GUESSES: usize = 12;
const DISTANCES: usize = 3;

/// The class of `cells` codes whose magnitudes add up to `sum`.
#[inline]
pub fn class_of(sum: u32, cells: u32) -> u8 {
    let scaled = u64::from(sum) * TILE as u64;
    let whole_tile = if cells as usize == TILE { sum.into() } else { scaled / u64::from(cells) };
    (u64::BITS - whole_tile.leading_zeros()).div_ceil(2) as u8
}

/// The mean magnitude of the codes in a tile of a class above 0.
#[inline]
pub fn mean_size(class: u8) -> f32 {
    (1u32 << (2 * (class - 1))) as f32 * (1.875 / TILE as f32)
}

/// The probabilities for a block's first tile, or for its others.
#[derive(Default)]
struct Model {
    differs: [Probability; GUESSES],
    is_above: [Probability; GUESSES],
    is_further: [[Probability; DISTANCES]; 2],
}

impl Model {
    #[inline]
    fn code(&mut self, side: &mut impl BinaryCoder, guess: i32, class: i32) -> i32 {
        let nearest = (guess + PARTS / 2) / PARTS;
        // Larger guesses keep only their fraction.
        let quarters = (guess / (PARTS / 4)) as usize;
        let context = if quarters < GUESSES { quarters } else { GUESSES - 4 + quarters % 4 };
        if !side.bit(&mut self.differs[context], class != nearest) {
            return nearest;
        }
        let above = nearest == 0 || side.bit(&mut self.is_above[context], class > nearest);
        let (direction, end) = if above { (1, MAX_CLASS) } else { (-1, 0) };
        let mut found = (nearest + direction).min(MAX_CLASS);
        let mut distance = 0;
        while found != end
            && side.bit(&mut self.is_further[usize::from(above)][distance], class != found)
        {
            found += direction;
            distance = (distance + 1).min(DISTANCES - 1);
        }
        found
    }
}

/// The blocks from which one is guessed: those below it, or else the one before.
#[inline]
fn neighbours(grid: &Grid, block: usize) -> impl Iterator<Item = usize> + use<> {
    let below = grid.blocks[block].below;
    let before = block.checked_sub(1).filter(|_| below == [NO_BLOCK; 3]);
    below.into_iter().filter(|&block| block != NO_BLOCK).map(|block| block as usize).chain(before)
}

/// Writes or reads the classes of consecutive blocks from `first` on: of all coefficients, or of all
/// corrections. A tile with no coded cell has class 0.
pub fn code_classes(
    side: &mut impl BinaryCoder,
    grid: &Grid,
    first: usize,
    classes: &mut [Classes],
) {
    let mut models: [Model; 2] = Default::default();
    for block in 0..classes.len() {
        let (mut sums, mut count) = ([0; MAX_TILES], 0);
        for neighbour in neighbours(grid, block) {
            sums.iter_mut()
                .zip(classes[neighbour])
                .for_each(|(sum, class)| *sum += i32::from(class));
            count += 1;
        }
        let weight = PARTS / count.max(1);
        let mut offset = None;
        for (tile, cells) in grid.coded(first + block).into_iter().enumerate() {
            if cells == 0 {
                continue;
            }
            let mean = sums[tile] * weight;
            let guess = (mean + offset.unwrap_or(0)).clamp(0, MAX_CLASS * PARTS);
            let model = &mut models[usize::from(offset.is_some())];
            let class = model.code(side, guess, classes[block][tile].into());
            classes[block][tile] = class as u8;
            let surprise = class * PARTS - mean;
            offset =
                Some(offset.map_or(surprise * 3 / 4, |offset| (offset * 9 + surprise * 6) / 16));
        }
    }
}

/// Writes or reads the covered shares of the blocks of level 0.
pub fn code_shares(side: &mut impl BinaryCoder, grid: &Grid, shares: &mut [u8]) {
    let mut lengths = [Lengths::default(); 6];
    for block in 0..shares.len() {
        let sum: u8 = neighbours(grid, block).map(|neighbour| shares[neighbour]).sum();
        let context = (u8::BITS - sum.leading_zeros()) as usize;
        let share = side.number(&mut lengths[context], shares[block].into());
        shares[block] = share.min(SHARES.into()) as u8;
    }
}
