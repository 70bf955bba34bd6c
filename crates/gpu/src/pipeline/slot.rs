//! A place for one batch at a time: a stream, and buffers that outlive a call and only ever grow.

use super::arena::Buffers;
use super::schedule::Room;
use crate::driver::context::Context;
use crate::driver::stream::{Event, Stream};
use crate::error::Result;
use std::sync::Arc;

pub(super) struct Slot {
    pub(super) stream: Stream,
    pub(super) buffers: Option<Buffers>,
    /// Events that order the streams. Each batch uses them anew.
    pub(super) events: Vec<Event>,
}

impl Slot {
    pub(super) fn new(context: &Arc<Context>) -> Result<Self> {
        Ok(Self { stream: Stream::new(context)?, buffers: None, events: Vec::new() })
    }

    pub(super) fn room(&self) -> Room {
        self.buffers.as_ref().map(Buffers::room).unwrap_or_default()
    }

    pub(super) fn holds(&self, need: Room) -> bool {
        self.buffers.is_some() && self.room().max(need) == self.room()
    }

    /// Makes room for `need`, and returns the number of allocations that this took.
    pub(super) fn reserve(&mut self, context: &Arc<Context>, need: Room) -> Result<u64> {
        if self.holds(need) {
            return Ok(0);
        }
        let need = need.max(self.room());
        // The old buffers go first, since both may not fit.
        self.buffers = None;
        self.buffers = Some(Buffers::new(context, need)?);
        Ok(Buffers::ALLOCATIONS)
    }
}
