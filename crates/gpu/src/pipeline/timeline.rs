//! When kernels ran and values crossed the link, by the device's clock. Reading that clock holds
//! up a stream, so only benchmarks do.

use crate::driver::context::Context;
use crate::driver::stream::{Event, Stream};
use crate::error::Result;
use amric_backend::Statistics;
use std::collections::BTreeMap;
use std::ffi::CStr;
use std::sync::Arc;
use std::time::Duration;

/// The seconds in each kernel.
pub(crate) type Profile = BTreeMap<&'static CStr, f64>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Activity {
    Kernel(&'static CStr),
    /// Raw values cross the link.
    Transfer,
}

/// A stretch of device work, in seconds from the start of the call.
#[derive(Clone, Copy, Debug)]
pub(super) struct Interval {
    activity: Activity,
    start: f64,
    end: f64,
}

/// Times the work of one batch. Without an origin to count from, it does nothing.
pub(super) struct Stopwatch<'a> {
    context: &'a Arc<Context>,
    origin: Option<&'a Event>,
    /// The start and the end of each activity, in turn.
    events: Vec<Event>,
    activities: Vec<Activity>,
}

impl<'a> Stopwatch<'a> {
    pub(super) fn new(context: &'a Arc<Context>, origin: Option<&'a Event>) -> Self {
        Self { context, origin, events: Vec::new(), activities: Vec::new() }
    }

    pub(super) fn start(&mut self, stream: &Stream) -> Result<()> {
        self.read_clock(stream)
    }

    /// Ends the activity that `stream` has been given since [`Self::start`].
    pub(super) fn stop(&mut self, stream: &Stream, activity: Activity) -> Result<()> {
        self.activities.push(activity);
        self.read_clock(stream)
    }

    fn read_clock(&mut self, stream: &Stream) -> Result<()> {
        if self.origin.is_some() {
            let event = Event::for_timing(self.context)?;
            stream.record(&event)?;
            self.events.push(event);
        }
        Ok(())
    }

    pub(super) fn intervals(&self) -> Result<Vec<Interval>> {
        let Some(origin) = self.origin else { return Ok(Vec::new()) };
        let interval = |([start, end], &activity): (&[Event; 2], _)| {
            end.synchronize()?;
            Ok(Interval { activity, start: start.since(origin)?, end: end.since(origin)? })
        };
        self.events.as_chunks().0.iter().zip(&self.activities).map(interval).collect()
    }
}

/// The time in which at least one of the chosen intervals lasts. They are sorted by their start.
fn covered(sorted: &[Interval], choose: fn(&Interval) -> bool) -> f64 {
    let (mut total, mut reached) = (0.0, f64::NEG_INFINITY);
    for interval in sorted.iter().filter(|interval| choose(interval)) {
        total += (interval.end - interval.start.max(reached)).max(0.0);
        reached = reached.max(interval.end);
    }
    total
}

/// Adds the times of one call.
pub(super) fn account(intervals: &mut [Interval], statistics: &mut Statistics) {
    intervals.sort_by(|a, b| a.start.total_cmp(&b.start));
    let kernels = covered(intervals, |interval| interval.activity != Activity::Transfer);
    let transfers = covered(intervals, |interval| interval.activity == Activity::Transfer);
    let both = (kernels + transfers - covered(intervals, |_| true)).min(kernels).min(transfers);
    let duration = |seconds| Duration::try_from_secs_f64(seconds).unwrap_or_default();
    statistics.kernel_time += duration(kernels);
    statistics.transfer_time += duration(transfers);
    statistics.overlapped_time += duration(both);
}

/// Adds to the seconds of each kernel.
pub(super) fn add_to_profile(intervals: &[Interval], profile: &mut Profile) {
    for Interval { activity, start, end } in intervals {
        if let Activity::Kernel(name) = activity {
            *profile.entry(name).or_default() += end - start;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn concurrent_kernels_count_once_and_overlap_is_what_both_share() {
        let kernel = |start, end| Interval { activity: Activity::Kernel(c"any"), start, end };
        let transfer = |start, end| Interval { activity: Activity::Transfer, start, end };
        let mut intervals =
            [kernel(5.0, 8.0), transfer(0.0, 4.0), kernel(4.0, 6.0), transfer(5.0, 11.0)];
        let mut statistics = Statistics::default();
        account(&mut intervals, &mut statistics);
        assert_eq!(statistics.kernel_time, Duration::from_secs(4));
        assert_eq!(statistics.transfer_time, Duration::from_secs(10));
        assert_eq!(statistics.overlap_ratio(), 0.75);
    }
}
