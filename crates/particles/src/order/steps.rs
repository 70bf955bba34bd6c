//! Ranks as steps from earlier ones.
//!
//! AMReX fills the place of a particle that leaves from the end of the list, and appends those
//! that arrive. So the file has streaks of rising or falling ids, broken by strangers, after which
//! a streak often goes on. Three *cursors* remember where: the latest rank, and the ends of two
//! earlier streaks. A cursor is the rank of the first unplaced particle above its place.

use crate::entropy::bits::{unzigzag, zigzag};
use crate::entropy::stream::{Sink, Source};
use amric_core::wire::Malformed;

const CURSORS: usize = 3;
/// Move 2k takes the particle above cursor k, and move 2k + 1 the one below. From this number on,
/// moves jump from cursor 0 and from cursor 1.
const JUMP: usize = 2 * CURSORS;
const MOVES: usize = JUMP + 2;
/// A jump below this is short, and makes another short one likely.
const SHORT: u64 = 64;

pub struct Steps {
    cursors: [usize; CURSORS],
    /// The particles not yet placed.
    left: usize,
    last_move: usize,
    move_before: usize,
    jumped_short: bool,
}

impl Steps {
    pub fn new(particles: usize) -> Self {
        let cursors = [0, particles, particles];
        Self { cursors, left: particles, last_move: 0, move_before: 0, jumped_short: false }
    }

    fn move_context(&self) -> usize {
        self.last_move * MOVES + self.move_before
    }

    fn jump_context(&self, chosen: usize) -> usize {
        let kind = if chosen == JUMP { usize::from(self.jumped_short) } else { 2 };
        MOVES * MOVES + 3 * self.left.ilog2() as usize + kind
    }

    /// The shorter way from a cursor to a rank, round the ends if need be. That makes the jumps of
    /// a shuffled tile uniform, which the entropy coder stores with no loss.
    fn jump(&self, cursor: usize, rank: usize) -> u64 {
        let (step, left) = (rank as i64 - self.cursors[cursor] as i64, self.left as i64);
        let turns = i64::from(2 * step >= left) - i64::from(2 * step < -left);
        zigzag(step - turns * left)
    }

    #[inline(always)]
    pub fn put(&mut self, rank: usize, sink: &mut Sink) {
        let reaches = |chosen: usize| self.cursors[chosen / 2] == rank + chosen % 2;
        if let Some(chosen) = (0..JUMP).find(|&chosen| reaches(chosen)) {
            sink.put(self.move_context(), chosen as u64);
            return self.advance(chosen, rank);
        }
        // Naming the other cursor costs bits, so it has to be much nearer.
        let jumps = [self.jump(0, rank), self.jump(1, rank)];
        let cursor = usize::from(jumps[1] < SHORT.min(jumps[0] / 32));
        sink.put(self.move_context(), (JUMP + cursor) as u64);
        sink.put(self.jump_context(JUMP + cursor), jumps[cursor]);
        self.jumped_short = jumps[cursor] < SHORT;
        self.advance(JUMP + cursor, rank);
    }

    /// The next rank, which is below the number of particles left.
    #[inline(always)]
    pub fn take(&mut self, source: &mut Source<'_>) -> Result<usize, Malformed> {
        const BAD: Malformed = Malformed("the order does not fit the particles");
        let chosen = source.take(self.move_context()).min(MOVES as u64) as usize;
        let rank = match chosen {
            0..JUMP => self.cursors[chosen / 2].wrapping_sub(chosen % 2),
            JUMP..MOVES => {
                let (jump, left) = (source.take(self.jump_context(chosen)), self.left as i64);
                if jump >= self.left as u64 {
                    return Err(BAD);
                }
                self.jumped_short = jump < SHORT;
                let rank = self.cursors[chosen - JUMP] as i64 + unzigzag(jump);
                (rank + left * (i64::from(rank < 0) - i64::from(rank >= left))) as usize
            }
            _ => return Err(BAD),
        };
        if rank >= self.left {
            return Err(BAD);
        }
        self.advance(chosen, rank);
        Ok(rank)
    }

    #[inline(always)]
    fn advance(&mut self, chosen: usize, rank: usize) {
        let [latest, first, second] = self.cursors;
        // A streak that is left is remembered before the others, and a stranger is not.
        let kept = match (chosen / 2, self.last_move < JUMP) {
            (0, _) | (CURSORS.., false) => [first, second],
            (1, true) => [latest, second],
            (1, false) => [second, latest],
            (_, true) => [latest, first],
            (_, false) => [first, latest],
        };
        let [first, second] = kept.map(|cursor| cursor - usize::from(cursor > rank));
        self.cursors = [rank, first, second];
        self.left -= 1;
        self.move_before = self.last_move;
        self.last_move = chosen;
    }
}
