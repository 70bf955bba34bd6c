//! Aggregated collective buffering (Devendran et al.): a rank gathers its scattered extents into one
//! buffer, so that MPI-IO sees them all in one collective call and can join them with its neighbours'.

use super::extents::{Extent, Own, reserve};
use super::file::SharedFile;
use super::raw;
use crate::error::Error;
use crate::plan::MAX_CALL_BYTES;
use crate::statistics::Statistics;
use std::ops::Range;

impl SharedFile<'_> {
    /// Writes every rank's extents in one collective MPI-IO call, or in several if a rank has more
    /// than its `cap` or [`MAX_CALL_BYTES`]. A rank copies at most `cap` bytes at a time, and learns
    /// nothing of the others' extents, so overlaps between ranks are not detected.
    ///
    /// Open MPI's collective write hangs when the disk fills up, so the space from the first extent
    /// to the last is allocated beforehand, which turns that into an error. On a file system without
    /// `fallocate`, and for other disk faults, the outcome is up to the MPI library.
    /// [`write_two_phase`](Self::write_two_phase) has no such limit.
    pub fn write_aggregated(&mut self, extents: &[Extent<'_>], cap: u64) -> Result<(), Error> {
        let cap = cap.min(MAX_CALL_BYTES);
        let own = match cap {
            0 => Err(Error::Usage("the memory cap must be positive")),
            _ => Own::new(extents, self.team.rank()),
        };
        let own = self.team.agree(own)?;
        let total: u64 = extents.iter().map(|extent| extent.bytes.len() as u64).sum();
        let buffer = self.team.agree(reserve(total.min(cap)))?;
        self.write_windows(&own, &own.windows(cap), buffer)
    }

    /// The baseline that aggregation improves on: one collective call for each extent.
    pub(crate) fn write_one_by_one(&mut self, extents: &[Extent<'_>]) -> Result<(), Error> {
        let own = self.team.agree(Own::new(extents, self.team.rank()))?;
        let windows: Vec<_> = own.calls().map(|extent| extent.range()).collect();
        self.write_windows(&own, &windows, Vec::new())
    }

    /// One collective call for each of the rising `windows`, on the rank that has the most.
    fn write_windows(
        &mut self,
        own: &Own<'_>,
        windows: &[Range<u64>],
        mut buffer: Vec<u8>,
    ) -> Result<(), Error> {
        let start = self.team.min(windows.first().map_or(u64::MAX, |window| window.start));
        let end = self.team.max(windows.last().map_or(0, |window| window.end));
        let allocates = self.team.rank() == 0 && start < end;
        self.agree(if allocates { raw::allocate(&self.path, start..end) } else { Ok(()) })?;

        self.own.writers = 1;
        let rounds = self.team.max(windows.len() as u64) as usize;
        let result = (0..rounds).try_for_each(|round| {
            let window = windows.get(round).cloned().unwrap_or_default();
            self.write_together(&own.within(window).collect::<Vec<_>>(), &mut buffer)
        });
        let restored = self.file.set_view(&[]);
        result.and(self.agree(restored))
    }

    fn write_together(&mut self, parts: &[Extent<'_>], buffer: &mut Vec<u8>) -> Result<(), Error> {
        let viewed = self.file.set_view(&parts.iter().map(Extent::range).collect::<Vec<_>>());
        self.agree(viewed)?;
        let bytes = if let [only] = parts {
            only.bytes
        } else {
            buffer.clear();
            parts.iter().for_each(|part| buffer.extend_from_slice(part.bytes));
            buffer
        };
        self.own.add_calls(&Statistics::call(bytes.len() as u64));
        let written = self.file.write_all(bytes);
        self.agree(written)
    }
}
