//! Writing one file in rounds, so that no rank holds more output than its memory cap.
//!
//! The engine's threads produce bytes, and the caller's thread collects them. When it has a
//! round's worth or there are no more, it joins the other ranks in a write, while production goes
//! on. A rank that has finished goes on joining with nothing until all have.

use super::backlog::{Backlog, Item};
use super::team::{MpiOptions, MpiReport, Ranks, Sink};
use crate::error::Result;
use crate::pipeline::{Workers, guarded};
use amric_mpi_writer::mpi::collective::SystemOperation;
use amric_mpi_writer::{Extent, SharedFile};
use amric_plotfile::Run;
use std::path::Path;

/// A file that all ranks have open. Every method is collective, and so is dropping it.
pub struct Rounds<'a> {
    ranks: &'a Ranks,
    file: SharedFile<'a>,
    count: u64,
    most_held: u64,
}

impl MpiOptions {
    pub(crate) fn two_phase(&self) -> amric_mpi_writer::Options {
        let mut options = amric_mpi_writer::Options::default();
        (options.aggregators, options.stripe, options.buffer) =
            (self.aggregators, self.stripe, self.buffer);
        options
    }
}

impl Ranks {
    /// Collective: opens an existing file on every rank, under MPI.
    pub(crate) fn open(&self, path: &Path) -> Result<Option<Rounds<'_>>> {
        let Some(team) = &self.team else { return Ok(None) };
        let file = SharedFile::open(team, path)?;
        Ok(Some(Rounds { ranks: self, file, count: 0, most_held: 0 }))
    }
}

impl Rounds<'_> {
    /// Writes items that have no place in the file yet, through aggregators. Each rank can
    /// `describe` an item, given its length, and from that rank 0 can `reserve` a place.
    pub fn write_reserved<K: Send, T: Send, const N: usize>(
        &mut self,
        workers: &Workers,
        produce: impl FnOnce(Sink<'_, K>) -> Result<T> + Send,
        describe: impl Fn(&K, usize) -> [u64; N],
        reserve: impl Fn([u64; N]) -> Result<u64>,
    ) -> Result<T> {
        let ranks = self.ranks;
        self.run(workers, produce, |file, held| {
            let own: Vec<_> = held.iter().map(|(key, bytes)| describe(key, bytes.len())).collect();
            let all = ranks.gather(&own)?;
            let wanted = if ranks.rank() == 0 { &all[..] } else { &[] };
            let places = guarded(|| wanted.iter().map(|&(_, words)| reserve(words)).collect());
            let places = ranks.broadcast(ranks.agree(places)?);
            let first = all.partition_point(|&(rank, _)| rank < ranks.rank());
            let placed = held.iter().zip(&places[first..]);
            let extents = placed.map(|((_, bytes), &offset)| Extent { offset, bytes });
            Ok(file.write_two_phase(&extents.collect::<Vec<_>>(), &ranks.options.two_phase())?)
        })
    }

    /// Writes bytes that are all at hand and have their place, through aggregators, as one round.
    pub fn write_placed(&mut self, extents: &[Extent<'_>]) -> Result<()> {
        self.count += 1;
        Ok(self.file.write_two_phase(extents, &self.ranks.options.two_phase())?)
    }

    /// Writes items whose runs are scattered over the file, with one collective call in each round.
    pub fn write_aggregated(
        &mut self,
        workers: &Workers,
        produce: impl FnOnce(Sink<'_, Vec<Run>>) -> Result<()> + Send,
    ) -> Result<()> {
        let cap = self.ranks.options.memory_cap;
        self.run(workers, produce, |file, held| {
            let extents = held.iter().flat_map(|(runs, bytes)| {
                runs.iter()
                    .map(|run| Extent { offset: run.extent.offset, bytes: &bytes[run.span()] })
            });
            Ok(file.write_aggregated(&extents.collect::<Vec<_>>(), cap)?)
        })
    }

    fn run<K: Send, T: Send>(
        &mut self,
        workers: &Workers,
        produce: impl FnOnce(Sink<'_, K>) -> Result<T> + Send,
        mut write: impl FnMut(&mut SharedFile<'_>, &[Item<K>]) -> Result<()>,
    ) -> Result<T> {
        let (backlog, mut value) = (Backlog::new(self.ranks.options.memory_cap), None);
        workers.pool.in_place_scope(|scope| {
            scope.spawn(|_| {
                let produced = guarded(|| produce(&|key, bytes| backlog.push(key, bytes)));
                backlog.finish(produced.map(|produced| value = Some(produced)));
            });
            // Even after a panic, production must end, since the scope waits for it.
            let written = guarded(|| self.drain(&backlog, &mut write));
            backlog.stop();
            written
        })?;
        Ok(value.expect("production ended with no error"))
    }

    /// Writes all that arrives.
    fn drain<K>(
        &mut self,
        backlog: &Backlog<K>,
        write: &mut impl FnMut(&mut SharedFile<'_>, &[Item<K>]) -> Result<()>,
    ) -> Result<()> {
        loop {
            let round = self.ranks.agree(backlog.next_round())?;
            let mut state = [round.bytes, (!round.is_last).into()];
            self.ranks.reduce(&mut state, SystemOperation::max());
            let [most_held, more] = state;
            if most_held > 0 {
                self.count += 1;
                self.most_held = self.most_held.max(most_held);
                write(&mut self.file, &round.items)?;
            }
            if more == 0 {
                return Ok(());
            }
        }
    }

    /// Puts what was written on the disk.
    pub fn close(self) -> Result<MpiReport> {
        let amric_mpi_writer::Statistics {
            calls,
            bytes,
            smallest_call,
            largest_call,
            imbalance,
            ..
        } = self.file.close()?;
        let (rounds, most_held_bytes) = (self.count, self.most_held);
        Ok(MpiReport {
            rounds,
            most_held_bytes,
            calls,
            bytes,
            smallest_call,
            largest_call,
            imbalance,
        })
    }
}
