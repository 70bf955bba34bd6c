//! When kernels ran and values crossed the link, by the device's clock.

use super::model::Sample;
use amric_backend::Statistics;
use std::collections::BTreeMap;
use std::ffi::CStr;
use std::time::Duration;

/// A stretch of device work, in seconds from the start of the call.
#[derive(Clone, Copy, Debug)]
pub(super) struct Interval {
    /// The kernel, or `None` for a transfer of raw values.
    pub(super) kernel: Option<&'static CStr>,
    pub(super) start: f64,
    pub(super) end: f64,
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
    let kernels = covered(intervals, |interval| interval.kernel.is_some());
    let transfers = covered(intervals, |interval| interval.kernel.is_none());
    let both = (kernels + transfers - covered(intervals, |_| true)).min(kernels).min(transfers);
    let duration = |seconds| Duration::try_from_secs_f64(seconds).unwrap_or_default();
    statistics.kernel_time += duration(kernels);
    statistics.transfer_time += duration(transfers);
    statistics.overlapped_time += duration(both);
}

/// Adds to the seconds of each kernel.
pub(super) fn profile(intervals: &[Interval], seconds: &mut BTreeMap<&'static CStr, f64>) {
    for Interval { kernel, start, end } in intervals {
        kernel.inspect(|name| *seconds.entry(name).or_default() += end - start);
    }
}

/// What a batch of `bytes` took, if its values crossed the link and kernels ran on them.
pub(super) fn sample(intervals: &[Interval], bytes: usize) -> Option<Sample> {
    let is_kernel = |interval: &&Interval| interval.kernel.is_some();
    let (first, last) = (intervals.iter().find(is_kernel)?, intervals.iter().rfind(is_kernel)?);
    let link = intervals.iter().find(|interval| interval.kernel.is_none())?;
    Some(Sample {
        bytes,
        work_seconds: last.end - first.start,
        link_seconds: link.end - link.start,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn concurrent_kernels_count_once_and_overlap_is_what_both_share() {
        let kernel = |start, end| Interval { kernel: Some(c"any"), start, end };
        let transfer = |start, end| Interval { kernel: None, start, end };
        let mut intervals =
            [kernel(5.0, 8.0), transfer(0.0, 4.0), kernel(4.0, 6.0), transfer(5.0, 11.0)];
        let mut statistics = Statistics::default();
        account(&mut intervals, &mut statistics);
        assert_eq!(statistics.kernel_time, Duration::from_secs(4));
        assert_eq!(statistics.transfer_time, Duration::from_secs(10));
        assert_eq!(statistics.overlap_ratio(), 0.75);
    }
}
