//! Says which blocks have residuals in a pass. The others take their interpolated values, at no
//! further cost in bytes, and in next to no time if their whole group does.

use super::grid::Grid;
use super::side::{Odds, Side};
use super::simd::{LANES, LaneSet, NO_SLOT};

/// Passes with fewer targets in a block have residuals in all blocks.
pub const MIN_FLAGGED_TARGETS: usize = 8;

/// The live blocks of the latest passes, and what has been learnt about them.
pub struct Activity {
    /// For each group, its live lanes in the latest three passes that have reached it.
    history: Vec<[LaneSet; 3]>,
    /// That a group is as in the pass before, when none, some or all of it was live then.
    unchanged: [Odds; 3],
    /// That a block is live, by its own two last passes and how many lower neighbours are.
    live: [[Odds; 4]; 4],
}

impl Activity {
    pub fn new(grid: &Grid) -> Self {
        let history = (0..grid.groups()).map(|group| [grid.lanes_in(group); 3]).collect();
        Self { history, unchanged: Default::default(), live: Default::default() }
    }

    /// The live lanes of a group in the latest pass that has reached it.
    pub fn latest(&self, group: usize) -> LaneSet {
        self.history[group][0]
    }

    /// Writes or reads the live lanes of the next group.
    pub fn exchange(
        &mut self,
        side: &mut impl Side,
        grid: &Grid,
        group: usize,
        given: LaneSet,
    ) -> LaneSet {
        let ([last, earlier, _], all) = (self.history[group], grid.lanes_in(group));
        self.history[group] = [last, last, earlier];
        let kind = usize::from(last != 0) + usize::from(last == all);
        if side.bit(&mut self.unchanged[kind], given == last) {
            return last;
        }
        self.history[group][0] = 0;
        for lane in 0..all.count_ones() as usize {
            let faces = grid.below.iter().map(|below| below[group][lane]);
            let is_live = |&slot: &u32| {
                slot != NO_SLOT
                    && self.latest(slot as usize / LANES) >> (slot as usize % LANES) & 1 == 1
            };
            let near = faces.filter(is_live).count();
            let own = usize::from((last >> lane & 1) + 2 * (earlier >> lane & 1));
            let live = side.bit(&mut self.live[own][near], given >> lane & 1 == 1);
            self.history[group][0] |= LaneSet::from(live) << lane;
        }
        self.latest(group)
    }
}
