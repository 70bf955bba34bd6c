//! Output on its way from the threads that produce it to the thread that writes it in rounds.
//!
//! A round takes half of the memory cap, so that the next is produced while it is written.

use crate::error::{Error, ErrorKind, Result};
use crate::pipeline::lock;
use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// Bytes, and what says where they belong.
pub type Item<K> = (K, Vec<u8>);

pub struct Backlog<K> {
    cap: u64,
    state: Mutex<State<K>>,
    changed: Condvar,
}

struct State<K> {
    items: VecDeque<Item<K>>,
    /// The bytes of those items, and of the round that is being written.
    held: u64,
    /// How production ended, once it has.
    outcome: Option<Result<()>>,
    /// Whether the writer has given up.
    stopped: bool,
}

/// The items to write together. They count towards the cap until this is dropped.
pub struct Round<'a, K> {
    backlog: &'a Backlog<K>,
    pub items: Vec<Item<K>>,
    pub bytes: u64,
    pub is_last: bool,
}

impl<K> Backlog<K> {
    pub fn new(cap: u64) -> Self {
        let state = State { items: VecDeque::new(), held: 0, outcome: None, stopped: false };
        Self { cap, state: Mutex::new(state), changed: Condvar::new() }
    }

    fn change(&self, change: impl FnOnce(&mut State<K>)) {
        change(&mut lock(&self.state));
        self.changed.notify_all();
    }

    fn when(&self, ready: impl Fn(&State<K>) -> bool) -> MutexGuard<'_, State<K>> {
        let waited = self.changed.wait_while(lock(&self.state), |state| !ready(state));
        waited.unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds an item, and then waits for as long as more than the cap is held.
    pub fn push(&self, key: K, bytes: Vec<u8>) -> Result<()> {
        self.change(|state| {
            state.held += bytes.len() as u64;
            state.items.push_back((key, bytes));
        });
        if self.when(|state| state.held <= self.cap || state.stopped).stopped {
            return Err(Error::new(ErrorKind::Interrupted, "the write has stopped"));
        }
        Ok(())
    }

    /// Says that no more will be pushed.
    pub fn finish(&self, outcome: Result<()>) {
        self.change(|state| state.outcome = Some(outcome));
    }

    /// Makes every push fail from now on.
    pub fn stop(&self) {
        self.change(|state| state.stopped = true);
    }

    /// Waits for a round's worth, or for the end of production. The round before must be gone. An
    /// item that is larger than a round is one of its own.
    pub fn next_round(&self) -> Result<Round<'_, K>> {
        let half = self.cap / 2;
        let mut state = self.when(|state| state.held > half || state.outcome.is_some());
        state.outcome.clone().transpose()?;
        let (mut items, mut bytes) = (Vec::new(), 0);
        while let Some((_, next)) = state.items.front() {
            if bytes > 0 && bytes + next.len() as u64 > half {
                break;
            }
            bytes += next.len() as u64;
            items.extend(state.items.pop_front());
        }
        let is_last = state.items.is_empty() && state.outcome.is_some();
        Ok(Round { backlog: self, items, bytes, is_last })
    }
}

impl<K> Drop for Round<'_, K> {
    fn drop(&mut self) {
        self.items.clear();
        self.backlog.change(|state| state.held -= self.bytes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_round_is_taken_in_while_one_is_written() {
        let backlog = Backlog::new(100);
        (0..6).for_each(|key| backlog.push(key, vec![0; 10]).unwrap());
        let first = backlog.next_round().unwrap();
        (6..10).for_each(|key| backlog.push(key, vec![0; 10]).unwrap());
        assert_eq!((first.bytes, first.is_last), (50, false));
        drop(first);
        backlog.finish(Ok(()));
        let second = backlog.next_round().unwrap();
        assert!(second.is_last && second.items.iter().map(|item| item.0).eq(5..10));
    }

    #[test]
    fn a_producer_that_waits_for_room_is_stopped() {
        let backlog = Backlog::new(100);
        std::thread::scope(|scope| {
            let producer = scope.spawn(|| backlog.push((), vec![0; 500]));
            let round = backlog.next_round().unwrap();
            backlog.stop();
            assert!(producer.join().unwrap().is_err() && round.bytes == 500);
        });
    }
}
