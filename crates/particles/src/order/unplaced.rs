//! The particles of a tile that have no row yet.

/// The number of a tile's first particle. Those below it are never members, so that looking down
/// needs no check.
pub const FIRST: usize = 2 * WORD;
const WORD: usize = u64::BITS as usize;
/// How far `above` and `below` look.
pub const REACH: usize = WORD + 1;

/// A bit for each number.
#[derive(Default)]
pub struct Unplaced(Vec<u64>);

impl Unplaced {
    pub fn reset(&mut self, particles: usize) {
        self.0.clear();
        self.0.extend([0; FIRST / WORD]);
        self.0.extend(std::iter::repeat_n(u64::MAX, particles / WORD));
        self.0.extend([(1 << (particles % WORD)) - 1, 0, 0]);
    }

    /// The bits of 64 numbers.
    #[inline(always)]
    fn window(&self, first: usize) -> u64 {
        let words = &self.0[first / WORD..first / WORD + 2];
        (((u128::from(words[1]) << WORD) | u128::from(words[0])) >> (first % WORD)) as u64
    }

    /// The least member above a number, or else the number at `REACH` above it.
    #[inline(always)]
    pub fn above(&self, number: usize) -> usize {
        number + 1 + self.window(number + 1).trailing_zeros() as usize
    }

    /// The greatest member below a number, or else the number at `REACH` below it.
    #[inline(always)]
    pub fn below(&self, number: usize) -> usize {
        number - 1 - self.window(number - WORD).leading_zeros() as usize
    }

    /// Returns whether it was a member.
    #[inline(always)]
    pub fn remove(&mut self, number: usize) -> bool {
        let bit = 1 << (number % WORD);
        self.0.get_mut(number / WORD).is_some_and(|word| {
            *word ^= bit;
            *word & bit == 0
        })
    }
}
