//! How batches grow, after section V of HPDR: by a throughput model fitted to the batches so far.
//!
//! A small first batch starts the kernels early, but pays the fixed cost of a batch for few values.
//! So batches double until that cost no longer counts. Times are the host's, for a whole batch.

/// A batch is large enough when its values take this many times its latency.
const WORK_OVER_LATENCY: f64 = 16.0;
/// The weight left to earlier batches by each new one, so that the fit follows a change of data.
const MEMORY: f64 = 0.9;

/// The least-squares line `seconds = latency + bytes / peak`. Its throughput, `bytes / seconds`, is
/// HPDR's roofline: linear in small batches and level at `peak` in large ones. The fields are
/// weighted sums over the batches.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Model {
    weight: f64,
    bytes: f64,
    seconds: f64,
    squared_bytes: f64,
    products: f64,
}

impl Model {
    pub(super) fn observe(&mut self, bytes: usize, seconds: f64) {
        let bytes = bytes as f64;
        *self = Self {
            weight: self.weight * MEMORY + 1.0,
            bytes: self.bytes * MEMORY + bytes,
            seconds: self.seconds * MEMORY + seconds,
            squared_bytes: self.squared_bytes * MEMORY + bytes * bytes,
            products: self.products * MEMORY + bytes * seconds,
        };
    }

    /// The bytes that take as long as the latency, if larger batches have taken longer.
    fn knee(&self) -> Option<f64> {
        let (mean_bytes, mean_seconds) = (self.bytes / self.weight, self.seconds / self.weight);
        let variance = self.squared_bytes / self.weight - mean_bytes * mean_bytes;
        let covariance = self.products / self.weight - mean_bytes * mean_seconds;
        // The peak is variance over covariance, and the line goes through the two means.
        let is_fitted = variance > 1.0 && covariance > 0.0;
        is_fitted.then(|| mean_seconds * variance / covariance - mean_bytes)
    }

    /// The size of the batch after one of `bytes`: never smaller, and at most `limit`.
    pub(super) fn next(&self, bytes: usize, limit: usize) -> usize {
        let enough = self.knee().map_or(usize::MAX, |knee| (WORK_OVER_LATENCY * knee) as usize);
        enough.clamp(bytes, bytes.saturating_mul(2)).min(limit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MB: usize = 1_000_000;

    /// The sizes of 12 batches that pass at 50 GB/s after this latency.
    fn sizes(latency: f64) -> Vec<usize> {
        let mut model = Model::default();
        let next = |&bytes: &usize| {
            model.observe(bytes, latency + bytes as f64 / 50e9);
            Some(model.next(bytes, 300 * MB))
        };
        std::iter::successors(Some(4 * MB), next).take(12).collect()
    }

    #[test]
    fn batches_settle_where_the_latency_no_longer_counts() {
        // 16 * 0.1 ms * 50 GB/s is 80 MB.
        let sizes = sizes(1e-4);
        assert!(sizes.is_sorted(), "{sizes:?}");
        assert!((79 * MB..=81 * MB).contains(&sizes[11]), "{sizes:?}");
    }

    #[test]
    fn under_a_long_latency_they_double_up_to_the_limit() {
        assert_eq!(sizes(1e-2)[..9], [4, 8, 16, 32, 64, 128, 256, 300, 300].map(|size| size * MB));
    }

    #[test]
    fn batches_double_until_there_is_a_sample() {
        assert_eq!(Model::default().next(4 * MB, 100 * MB), 8 * MB);
    }
}
