//! How batches grow: algorithm 4 of HPDR, over a throughput model fitted to the batches so far.
//!
//! A small first batch starts the kernels early. Each later one is as large as what the link moves
//! while the device works on the one before, so that this work is hidden.

/// The link must also cover the host's work on a batch, which the device's clock does not see.
const HEADROOM: f64 = 4.0;
/// The weight left to earlier batches by each new one, so that the fit follows a change of data.
const MEMORY: f64 = 0.9;

/// What one batch took.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sample {
    pub(super) bytes: usize,
    /// From the start of its first kernel to the end of its last.
    pub(super) work_seconds: f64,
    pub(super) link_seconds: f64,
}

/// The least-squares line `seconds = latency + bytes / peak`. Its throughput, `bytes / seconds`, is
/// HPDR's roofline: linear in small batches and level at `peak` in large ones.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Model {
    weight: f64,
    bytes: f64,
    squares: f64,
    products: f64,
    work_seconds: f64,
    link_seconds: f64,
}

impl Model {
    pub(super) fn observe(&mut self, sample: Sample) {
        let bytes = sample.bytes as f64;
        *self = Self {
            weight: self.weight * MEMORY + 1.0,
            bytes: self.bytes * MEMORY + bytes,
            squares: self.squares * MEMORY + bytes * bytes,
            products: self.products * MEMORY + bytes * sample.work_seconds,
            work_seconds: self.work_seconds * MEMORY + sample.work_seconds,
            link_seconds: self.link_seconds * MEMORY + sample.link_seconds,
        };
    }

    fn work_time(&self, bytes: f64) -> f64 {
        let (mean_bytes, mean_time) = (self.bytes / self.weight, self.work_seconds / self.weight);
        let variance = self.squares / self.weight - mean_bytes * mean_bytes;
        let covariance = self.products / self.weight - mean_bytes * mean_time;
        // Neither the latency nor the slope can be negative, however noisy or alike the samples.
        let slope = (covariance / variance.max(1.0)).max(0.0).min(mean_time / mean_bytes);
        mean_time + slope * (bytes - mean_bytes)
    }

    /// The size of the batch after one of `bytes`: never smaller, and at most `limit`.
    pub(super) fn next(&self, bytes: usize, limit: usize) -> usize {
        let hidden = if self.link_seconds > 0.0 {
            HEADROOM * self.work_time(bytes as f64) * self.bytes / self.link_seconds
        } else {
            2.0 * bytes as f64
        };
        (hidden as usize).max(bytes).min(limit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MB: usize = 1_000_000;

    /// The sizes of 12 batches on a link of 50 GB/s and a device with a latency of 0.2 ms.
    fn sizes(peak: f64, limit: usize) -> Vec<usize> {
        let mut model = Model::default();
        let next = |&bytes: &usize| {
            let work_seconds = 2e-4 + bytes as f64 / peak;
            model.observe(Sample { bytes, work_seconds, link_seconds: bytes as f64 / 50e9 });
            Some(model.next(bytes, limit))
        };
        std::iter::successors(Some(4 * MB), next).take(12).collect()
    }

    #[test]
    fn a_fast_device_settles_where_the_link_hides_its_work() {
        // bytes = 4 * 50e9 * (2e-4 + bytes / 400e9) at 80 MB.
        let sizes = sizes(400e9, 1000 * MB);
        assert!(sizes.is_sorted(), "{sizes:?}");
        assert!((79 * MB..=80 * MB).contains(&sizes[11]), "{sizes:?}");
    }

    #[test]
    fn a_slow_device_grows_to_the_limit() {
        assert_eq!(sizes(20e9, 300 * MB)[3..], [300 * MB; 9]);
    }

    #[test]
    fn batches_double_until_there_is_a_sample() {
        assert_eq!(Model::default().next(4 * MB, 100 * MB), 8 * MB);
    }
}
