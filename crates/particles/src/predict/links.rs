//! The neighbours of each particle on the lattice of ids.
//!
//! Here particles are numbered from 1. Number 0 stands for none, and all its values are 0.

use crate::layout::Span;

/// The lattice has up to this many axes.
pub const AXES: usize = 3;
/// The other corners of the cube that ends at a particle: three back along an axis, three back
/// along two, and one back along all three.
pub const CORNERS: usize = 7;
/// A *pattern* has bit k set if corner k is there.
pub const PATTERNS: usize = 1 << CORNERS;
/// The corners that must be there for each to count.
const NEEDS: [usize; CORNERS] = [0, 0, 0, 0b011, 0b101, 0b110, 0b11_1111];

/// How much the keys of neighbours differ along each axis; 0 for an axis that is not used.
pub type Strides = [u64; AXES];

/// The 19 patterns that can occur, rising.
pub fn patterns() -> impl Iterator<Item = usize> {
    let allowed =
        |pattern: usize, k: usize| (pattern >> k) & 1 == 0 || pattern & NEEDS[k] == NEEDS[k];
    (0..PATTERNS).filter(move |&pattern| (0..CORNERS).all(|k| allowed(pattern, k)))
}

pub struct Neighbours {
    /// The particle that predictions start from: the first corner that is there, or else the
    /// particle before in the run.
    pub base: usize,
    pub corners: [usize; CORNERS],
    pub pattern: usize,
}

#[derive(Clone, Copy, Default)]
struct Link {
    back: [u32; AXES],
    base: u32,
}

#[derive(Default)]
pub struct Links(Vec<Link>);

impl Links {
    /// Links each particle to the first of its run whose key is a stride less. Keys must not fall
    /// within a run.
    pub fn find(&mut self, spans: &[Span], keys: &[u64], strides: Strides) {
        self.0.clear();
        self.0.resize(keys.len() + 1, Link::default());
        for span in spans {
            let (keys, links) = (&keys[span.clone()], &mut self.0[span.start + 1..=span.end]);
            let first = span.start as u32 + 1;
            for (axis, &stride) in strides.iter().enumerate().filter(|&(_, &stride)| stride > 0) {
                let mut behind = 0;
                for (&key, link) in keys.iter().zip(&mut *links) {
                    let Some(wanted) = key.checked_sub(stride) else { continue };
                    // Two steps with no branch are nearly always enough.
                    behind += usize::from(keys[behind] < wanted);
                    behind += usize::from(keys[behind] < wanted);
                    while keys[behind] < wanted {
                        behind += 1;
                    }
                    link.back[axis] = u32::from(keys[behind] == wanted) * (first + behind as u32);
                }
            }
            let mut before = 0;
            for (link, number) in links.iter_mut().zip(first..) {
                let or_else =
                    |other, &back: &u32| std::hint::select_unpredictable(back > 0, back, other);
                link.base = link.back.iter().rev().fold(before, or_else);
                before = number;
            }
        }
    }

    #[inline(always)]
    pub fn neighbours(&self, particle: usize) -> Neighbours {
        let Link { back: [a, b, c], base } = self.0[particle];
        let step = |from: u32, axis: usize, needed: bool| {
            self.0[from as usize].back[axis] & u32::from(needed).wrapping_neg()
        };
        let (ab, ac, bc) = (step(a, 1, b > 0), step(a, 2, c > 0), step(b, 2, c > 0));
        let abc = step(ab, 2, (ac > 0) & (bc > 0));
        let corners = [a, b, c, ab, ac, bc, abc].map(|corner| corner as usize);
        let pattern = (0..CORNERS).fold(0, |bits, k| bits | (usize::from(corners[k] > 0) << k));
        Neighbours { base: base as usize, corners, pattern }
    }
}
