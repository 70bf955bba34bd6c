//! The neighbours of each particle on the lattice of ids.
//!
//! Here particles are numbered from 1. Number 0 stands for none, and all its values are 0.

use crate::entropy::state::second_half;
use crate::lanes::zeroed;
use crate::layout::Span;
use std::hint::select_unpredictable;

/// The lattice has up to this many axes.
pub const AXES: usize = 3;
/// The other corners of the cube that ends at a particle: back along the axes a, b and c, along
/// ab, ac and bc, and along abc.
pub const CORNERS: usize = 7;
/// A *pattern* has bit k set if corner k counts.
pub const PATTERNS: usize = 1 << CORNERS;
/// A particle is remembered until another has the same key modulo this.
const MEMORY: usize = 1 << 16;

/// The pattern for the corners that are there. One counts only if those on the way to it do, which
/// leaves 19 patterns to fit weights for.
const COUNTED: [u8; PATTERNS] = {
    const NEEDS: [usize; CORNERS] = [0, 0, 0, 0b011, 0b101, 0b110, 0b11_1111];
    let (mut counted, mut at) = ([0; PATTERNS], 0);
    while at < PATTERNS * CORNERS {
        let (there, k) = (at / CORNERS, at % CORNERS);
        if there & NEEDS[k] == NEEDS[k] {
            counted[there] |= there as u8 & (1 << k);
        }
        at += 1;
    }
    counted
};

/// How much the keys of neighbours differ along each axis; 0 for an axis that is not used.
pub type Strides = [u64; AXES];

/// The patterns that can occur, rising.
pub fn patterns() -> impl Iterator<Item = usize> {
    (0..PATTERNS).filter(|&pattern| usize::from(COUNTED[pattern]) == pattern)
}

#[derive(Clone, Copy, Default)]
pub struct Neighbours {
    /// In place of corner a stands the *base*, which predictions start from: the first of a, b and
    /// c that is there, or else the particle before in the run.
    pub corners: [u32; CORNERS],
    pattern: u32,
}

impl Neighbours {
    #[inline(always)]
    pub fn pattern(&self) -> usize {
        self.pattern as usize % PATTERNS
    }
}

pub struct Links {
    pub neighbours: Vec<Neighbours>,
    /// For each key modulo `MEMORY`, the latest particle of the run that had it, counted from 0.
    /// What earlier runs have left here never passes the comparison of keys.
    latest: Box<[u32; MEMORY]>,
}

impl Default for Links {
    fn default() -> Self {
        Self { neighbours: Vec::new(), latest: zeroed() }
    }
}

impl Links {
    /// Links each particle to those of its run whose keys are a stride less, within its half of the
    /// chunk.
    pub fn find(&mut self, spans: &[Span], keys: &[u64], strides: Strides) {
        self.neighbours.resize(keys.len() + 1, Neighbours::default());
        let (neighbours, latest) = (&mut self.neighbours[..], &mut *self.latest);
        let second = second_half(keys.len());
        let halves =
            |span: &Span| [span.start..span.end.min(second), span.start.max(second)..span.end];
        for span in spans.iter().flat_map(halves).filter(|span| !span.is_empty()) {
            let (keys, first, mut before) = (&keys[span.clone()], span.start + 1, 0);
            for (at, &key) in keys.iter().enumerate() {
                let back = |axis: usize| {
                    if strides[axis] == 0 {
                        return 0;
                    }
                    let wanted = key.wrapping_sub(strides[axis]);
                    let found = at.min(latest[wanted as usize % MEMORY] as usize);
                    select_unpredictable(keys[found] == wanted, (first + found) as u32, 0)
                };
                let (a, b, c) = (back(0), back(1), back(2));
                latest[key as usize % MEMORY] = at as u32;
                let [_, ab, ac, _, _, abc, _] = neighbours[a as usize].corners;
                let bc = neighbours[b as usize].corners[2];
                let there = [abc, bc, ac, ab, c, b, a]
                    .iter()
                    .fold(0, |bits, &k| 2 * bits + usize::from(k > 0));
                let base = [c, b, a]
                    .iter()
                    .fold(before, |other, &k| select_unpredictable(k > 0, k, other));
                let corners = [base, b, c, ab, ac, bc, abc];
                neighbours[first + at] = Neighbours { corners, pattern: COUNTED[there].into() };
                before = (first + at) as u32;
            }
        }
    }
}
