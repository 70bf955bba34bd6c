//! The one interface through which the pipeline sees a processor.

use crate::benchmark::{BenchPlan, Benchmark};
use crate::error::Error;
use crate::job::{Chunk, DecodeJob, Decoded, EncodeJob};
use crate::statistics::Statistics;
use crate::values::Values;
use amric_core::Range;
use amric_kernels::Preset;

/// A processor that codes batches of chunks. Results come in the order of the jobs, and depend
/// neither on the processor nor on how jobs are grouped into batches.
pub trait Backend: Send {
    /// The product name of the device; nothing for the CPU.
    fn device_name(&self) -> Option<&str>;

    /// The preset to use if the caller chose this one, or none. It is an error to choose one that
    /// this processor does not run.
    fn preset(&self, chosen: Option<Preset>) -> Result<Preset, Error>;

    /// The raw bytes that one call needs to run at full speed; 0 if a single job is enough.
    fn batch_bytes(&self) -> usize;

    /// The range of the finite values in each item.
    fn ranges(&mut self, items: &[&Values<'_>]) -> Result<Vec<Range>, Error>;

    /// Encodes one chunk for each job.
    fn encode(&mut self, jobs: &[EncodeJob<'_>]) -> Result<Vec<Chunk>, Error>;

    /// Decodes each job's chunk. A damaged chunk spoils only its own result and target.
    fn decode(&mut self, jobs: &mut [DecodeJob<'_>]) -> Result<Vec<Decoded>, Error>;

    /// The totals since this back end was opened.
    fn statistics(&self) -> Statistics;

    /// Times a device's kernels and transfers on `jobs`, whose values are on the host, and checks
    /// every result against the CPU's. The CPU has neither, and gives nothing.
    fn benchmark(
        &mut self,
        jobs: &[EncodeJob<'_>],
        plan: BenchPlan,
    ) -> Result<Option<Benchmark>, Error>;
}
