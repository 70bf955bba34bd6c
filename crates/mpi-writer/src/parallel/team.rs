//! The ranks that work together, and how they come to share one outcome.

use super::raw;
use crate::error::Error;
use crate::statistics::Statistics;
use mpi::collective::SystemOperation;
use mpi::datatype::PartitionMut;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;
use std::fmt::Display;

/// The ranks of a communicator, with a private copy of it, so that no message can be mistaken for
/// one of the application's. Drop it on all ranks, before MPI is finalized.
///
/// A method that is called *collective* must be called by all ranks, in the same order. So a rank
/// must never return early on an error of its own: pass the result to [`Team::agree`] first.
pub struct Team {
    communicator: SimpleCommunicator,
    nodes: Vec<usize>,
}

impl Team {
    /// Collective: copies `communicator`, and finds out which ranks share a node.
    pub fn new(communicator: &impl Communicator) -> Self {
        let communicator = communicator.duplicate();
        raw::abort_on_errors(&communicator);
        let mut first = communicator.rank() as u64;
        communicator.split_shared(0).process_at_rank(0).broadcast_into(&mut first);

        let mut team = Self { communicator, nodes: Vec::new() };
        let mut count = 0;
        for (rank, [first]) in team.gather([first]).into_iter().enumerate() {
            let known = team.nodes.get(first as usize).copied();
            team.nodes.push(known.unwrap_or(count));
            count += usize::from(first as usize == rank);
        }
        team
    }

    /// This rank.
    pub fn rank(&self) -> usize {
        self.communicator.rank() as usize
    }

    /// The number of ranks.
    pub fn size(&self) -> usize {
        self.communicator.size() as usize
    }

    /// The node of each rank, numbered from 0.
    pub fn nodes(&self) -> &[usize] {
        &self.nodes
    }

    /// The number of nodes.
    pub fn node_count(&self) -> usize {
        self.nodes.iter().max().map_or(0, |last| last + 1)
    }

    /// The private communicator, for collective operations of the caller's own.
    pub fn communicator(&self) -> &SimpleCommunicator {
        &self.communicator
    }

    /// Collective: gives each rank its own value if all succeeded. Otherwise all get
    /// [`Error::Rank`], with the message of the lowest rank that failed.
    pub fn agree<T>(&self, result: Result<T, impl Display>) -> Result<T, Error> {
        let result = result.map_err(|error| error.to_string());
        let own = if result.is_ok() { self.size() } else { self.rank() };
        let rank = self.min(own as u64) as usize;
        match result {
            Ok(value) if rank == self.size() => Ok(value),
            _ => {
                let mut message = result.err().unwrap_or_default().into_bytes();
                let [length] = self.broadcast(rank, [message.len() as u64]);
                message.resize(length as usize, 0);
                self.communicator.process_at_rank(rank as i32).broadcast_into(&mut message[..]);
                Err(Error::Rank { rank, message: String::from_utf8_lossy(&message).into_owned() })
            }
        }
    }

    /// Collective: the words of rank `root`.
    pub(crate) fn broadcast<const N: usize>(&self, root: usize, mut words: [u64; N]) -> [u64; N] {
        self.communicator.process_at_rank(root as i32).broadcast_into(&mut words[..]);
        words
    }

    /// Collective: the largest of all ranks' values.
    pub(crate) fn max(&self, own: u64) -> u64 {
        self.reduce(own, SystemOperation::max())
    }

    /// Collective: the smallest of all ranks' values.
    pub(crate) fn min(&self, own: u64) -> u64 {
        self.reduce(own, SystemOperation::min())
    }

    /// Values are held to the largest file offset.
    fn reduce(&self, own: u64, operation: SystemOperation) -> u64 {
        let (own, mut all) = (i64::try_from(own).unwrap_or(i64::MAX), 0_i64);
        self.communicator.all_reduce_into(&own, &mut all, operation);
        all as u64
    }

    /// Collective: the words of every rank.
    pub(crate) fn gather<const N: usize>(&self, own: [u64; N]) -> Vec<[u64; N]> {
        let mut all = vec![[0; N]; self.size()];
        self.communicator.all_gather_into(&own[..], all.as_flattened_mut());
        all
    }

    /// Collective: the records of every rank, each with its rank.
    pub fn gather_lists<const N: usize>(
        &self,
        own: &[[u64; N]],
    ) -> Result<impl Iterator<Item = (usize, [u64; N])> + use<N>, Error> {
        let lengths = self.gather([own.len() as u64]).into_flattened();
        let total = lengths.iter().sum::<u64>() as usize;
        if total * N > i32::MAX as usize {
            return Err(Error::Usage("there are too many extents for one write; use several"));
        }
        let counts: Vec<_> = lengths.iter().map(|length| *length as i32 * N as i32).collect();
        let starts =
            counts.iter().scan(0, |next, count| Some(std::mem::replace(next, *next + count)));
        let starts: Vec<_> = starts.collect();
        let mut all = vec![[0; N]; total];
        let mut parts = PartitionMut::new(all.as_flattened_mut(), counts, starts);
        self.communicator.all_gather_varcount_into(own.as_flattened(), &mut parts);
        let ranks = lengths.into_iter().enumerate();
        Ok(ranks.flat_map(|(rank, length)| std::iter::repeat_n(rank, length as usize)).zip(all))
    }

    /// Collective: combines each rank's own calls.
    pub(crate) fn combine(&self, own: &Statistics) -> Statistics {
        let own = [own.calls, own.bytes, own.smallest_call, own.largest_call, own.writers];
        let mut all = Statistics::default();
        let mut node_bytes = vec![0; self.node_count()];
        for (rank, node) in self.gather(own).into_iter().zip(self.nodes()) {
            let [calls, bytes, smallest_call, largest_call, writers] = rank;
            all.add_calls(&Statistics {
                calls,
                bytes,
                smallest_call,
                largest_call,
                ..Statistics::default()
            });
            all.writers += writers;
            all.busiest_writer = all.busiest_writer.max(bytes);
            node_bytes[*node] += bytes;
        }
        let over_mean = |most: u64, count: u64| match all.bytes {
            0 => 1.0,
            total => most as f64 * count as f64 / total as f64,
        };
        let busiest_node = node_bytes.iter().copied().max().unwrap_or(0);
        Statistics {
            imbalance: over_mean(all.busiest_writer, all.writers),
            node_imbalance: over_mean(busiest_node, node_bytes.len() as u64),
            ..all
        }
    }
}
