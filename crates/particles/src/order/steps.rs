//! The order of a tile as steps from particle to particle.
//!
//! AMReX fills the place of a particle that leaves from the end of the list, and appends those
//! that arrive. So the file has streaks of rising or falling ids, broken by strangers, after which
//! a streak often goes on. Three *cursors* remember where: the latest particle, and the ends of two
//! earlier streaks.

use crate::entropy::bits::{unzigzag, zigzag};
use crate::order::unplaced::{FIRST, REACH, Unplaced};
use amric_core::wire::Malformed;

const CURSORS: usize = 3;
/// Move 2k takes the next unplaced particle above cursor k, and move 2k + 1 the next below. This
/// move and the one after it jump, from cursor 0 and from cursor 1.
pub const JUMP: u32 = 2 * CURSORS as u32;

/// The moves of all tiles, and the distances of those that jump.
#[derive(Default)]
pub struct Steps {
    pub moves: Vec<u32>,
    pub jumps: Vec<u32>,
}

struct Cursors {
    places: [usize; CURSORS],
    /// Whether the last move was no jump.
    in_streak: bool,
}

impl Cursors {
    fn new(particles: usize) -> Self {
        Self { places: [FIRST - 1, FIRST + particles, FIRST + particles], in_streak: true }
    }

    #[inline(always)]
    fn advance(&mut self, chosen: u32, number: usize) {
        // The cursors that become 1 and 2, by the one that moved (3 for a jump), after a stranger
        // and after a streak. A streak that is left goes before the others, and a stranger does not.
        const KEPT: [[[u8; 2]; 2]; CURSORS + 1] =
            [[[1, 2], [1, 2]], [[2, 0], [0, 2]], [[1, 0], [0, 1]], [[1, 2], [0, 1]]];
        if chosen > 1 {
            let [first, second] = KEPT[chosen as usize / 2][usize::from(self.in_streak)];
            self.places =
                [number, self.places[usize::from(first)], self.places[usize::from(second)]];
        } else {
            self.places[0] = number;
        }
        self.in_streak = chosen < JUMP;
    }
}

impl Steps {
    /// Appends a tile: for each of its rows, how many of its particles have a lower id.
    pub fn push(&mut self, ranks: &[u32], unplaced: &mut Unplaced) {
        let (mut cursors, size) = (Cursors::new(ranks.len()), ranks.len() as i64);
        unplaced.reset(ranks.len());
        // Taking the shorter way, round the ends if need be, makes the jumps of a shuffled tile
        // uniform.
        let jump = |from: usize, to: usize| {
            let step = to as i64 - from as i64;
            zigzag(step - size * (i64::from(2 * step >= size) - i64::from(2 * step < -size))) as u32
        };
        for number in ranks.iter().map(|&rank| FIRST + rank as usize) {
            let step_from = |cursor: usize| match cursors.places[cursor] {
                from if from.abs_diff(number) > REACH => None,
                from if from < number => {
                    (unplaced.above(from) == number).then_some(2 * cursor as u32)
                }
                from => (unplaced.below(from) == number).then_some(2 * cursor as u32 + 1),
            };
            let chosen = (0..CURSORS).find_map(step_from).unwrap_or_else(|| {
                // Naming the other cursor costs bits, so it has to be much nearer.
                let jumps = [jump(cursors.places[0], number), jump(cursors.places[1], number)];
                let other = jumps[1] < (jumps[0] / 32).min(64);
                self.jumps.push(jumps[usize::from(other)]);
                JUMP + u32::from(other)
            });
            self.moves.push(chosen);
            unplaced.remove(number);
            cursors.advance(chosen, number);
        }
    }
}

/// Follows the `moves` of a tile, and calls `place` with the rank of the particle in each row.
#[inline(always)]
pub fn follow(
    moves: &[u32],
    jumps: &mut impl Iterator<Item = u32>,
    unplaced: &mut Unplaced,
    mut place: impl FnMut(usize),
) -> Result<(), Malformed> {
    const BAD: Malformed = Malformed("the order does not fit the particles");
    let (mut cursors, size) = (Cursors::new(moves.len()), moves.len() as i64);
    unplaced.reset(moves.len());
    for &chosen in moves {
        let number = match chosen {
            0 | 2 | 4 => unplaced.above(cursors.places[chosen as usize / 2]),
            1 | 3 | 5 => unplaced.below(cursors.places[chosen as usize / 2]),
            6 | 7 => {
                let from = cursors.places[(chosen - JUMP) as usize] as i64 - FIRST as i64;
                let rank = from + unzigzag(jumps.next().ok_or(BAD)?.into());
                FIRST.wrapping_add(
                    (rank + size * (i64::from(rank < 0) - i64::from(rank >= size))) as usize,
                )
            }
            _ => return Err(BAD),
        };
        if !unplaced.remove(number) {
            return Err(BAD);
        }
        cursors.advance(chosen, number);
        place(number - FIRST);
    }
    Ok(())
}
