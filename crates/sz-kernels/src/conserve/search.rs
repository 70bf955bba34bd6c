//! The encoder's search for a shift that makes up a deficit in few bits.
//!
//! Errors that fill their bound leave a segment of `n` cells room to move by about `2 * bound / n`,
//! so noise is served best by short segments and large amounts: about two bits for each bound's
//! worth of deficit, which is only about the root of the number of cells. A large deficit comes from
//! quiet regions, whose errors are small and alike, and there long segments move for next to no
//! bits. A sample of each length tells which case this is.
//!
//! In a field that does not vary along an axis, every plane repeats the same errors, so the deficit
//! is large and the slack is not. There the cells that share a restored value move together.

use super::cells::{CellList, Gatherer};
use super::offer::{Demand, Offer};
use super::shift::{CLASSES, LEVELS, Segments, Shift};
use crate::pwrel::log2;
use crate::scan::to_bits;
use amric_core::Real;

/// The sample of each level has about this many cells, within the limits on its segments below.
const SAMPLE_CELLS: usize = 2048;
const FEWEST_SAMPLED: usize = 6;
const MOST_SAMPLED: usize = 128;
/// Each amount that is tried is this share of the one before.
const AMOUNT_RATIO: f64 = 0.625;
const AMOUNTS: usize = 24;
/// Where cells differ in weight or unit, it pays to pass over segments of little leverage: those
/// below one of these multiples of the mean.
const LEAST_LEVERAGES: [f64; 3] = [0.0, 1.5, 6.0];
/// The bits of a segment beyond the logarithm of its gap.
const BITS_PER_SEGMENT: f64 = 2.0;
/// What a squared error as large as the bound's is worth. It keeps quiet regions free of bumps.
const BITS_PER_SQUARE: f64 = 0.5;
/// A sample must promise this many times the deficit.
const RESERVE: f64 = 1.5;
/// Classes take a pass over all cells, so they are tried only against segments of this many bits.
const WORTH_CLASSES: f64 = 48.0;
/// So many classes are tried, of those that this many cells belong to.
const MOST_CLASSES: usize = 32;
const CLASS_TURNS: usize = 2048;

/// A way to pick segments.
#[derive(Clone, Copy)]
struct Policy {
    segments: Segments,
    amount: f64,
    least_leverage: f64,
}

impl Policy {
    fn takes(&self, offer: &Offer) -> bool {
        offer.accepts(self.amount) && offer.leverage > self.least_leverage
    }
}

/// What a sample says of a policy. The lesser is the better.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Forecast {
    /// The share of the deficit, with its reserve, that it would leave.
    shortfall: f64,
    bits: f64,
}

/// The segments that are to move, and their cells.
struct Selection<T> {
    segments: Segments,
    turns: Vec<usize>,
    cells: CellList<T>,
    /// The most that they can move by.
    amount: f64,
}

/// The cells of one restored value.
struct Class {
    bits: u64,
    /// That of one of them.
    turn: usize,
    offer: Offer,
}

/// One search.
pub struct Search<'a, 'b, T> {
    pub gatherer: &'a mut Gatherer<'b, T>,
    pub restored: &'a [T],
    pub demand: Demand,
    /// The bits that are too few to be worth saving.
    pub negligible_bits: f64,
}

impl<T: Real> Search<'_, '_, T> {
    /// A shift that makes up the deficit, or else much of it; and by how much it lessens that.
    pub fn run(&mut self) -> Option<(Shift, f64)> {
        let (forecast, policy) = self.best_policy();
        let costly =
            forecast.shortfall > 0.0 || forecast.bits > self.negligible_bits.max(WORTH_CLASSES);
        let classes = if costly { self.select_classes(forecast) } else { None };
        let Selection { segments, turns, cells, amount } =
            classes.unwrap_or_else(|| self.select_segments(policy));
        let (motion, gain) = self.demand.solve(cells.cells(), amount);
        (gain > 0.0).then_some((Shift { segments, turns, motion }, gain))
    }

    /// Each amount to try, from the largest down.
    fn amounts(&self) -> impl Iterator<Item = f64> + use<T> {
        let largest = self.demand.motion.amount.abs();
        std::iter::successors(Some(largest), |amount| Some(amount * AMOUNT_RATIO)).take(AMOUNTS)
    }

    fn select_segments(&mut self, policy: Policy) -> Selection<T> {
        let Policy { segments, amount, .. } = policy;
        let mut selection =
            Selection { segments, turns: Vec::new(), cells: CellList::default(), amount };
        let mut gain = 0.0;
        for turn in 0..segments.count {
            let cells = self.gatherer.gather(segments.at(turn), self.restored);
            if policy.takes(&self.demand.offer(cells)) {
                selection.turns.push(turn);
                selection.cells.extend(cells);
                gain += self.demand.gain(cells, self.demand.motion_by(amount));
                if gain >= self.demand.needed {
                    break;
                }
            }
        }
        selection
    }

