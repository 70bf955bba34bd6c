//! Cutting a call's jobs into batches that fit the buffers.

use std::iter::Sum;
use std::ops::Add;

/// Space in a slot's buffers, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Room {
    /// Device memory with a twin in pinned memory.
    pub(crate) mirrored: usize,
    /// Device memory without one.
    pub(crate) scratch: usize,
}

impl Room {
    fn zip(self, other: Self, join: fn(usize, usize) -> usize) -> Self {
        Self {
            mirrored: join(self.mirrored, other.mirrored),
            scratch: join(self.scratch, other.scratch),
        }
    }

    /// The room that holds either.
    pub(super) fn max(self, other: Self) -> Self {
        self.zip(other, usize::max)
    }

    pub(super) fn device_bytes(self) -> usize {
        self.mirrored + self.scratch
    }
}

/// What a job needs, in bytes. It follows from the job's shape alone, never from its values, so
/// that the buffers of one write serve the next.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Cost {
    /// The size of its values.
    pub(crate) raw: usize,
    /// The part of `raw` that lies on the host.
    pub(crate) on_host: usize,
    pub(crate) room: Room,
}

impl Cost {
    fn zip(self, other: Self, join: fn(usize, usize) -> usize) -> Self {
        Self {
            raw: join(self.raw, other.raw),
            on_host: join(self.on_host, other.on_host),
            room: self.room.zip(other.room, join),
        }
    }
}

impl Add<Room> for Cost {
    type Output = Self;
    fn add(self, room: Room) -> Self {
        self + Self { room, ..Self::default() }
    }
}

impl Add for Cost {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        self.zip(other, usize::add)
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::default(), |sum, cost| sum + cost)
    }
}

/// The most that a batch of more than one job may need, in bytes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Limit {
    pub(super) raw: usize,
    pub(super) memory: usize,
}

impl Limit {
    fn allows(self, cost: Cost) -> bool {
        cost.raw <= self.raw && cost.room.device_bytes() <= self.memory
    }

    /// How many of the first jobs form a batch: at least one, if there is one.
    pub(super) fn batch(self, costs: &[Cost]) -> usize {
        let mut total = Cost::default();
        let fits = |cost: &&Cost| {
            total = total + **cost;
            self.allows(total)
        };
        costs.iter().take_while(fits).count().max(1).min(costs.len())
    }

    /// Room for any batch within this limit, wherever it starts.
    pub(super) fn room(self, costs: &[Cost]) -> Room {
        let (mut first, mut window, mut room) = (0, Cost::default(), Room::default());
        for (last, cost) in costs.iter().enumerate() {
            window = window + *cost;
            while first < last && !self.allows(window) {
                window = window.zip(costs[first], usize::saturating_sub);
                first += 1;
            }
            room = room.max(window.room);
        }
        room
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_batch_fits_the_room_and_an_oversized_job_goes_alone() {
        let cost =
            |raw| Cost { raw, on_host: 0, room: Room { mirrored: raw + 7, scratch: 40 - raw } };
        let costs = [3, 9, 1, 1, 1, 30, 2, 8, 5].map(cost);
        let limit = Limit { raw: 12, memory: 150 };
        let counts: Vec<_> = (0..=costs.len()).map(|first| limit.batch(&costs[first..])).collect();
        assert_eq!(counts, [2, 3, 3, 2, 1, 1, 2, 1, 1, 0]);
        assert_eq!(limit.room(&costs), Room { mirrored: 37, scratch: 117 });
    }
}
