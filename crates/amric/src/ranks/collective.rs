//! What ranks tell each other. Everything here is collective, and does nothing for a rank alone.
#![cfg_attr(not(feature = "mpi"), allow(unused_variables, unused_mut))]

use super::team::Ranks;
use crate::Result;
use amric_core::Range;
#[cfg(feature = "mpi")]
use {
    crate::{Error, ErrorKind},
    amric_mpi_writer::mpi::{collective::SystemOperation, traits::*},
};

/// The most items in one MPI call, whose counts are a C `int`.
#[cfg(feature = "mpi")]
const ITEMS_PER_CALL: usize = 1 << 20;

/// The kinds of error, by the number that ranks exchange.
#[cfg(feature = "mpi")]
const KINDS: [ErrorKind; 10] = {
    use ErrorKind::*;
    [Internal, Usage, Io, Input, Exists, Damaged, Unsupported, Mismatch, Device, Interrupted]
};

impl Ranks {
    /// Collective: gives each rank its own value if all succeeded, and otherwise gives all the
    /// error of the lowest rank that failed. Pass it the result of any step between collective
    /// calls, so that no rank returns early while the others wait.
    pub fn agree<T>(&self, result: Result<T>) -> Result<T> {
        #[cfg(feature = "mpi")]
        if let Some(team) = &self.team {
            let kind =
                result.as_ref().err().and_then(|e| KINDS.iter().position(|&k| k == e.kind()));
            return team.agree(result).map_err(|error| {
                let mut code = kind.unwrap_or(0);
                if let amric_mpi_writer::Error::Rank { rank, .. } = error {
                    team.communicator().process_at_rank(rank as i32).broadcast_into(&mut code);
                }
                Error::new(KINDS[code], Error::from(error).to_string())
            });
        }
        result
    }

    /// Rank 0's words.
    pub(crate) fn broadcast(&self, mut words: Vec<u64>) -> Vec<u64> {
        #[cfg(feature = "mpi")]
        if let Some(team) = &self.team {
            let (root, mut length) = (team.communicator().process_at_rank(0), words.len());
            root.broadcast_into(&mut length);
            words.resize(length, 0);
            words.chunks_mut(ITEMS_PER_CALL).for_each(|part| root.broadcast_into(part));
        }
        words
    }

    /// The records of every rank, each with its rank, in the order of the ranks.
    pub(crate) fn gather<const N: usize>(
        &self,
        own: &[[u64; N]],
    ) -> Result<Vec<(usize, [u64; N])>> {
        #[cfg(feature = "mpi")]
        if let Some(team) = &self.team {
            return Ok(team.gather_lists(own)?.collect());
        }
        Ok(own.iter().map(|&record| (0, record)).collect())
    }

    /// The items of every rank, in the order of the ranks. An item is a whole number of words.
    pub(crate) fn concatenate<T: bytemuck::Pod>(&self, own: &[T]) -> Result<Vec<T>> {
        let all = self.gather::<1>(bytemuck::cast_slice(own))?;
        let words: Vec<_> = all.into_iter().map(|(_, [word])| word).collect();
        Ok(bytemuck::pod_collect_to_vec(&words))
    }

    #[cfg(feature = "mpi")]
    pub(super) fn reduce<T: Equivalence + Copy>(&self, items: &mut [T], how: SystemOperation) {
        let Some(team) = &self.team else { return };
        for part in items.chunks_mut(ITEMS_PER_CALL) {
            let own = part.to_vec();
            team.communicator().all_reduce_into(&own[..], part, how);
        }
    }

    /// Turns each count into its sum over the ranks.
    pub(crate) fn sum(&self, counts: &mut [u64]) {
        #[cfg(feature = "mpi")]
        self.reduce(counts, SystemOperation::sum());
    }

    /// Turns each range into its union over the ranks.
    pub(crate) fn unite(&self, ranges: &mut [Range]) {
        #[cfg(feature = "mpi")]
        if self.team.is_some() {
            let mut ends: Vec<_> = ranges.iter().map(|range| [range.min, -range.max]).collect();
            self.reduce(ends.as_flattened_mut(), SystemOperation::min());
            ranges.iter_mut().zip(ends).for_each(|(r, [min, max])| *r = Range { min, max: -max });
        }
    }

    /// Turns each number into its sum over the ranks.
    pub(crate) fn sum_reals(&self, numbers: &mut [f64]) {
        #[cfg(feature = "mpi")]
        self.reduce(numbers, SystemOperation::sum());
    }
}

#[cfg(feature = "mpi")]
impl From<amric_mpi_writer::Error> for Error {
    fn from(error: amric_mpi_writer::Error) -> Self {
        match error {
            // Most often every rank has failed alike, and a number would only mislead.
            amric_mpi_writer::Error::Rank { rank: 0, message } => Self::new(ErrorKind::Io, message),
            amric_mpi_writer::Error::Usage(why) => Self::usage(why),
            other => Self::new(ErrorKind::Io, other.to_string()),
        }
    }
}
