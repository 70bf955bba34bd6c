//! The trait of a codec on the device.

use crate::error::Result;
use crate::kernels::declare::Ptr;
use crate::kernels::program::Program;
use crate::kernels::records::{Cells, Survey};
use crate::pipeline::batch::Batch;
use crate::pipeline::schedule::Room;
use amric_backend::{Chunk, DeviceView, EncodeJob};
use amric_core::wire::Reader;
use amric_core::with_real;
use amric_kernels::parts::{self, Method};
use amric_kernels::{Codec, Header};
use std::ops::ControlFlow;

/// A codec whose kernels give the bytes and values of the CPU's codec. It sees only chunks that are
/// not empty and hold their boxes as they are, and may leave any of them to the CPU.
pub(crate) trait DeviceCodec {
    const CODEC: Codec;
    const PROGRAM: &'static Program;
    /// A chunk's body, taken apart on the host.
    type Body<'a>: Send + Sync;

    /// The room that `encode` takes for a job, beyond its values and its table of boxes.
    fn encode_cost(job: &EncodeJob<'_>) -> Room;

    /// Gives each chunk, or nothing where the CPU must encode it.
    fn encode(batch: &mut Batch<'_>, chunks: &[Resident<'_>]) -> Result<Vec<Option<Chunk>>>;

    /// Takes a body from `input`, which is untrusted. If it gives nothing, the CPU decodes the
    /// chunk or says what is wrong with it.
    fn parse<'a>(header: &Header, input: &mut Reader<'a>) -> Option<Self::Body<'a>>;

    /// The room that `decode` takes for a chunk, beyond its values and its table of boxes.
    fn decode_cost(header: &Header, body: &Self::Body<'_>) -> Room;

    /// Queues the work that restores each chunk. The caller waits for it.
    fn decode(batch: &mut Batch<'_>, chunks: &[Decoding<'_, Self::Body<'_>>]) -> Result<()>;
}

/// A job whose values are on the device, or will be before the next kernel runs.
pub(crate) struct Resident<'a> {
    pub(crate) job: &'a EncodeJob<'a>,
    /// Where its boxes lie.
    pub(crate) views: &'a [DeviceView],
    /// The same, for kernels.
    pub(crate) cells: Cells,
}

/// How a job is stored if its values are ordinary ones.
pub(crate) fn usual_method(job: &EncodeJob<'_>) -> Method {
    parts::choose(job.layout, &job.settings, parts::Survey::default()).method
}

impl Resident<'_> {
    /// Goes on if values with this survey are stored by the [`usual_method`]. Otherwise it ends
    /// with the chunk, or with nothing where the CPU must encode it.
    pub(crate) fn settle(&self, survey: &Survey) -> ControlFlow<Option<Chunk>> {
        let EncodeJob { layout, settings, values } = self.job;
        let (method, range) =
            (parts::choose(layout, settings, survey.facts()).method, survey.range());
        if method == Method::Constant {
            let mut bytes = Vec::new();
            let summary = with_real!(values.precision(), T => {
                parts::constant(layout, parts::from_bits::<T>(survey.first), &mut bytes)
            });
            ControlFlow::Break(Some(Chunk { bytes, summary }))
        } else if method == usual_method(self.job) && range.min < range.max {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(None)
        }
    }
}

/// A chunk to restore, and where its results go.
pub(crate) struct Decoding<'a, B> {
    pub(crate) header: &'a Header,
    pub(crate) body: &'a B,
    /// The boxes as they lie from `values` on.
    pub(crate) cells: Cells,
    /// Room for the values, box after box, with no gaps.
    pub(crate) values: Ptr<u8>,
    /// Starts as 0. Kernels raise it if the chunk is malformed.
    pub(crate) fault: Ptr<u32>,
}
