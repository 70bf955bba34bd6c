//! Carries out a [`Plan`]: in each round ranks ship their bytes, and then aggregators write them.

use super::extents::{Extent, Own, reserve};
use super::file::SharedFile;
use super::raw;
use crate::error::Error;
use crate::plan::{Options, Piece, Plan};
use std::collections::BTreeMap;

impl SharedFile<'_> {
    /// Writes every rank's extents through a few aggregators, which share the bytes evenly however
    /// unequal the ranks are. An aggregator makes one call for each gapless run in its buffer.
    ///
    /// Rank 0's `options` count. Extents that overlap are an error, found before anything is
    /// written. Beyond its own data, a rank holds about 50 bytes for each extent of any rank, and an
    /// aggregator one buffer.
    pub fn write_two_phase(
        &mut self,
        extents: &[Extent<'_>],
        options: &Options,
    ) -> Result<(), Error> {
        let plan = self.plan(extents, options)?;
        let own = Own::new(extents, self.team.rank())?;
        let role = plan.aggregators().iter().find(|a| a.rank == self.team.rank());
        let windows = role.map_or(&[][..], |aggregator| &aggregator.windows);
        self.own.writers |= u64::from(role.is_some());

        let held = windows.iter().map(|w| plan.pieces_in(w.clone()).map(|p| p.length).sum());
        let largest = held.max().unwrap_or(0);
        let mut buffer = self.team.agree(reserve(largest))?;
        buffer.resize(largest as usize, 0);

        let mut result = Ok(());
        for round in 0..plan.rounds() {
            let mut sends = Vec::new();
            for aggregator in plan.aggregators() {
                let window = aggregator.windows.get(round).cloned().unwrap_or_default();
                let blocks: Vec<_> = own.within(window).map(|extent| extent.bytes).collect();
                sends.extend((!blocks.is_empty()).then_some((aggregator.rank, blocks)));
            }
            let window = windows.get(round).cloned().unwrap_or_default();
            let pieces: Vec<_> = plan.pieces_in(window).collect();
            raw::exchange(self.team.communicator(), &sends, &mut places(&pieces, &mut buffer));
            // After a failure an aggregator still receives, or the senders would wait for ever.
            result = result.and_then(|()| self.write_runs(&pieces, &buffer));
        }
        self.agree(result)
    }

    /// Every rank plans from the same arguments, so all get the same plan or the same error.
    fn plan(&self, extents: &[Extent<'_>], options: &Options) -> Result<Plan, Error> {
        let words = [options.aggregators as u64, options.stripe, options.buffer];
        let [aggregators, stripe, buffer] = self.team.broadcast(0, words);
        let options = Options { aggregators: aggregators as usize, stripe, buffer };
        let own: Vec<_> = extents.iter().map(|e| [e.offset, e.bytes.len() as u64]).collect();
        let all = self.team.gather_lists(&own)?;
        let pieces = all.map(|(rank, [offset, length])| Piece { offset, length, rank });
        Plan::new(pieces.collect(), self.team.nodes(), &options)
    }

    fn write_runs(&mut self, pieces: &[Piece], mut buffer: &[u8]) -> Result<(), String> {
        for run in pieces.chunk_by(|a, b| a.end() == b.offset) {
            let offset = run[0].offset;
            let (bytes, rest) = buffer.split_at((run[run.len() - 1].end() - offset) as usize);
            self.write_at(Extent { offset, bytes })?;
            buffer = rest;
        }
        Ok(())
    }
}

/// Where each rank's message goes, so that `buffer` holds the pieces in order with no gaps.
fn places<'a>(pieces: &[Piece], mut buffer: &'a mut [u8]) -> Vec<raw::Message<&'a mut [u8]>> {
    let mut by_rank = BTreeMap::<_, Vec<_>>::new();
    for piece in pieces {
        let (place, rest) = buffer.split_at_mut(piece.length as usize);
        by_rank.entry(piece.rank).or_default().push(place);
        buffer = rest;
    }
    by_rank.into_iter().collect()
}
