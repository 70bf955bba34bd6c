//! The one interface through which the pipeline sees a processor.

use crate::{Cuda, Error, Statistics, Target, Values};
use amric_core::Range;
use amric_kernels::{Header, Layout, Settings, Summary};

/// One chunk to encode.
#[derive(Clone, Debug)]
pub struct EncodeJob<'a> {
    /// The chunk's boxes.
    pub layout: &'a Layout,
    /// How to code them.
    pub settings: Settings,
    /// One view for each of the layout's boxes.
    pub values: Values<'a>,
}

/// An encoded chunk.
#[derive(Clone, Debug)]
pub struct Chunk {
    /// The chunk, checksum included.
    pub bytes: Vec<u8>,
    /// What the encoder learnt about it.
    pub summary: Summary,
}

/// One chunk to decode.
#[derive(Debug)]
pub struct DecodeJob<'a> {
    /// The chunk, which is not trusted.
    pub chunk: &'a [u8],
    /// Where its values go: at the start, box after box, x fastest.
    pub target: Target<'a>,
}

/// A decoded chunk's header, or what is wrong with that chunk.
pub type Decoded = Result<Header, amric_kernels::Error>;

/// A processor that codes batches of chunks. Results come in the order of the jobs, and depend
/// neither on the processor nor on how jobs are grouped into batches.
pub trait Backend: Send {
    /// The range of the finite values in each item.
    fn ranges(&mut self, items: &[&Values<'_>]) -> Result<Vec<Range>, Error>;

    /// Encodes one chunk for each job.
    fn encode(&mut self, jobs: &[EncodeJob<'_>]) -> Result<Vec<Chunk>, Error>;

    /// Decodes each job's chunk. A damaged chunk spoils only its own result and target.
    fn decode(&mut self, jobs: &mut [DecodeJob<'_>]) -> Result<Vec<Decoded>, Error>;

    /// The totals since this back end was opened.
    fn statistics(&self) -> Statistics;

    /// The CUDA back end, if this is one.
    fn as_cuda(&mut self) -> Option<&mut Cuda> {
        None
    }
}
