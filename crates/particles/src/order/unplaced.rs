//! A shrinking set of numbers that converts between a member and its rank.
//!
//! It is a tree of prefix sums with 16 children to a node. A node is a few vectors, so a level
//! takes no branch, where a Fenwick tree would take four.

const FAN_BITS: u32 = 4;
const FAN: usize = 1 << FAN_BITS;

/// For each child, the members under the children before it.
type Node = [i32; FAN];

/// What a node loses with a member of each child.
const LOSSES: [Node; FAN] = {
    let (mut losses, mut at) = ([[0; FAN]; FAN], 0);
    while at < FAN * FAN {
        losses[at / FAN][at % FAN] = (at % FAN > at / FAN) as i32;
        at += 1;
    }
    losses
};

#[derive(Default)]
pub struct Unplaced {
    nodes: Vec<Node>,
    /// The first node of each level, from the root down.
    levels: Vec<usize>,
}

impl Unplaced {
    /// Makes it the numbers below `count`.
    pub fn reset(&mut self, count: usize) {
        self.nodes.clear();
        self.levels.clear();
        let height = count.saturating_sub(1).max(1).ilog2() / FAN_BITS + 1;
        for level in (0..height).rev() {
            let per_child = 1 << (FAN_BITS * level);
            self.levels.push(self.nodes.len());
            // The last node counts numbers beyond the end too, which no rank reaches.
            let full = std::array::from_fn(|child| (child * per_child) as i32);
            self.nodes.extend(std::iter::repeat_n(full, count.div_ceil(per_child * FAN)));
        }
    }

    /// Removes a member, and returns how many were below it.
    #[inline(always)]
    pub fn remove(&mut self, member: usize) -> usize {
        let (mut rank, mut path) = (0, member);
        for first in self.levels.iter().rev() {
            rank += leave(&mut self.nodes[first + path / FAN], path % FAN);
            path /= FAN;
        }
        rank as usize
    }

    /// Removes and returns the member that has `rank` others below it.
    #[inline(always)]
    pub fn remove_at(&mut self, rank: usize) -> usize {
        let (mut rank, mut path) = (rank as i32, 0);
        for first in &self.levels {
            let node = &mut self.nodes[first + path];
            // An empty child has the same sum as the next, so the last that fits is not empty.
            let beyond: i32 = node.iter().map(|&before| i32::from(before > rank)).sum();
            let child = (FAN - 1 - beyond as usize) % FAN;
            rank -= leave(node, child);
            path = path * FAN + child;
        }
        path
    }
}

/// Takes a member from a child, and returns how many the children before it have.
#[inline(always)]
fn leave(node: &mut Node, child: usize) -> i32 {
    let before = node[child];
    *node = std::array::from_fn(|k| node[k] - LOSSES[child][k]);
    before
}
