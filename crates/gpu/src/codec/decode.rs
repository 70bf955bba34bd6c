//! What surrounds any codec's decoder: chunks reach the device, and values their targets.

use super::boxes::{BoxTable, base_cost, packed};
use super::contract::{Decoding, DeviceCodec};
use crate::error::Result;
use crate::kernels::declare::Ptr;
use crate::kernels::records::ExactRun;
use crate::pipeline::arena::room;
use crate::pipeline::batch::Batch;
use crate::pipeline::link::HostTarget;
use crate::pipeline::runner::{Direction, Pipeline};
use crate::pipeline::schedule::Cost;
use amric_backend::Target;
use amric_core::wire::Reader;
use amric_kernels::Header;
use amric_kernels::parts::{self, ExactRuns};

/// A chunk whose checksum and header are sound, and room that its values fit.
pub(crate) struct Opened<'a, 'b, B = Reader<'a>> {
    pub(crate) header: Header,
    pub(crate) body: B,
    pub(crate) target: &'b mut Target<'a>,
}

/// Gives the header of each chunk that the kernels have restored. The rest are left to the CPU,
/// which can say what is wrong with a malformed one.
pub(crate) fn decode<C: DeviceCodec>(
    pipeline: &mut Pipeline,
    chunks: Vec<Opened<'_, '_>>,
) -> Result<Vec<Option<Header>>> {
    let parsed = pipeline.cpu().map(chunks, |Opened { header, body: mut input, target }| {
        let body = C::parse(&header, &mut input)?;
        input.finish().ok()?;
        Some(Opened { header, body, target })
    });
    let is_parsed: Vec<bool> = parsed.iter().map(Option::is_some).collect();
    let parsed = parsed.into_iter().flatten().collect();
    let headers = pipeline.run(Direction::Decode, parsed, cost::<C>, decode_batch::<C>)?;
    let mut headers = headers.into_iter();
    Ok(is_parsed.into_iter().map(|is_parsed| is_parsed.then(|| headers.next())??).collect())
}

fn cost<C: DeviceCodec>(chunk: &Opened<'_, '_, C::Body<'_>>) -> Cost {
    let Header { layout, precision, .. } = &chunk.header;
    let is_on_host = !matches!(chunk.target, Target::Device(..));
    let base = base_cost(layout.values() * precision.bytes(), layout.boxes().len(), is_on_host);
    base + C::decode_cost(&chunk.header, &chunk.body)
}

fn decode_batch<C: DeviceCodec>(
    batch: &mut Batch<'_>,
    mut chunks: Vec<Opened<'_, '_, C::Body<'_>>>,
) -> Result<Vec<Option<Header>>> {
    let host_bytes: Vec<usize> = chunks.iter().map(|chunk| cost::<C>(chunk).on_host).collect();
    let output = batch.mirrored::<u8>(host_bytes.iter().copied().map(room::<u8>).sum());
    let faults = batch.mirrored::<u32>(chunks.len());
    batch.zero(faults)?;

    let (mut places, mut targets) = (Vec::new(), Vec::new());
    let mut offset = 0;
    for (Opened { header, body, target }, len) in chunks.iter_mut().zip(host_bytes) {
        let mut values = batch.device(output).skip(offset);
        let bytes: &mut [u8] = match target {
            Target::F32(room) => bytemuck::cast_slice_mut(room),
            Target::F64(room) => bytemuck::cast_slice_mut(room),
            Target::Device(_, room) => {
                values = Ptr::new(room.address());
                &mut []
            }
        };
        if len > 0 {
            targets.push(HostTarget { offset, bytes: &mut bytes[..len] });
        }
        places.push((&*header, &*body, values));
        offset += room::<u8>(len);
    }
    let tables = batch.cpu().map(&places, |(header, _, values)| {
        let views = packed(header.layout.boxes(), values.address(), header.precision);
        BoxTable::new(views, header.precision)
    });
    let decoding = |i: usize| {
        let (header, body, values) = places[i];
        let fault = batch.device(faults).skip(i);
        Decoding { header, body, cells: tables[i].upload(batch), values, fault }
    };
    let decodings: Vec<_> = (0..places.len()).map(decoding).collect();
    C::decode(batch, &decodings)?;
    batch.download(faults)?;
    batch.receive(output, targets)?;
    let results = chunks.into_iter().zip(batch.host(faults));
    Ok(results.map(|(chunk, &fault)| (fault == 0).then_some(chunk.header)).collect())
}

/// Queues the upload of parts of chunks as one copy, and says where each will lie. Each takes its
/// [`room`] of mirrored memory, and `spare` more bytes follow, for kernels that read ahead.
pub(crate) fn upload_parts(
    batch: &mut Batch<'_>,
    parts: &[&[u8]],
    spare: usize,
) -> Result<Vec<Ptr<u8>>> {
    let sizes = parts.iter().map(|part| room::<u8>(part.len()));
    let input = batch.mirrored::<u8>(sizes.clone().sum::<usize>() + spare);
    let cpu = batch.cpu();
    let mut rest = batch.host_mut(input);
    let places = sizes.clone().map(|size| rest.split_off_mut(..size).unwrap_or_default());
    cpu.map(places.zip(parts), |(place, part)| place[..part.len()].copy_from_slice(part));
    batch.upload(input)?;
    let mut next = batch.device(input);
    let start = |size| {
        let start = next;
        next = next.skip(size);
        start
    };
    Ok(sizes.map(start).collect())
}

/// Exact values as kernels read them.
pub(crate) fn run_records(exact: &ExactRuns) -> Vec<ExactRun> {
    let record =
        |run: &parts::ExactRun| ExactRun { first: run.start, end: run.end, bits: run.bits };
    exact.runs().iter().map(record).collect()
}