    fn best_policy(&mut self) -> (Forecast, Policy) {
        // The few cells with a deficit may all escape the samples.
        let single_cells = Policy {
            segments: Segments::new(self.restored.len(), 0),
            amount: self.demand.motion.amount.abs() * AMOUNT_RATIO,
            least_leverage: 0.0,
        };
        let mut best = (Forecast { shortfall: 1.0, bits: f64::INFINITY }, single_cells);
        for level in 0..LEVELS {
            let segments = Segments::new(self.restored.len(), level);
            let count = (SAMPLE_CELLS / segments.length())
                .clamp(FEWEST_SAMPLED, MOST_SAMPLED)
                .min(segments.count);
            let offer =
                |turn| self.demand.offer(self.gatherer.gather(segments.at(turn), self.restored));
            let mut offers: Vec<Offer> = (0..count).map(offer).collect();
            let mean = offers.iter().map(|offer| offer.leverage).sum::<f64>() / count as f64;
            for least_leverage in LEAST_LEVERAGES.map(|multiple| multiple * mean) {
                offers.retain(|offer| offer.accepts(0.0) && offer.leverage > least_leverage);
                let leverage =
                    offers.iter().map(|offer| offer.leverage).sum::<f64>() / count as f64;
                for amount in self.amounts() {
                    let policy = Policy { segments, amount, least_leverage };
                    if let Some(forecast) =
                        self.forecast(&policy, &offers, count).filter(|&new| new < best.0)
                    {
                        best = (forecast, policy);
                    }
                    // Once all segments are taken and needed, a smaller amount only falls short.
                    let all_needed =
                        amount * leverage * segments.count as f64 <= self.demand.needed;
                    if all_needed && offers.iter().all(|offer| policy.takes(offer)) {
                        break;
                    }
                }
            }
            // Longer segments take longer to sample.
            if best.0.shortfall == 0.0 && best.0.bits <= self.negligible_bits && level >= 2 {
                break;
            }
        }
        best
    }

    /// Judges a policy by the `offers` among the first `sampled` segments.
    fn forecast(&self, policy: &Policy, offers: &[Offer], sampled: usize) -> Option<Forecast> {
        let largest = self.demand.motion.amount.abs();
        let (mut taken, mut gain, mut squares) = (0.0, 0.0, 0.0);
        for offer in offers.iter().filter(|offer| policy.takes(offer)) {
            taken += 1.0;
            gain += policy.amount * offer.leverage;
            // (e - a)^2 - e^2 for each cell, with the segment's mean error e, in units of the bound.
            let (amount, error) =
                (policy.amount / largest, offer.deficit / offer.leverage / largest);
            squares += offer.movable * amount * (amount - 2.0 * error);
        }
        if gain == 0.0 {
            return None;
        }
        // What few segments of a sample show is mostly luck.
        let is_sample = sampled < policy.segments.count;
        let scale = policy.segments.count as f64 / sampled as f64;
        let capacity =
            if is_sample { gain * scale * taken / (taken + 1.0) / RESERVE } else { gain };
        let bits = log2(sampled as f64 / taken) + BITS_PER_SEGMENT;
        let share = self.demand.needed / gain;
        Some(Forecast {
            shortfall: (1.0 - capacity / self.demand.needed).max(0.0),
            bits: (share * taken).max(1.0) * bits + share * squares.max(0.0) * BITS_PER_SQUARE,
        })
    }

    /// Some classes with a deficit, by falling leverage.
    fn classes(&mut self, cells: Segments) -> Vec<Class> {
        let mut classes: Vec<Class> = Vec::new();
        for turn in 0..cells.count.min(CLASS_TURNS) {
            let cell = self.gatherer.gather(cells.at(turn), self.restored).get(0);
            let bits = to_bits(cell.restored);
            if let Err(place) = classes.binary_search_by_key(&bits, |class| class.bits)
                && self.demand.offer_of_cell(cell).accepts(0.0)
            {
                classes.insert(place, Class { bits, turn, offer: Offer::NONE });
            }
            if classes.len() == MOST_CLASSES {
                break;
            }
        }
        let keys: Vec<u64> = classes.iter().map(|class| class.bits).collect();
        self.gatherer.for_batches(self.restored, |cells| {
            cells.for_equal_runs(|bits, run| {
                if let Ok(place) = keys.binary_search(&bits) {
                    classes[place].offer = classes[place].offer.join(self.demand.offer(run));
                }
            });
        });
        classes.sort_by(|a, b| b.offer.leverage.total_cmp(&a.offer.leverage));
        classes
    }

    /// The fewest classes that do better than segments would, if there are such.
    fn select_classes(&mut self, to_beat: Forecast) -> Option<Selection<T>> {
        let segments = Segments::new(self.restored.len(), CLASSES);
        let (classes, needed) = (self.classes(segments), self.demand.needed);
        let turns = classes.iter().map(|class| class.turn + 1).max()?;
        let mut best = None;
        for amount in self.amounts() {
            let (mut gain, mut taken) = (0.0, Vec::new());
            for class in classes.iter().filter(|class| class.offer.accepts(amount)) {
                if gain < needed {
                    gain += amount * class.offer.leverage;
                    taken.push(class);
                }
            }
            let count = taken.len().max(1) as f64;
            let bits = count * (log2(turns as f64 / count) + BITS_PER_SEGMENT);
            // Half the deficit is enough, if what is left for another shift costs half as much.
            let left = (1.0 - gain / needed).max(0.0);
            let cost = if left > 0.0 {
                bits + left * to_beat.bits.min(f64::MAX) + WORTH_CLASSES
            } else {
                bits
            };
            let is_better = left <= 0.5 && (cost < to_beat.bits || to_beat.shortfall > 0.0);
            if is_better && best.as_ref().is_none_or(|(least, _, _)| cost < *least) {
                best = Some((cost, amount, taken));
            }
        }
        let (_, amount, mut taken) = best?;
        taken.sort_by_key(|class| class.bits);
        let mut selection = Selection {
            segments,
            turns: taken.iter().map(|class| class.turn).collect(),
            cells: CellList::default(),
            amount,
        };
        selection.turns.sort_unstable();
        self.gatherer.for_batches(self.restored, |cells| {
            cells.for_equal_runs(|bits, run| {
                if taken.binary_search_by_key(&bits, |class| class.bits).is_ok() {
                    selection.cells.extend(run);
                }
            });
        });
        Some(selection)
    }
}
