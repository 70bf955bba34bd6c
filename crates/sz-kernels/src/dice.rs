//! Numbers for tests that look random, and are the same in every run.

pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 32) as usize % limit
    }

    /// A number of either sign and of any length up to `bits`.
    pub fn of_any_size(&mut self, bits: usize) -> i32 {
        let limit = 1 << self.below(bits + 1);
        self.below(limit + 1) as i32 * [1, -1][self.below(2)]
    }
}
