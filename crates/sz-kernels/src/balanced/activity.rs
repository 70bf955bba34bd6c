//! Says which blocks have residuals in a pass. The others take their interpolated values, at no
//! further cost in bytes, and in next to no time if their whole group does.

use super::grid::BlockGrid;
use crate::entropy::binary::{BinaryCoder, Probability};
use crate::simd::{LANES, LaneSet};

/// Passes with fewer targets in a block have residuals in all blocks.
pub const MIN_FLAGGED_TARGETS: usize = 8;

/// The live blocks of the latest passes, and what has been learnt about them.
pub struct Activity {
    /// For each group, its live lanes in the latest three passes that have reached it.
    history: Vec<[LaneSet; 3]>,
    /// That a group is as in the pass before, when none, some or all of it was live then.
    unchanged: [Probability; 3],
    /// That a block is live, by its own two last passes and how many lower neighbours are.
    live: [[Probability; 4]; 4],
}

impl Activity {
    pub fn new(grid: &BlockGrid) -> Self {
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
        side: &mut impl BinaryCoder,
        grid: &BlockGrid,
        group: usize,
        given: LaneSet,
    ) -> LaneSet {
        let ([last, earlier, _], all) = (self.history[group], grid.lanes_in(group));
        self.history[group] = [last, last, earlier];
        let kind = usize::from(last != 0) + usize::from(last == all);
        if side.bit(&mut self.unchanged[kind], given == last) {
            return last;
        }
        let mut live = 0;
        for lane in 0..all.count_ones() as usize {
            let mut near = 0;
            for below in &grid.below {
                let slot = below[group][lane] as usize;
                let lanes = self.history.get(slot / LANES).map_or(0, |history| history[0]);
                near += usize::from(lanes >> (slot % LANES) & 1);
            }
            let own = usize::from((last >> lane & 1) + 2 * (earlier >> lane & 1));
            live |=
                LaneSet::from(side.bit(&mut self.live[own][near], given >> lane & 1 == 1)) << lane;
            self.history[group][0] = live;
        }
        live
    }
}
