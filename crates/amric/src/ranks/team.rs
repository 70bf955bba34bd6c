//! Who the ranks are, how they are to write, and how they wrote.

use crate::error::{Error, Result};
#[cfg(feature = "mpi")]
use amric_mpi_writer::{Team, mpi};
use std::marker::PhantomData;

/// Takes bytes to be written, with what says where they belong. It may wait for room.
pub(crate) type Sink<'a, K> = &'a (dyn Fn(K, Vec<u8>) -> Result<()> + Sync);

/// One process alone, or the ranks of an MPI communicator.
///
/// A function that is called *collective* must be called by all ranks in the same order, with the
/// same arguments apart from their own values. If it fails on one rank, it fails on all.
pub struct Ranks {
    /// How to write under MPI.
    pub options: MpiOptions,
    #[cfg(feature = "mpi")]
    pub(super) team: Option<Team>,
    /// It stays on its thread with or without MPI, so that the feature only adds to the interface.
    on_one_thread: PhantomData<*const ()>,
}

/// How ranks write one file. Start from the default and set what differs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MpiOptions {
    /// The most bytes of output that a rank holds: 256 MiB by default. Half is written in a round
    /// while the other half is produced. A chunk that is larger is a round of its own.
    pub memory_cap: u64,
    /// How many ranks write an archive; 0, the default, means 4 on each node.
    pub aggregators: usize,
    /// The file system's stripe size in bytes, 1 MiB by default. No two aggregators share a stripe.
    pub stripe: u64,
    /// The bytes in an aggregator's buffer: 32 MiB by default, and at least 4 KiB.
    pub buffer: u64,
}

impl Default for MpiOptions {
    fn default() -> Self {
        Self { memory_cap: 256 << 20, aggregators: 0, stripe: 1 << 20, buffer: 32 << 20 }
    }
}

impl MpiOptions {
    /// Sets an option from text, as [`CompressOptions::set`](crate::CompressOptions::set) does. The
    /// keys are `memory-cap`, `aggregators`, `stripe` and `buffer`. A size may end in `K`, `M` or
    /// `G`, for powers of 1024.
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let number = || {
            let units = [("K", 10), ("M", 20), ("G", 30), ("", 0)];
            let number = units.into_iter().find_map(|(unit, shift)| {
                value
                    .to_uppercase()
                    .strip_suffix(unit)?
                    .parse::<u64>()
                    .ok()?
                    .checked_mul(1 << shift)
            });
            let advice = || format!("{key} takes a number such as 4, 64K or 32M, not {value:?}");
            number.ok_or_else(|| Error::usage(advice()))
        };
        match key.replace('_', "-").as_str() {
            "memory-cap" => self.memory_cap = number()?,
            "aggregators" => self.aggregators = number()? as usize,
            "stripe" => self.stripe = number()?,
            "buffer" => self.buffer = number()?,
            _ => {
                let problem = format!("{key:?} is not memory_cap, aggregators, stripe or buffer");
                return Err(Error::usage(problem));
            }
        }
        Ok(())
    }
}

/// How the ranks wrote a file.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct MpiReport {
    /// How often all ranks stopped to write what they held.
    pub rounds: u64,
    /// The most bytes that any rank held for a round.
    pub most_held_bytes: u64,
    /// MPI-IO write calls, summed over the ranks.
    pub calls: u64,
    /// The bytes in all calls.
    pub bytes: u64,
    /// The bytes in the smallest call that had any.
    pub smallest_call: u64,
    /// The bytes in the largest call.
    pub largest_call: u64,
    /// The busiest writer's bytes over the mean of all writers; 1 is perfect balance.
    pub imbalance: f64,
}

impl Ranks {
    /// This process by itself. It makes no MPI call.
    pub fn alone() -> Self {
        Self {
            options: MpiOptions::default(),
            #[cfg(feature = "mpi")]
            team: None,
            on_one_thread: PhantomData,
        }
    }

    /// Collective: the ranks of `communicator`, with a private copy of it. Dropping it is collective
    /// too. An engine has threads, which never call MPI, so `Threading::Funneled` is enough.
    #[cfg(feature = "mpi")]
    pub fn new(communicator: &impl mpi::traits::Communicator) -> Self {
        let mut ranks = Self::alone();
        ranks.team = Some(Team::new(communicator));
        ranks
    }

    #[cfg(feature = "mpi")]
    pub(crate) fn team(&self) -> Option<&Team> {
        self.team.as_ref()
    }

    /// This rank, and the node of each rank.
    fn placement(&self) -> (usize, &[usize]) {
        #[cfg(feature = "mpi")]
        if let Some(team) = &self.team {
            return (team.rank(), team.nodes());
        }
        (0, &[0])
    }

    /// This process's rank.
    pub fn rank(&self) -> usize {
        self.placement().0
    }

    /// The number of ranks.
    pub fn size(&self) -> usize {
        self.placement().1.len()
    }

    /// How many lower ranks share this one's node. Given to [`Engine::cuda`](crate::Engine::cuda),
    /// it gives each rank a GPU of its own.
    pub fn place_on_node(&self) -> usize {
        let (rank, nodes) = self.placement();
        nodes[..rank].iter().filter(|&&node| node == nodes[rank]).count()
    }

    /// A number of threads for this rank's engine: the cores that it may run on, but no more than
    /// its share of the node's.
    pub fn threads(&self) -> usize {
        let (rank, nodes) = self.placement();
        let neighbours = nodes.iter().filter(|&&node| node == nodes[rank]).count();
        let allowed = std::thread::available_parallelism().map_or(1, usize::from);
        // SAFETY: the call has no preconditions.
        let online = usize::try_from(unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) });
        (online.unwrap_or(allowed) / neighbours).clamp(1, allowed)
    }
}

#[cfg(feature = "mpi")]
impl Drop for Ranks {
    fn drop(&mut self) {
        // Freeing a communicator after MPI has ended would abort the program.
        if self.team.is_some() && mpi::environment::is_finalized() {
            std::mem::forget(self.team.take());
        }
    }
}
