//! `zfp` behind the trait of a codec.

use super::program::{DECODE_F32, DECODE_F64, ENCODE_F32, ENCODE_F64, PATCH, ZFP};
use super::records::{Blocks, Coding, Findings};
use crate::codec::contract::{Decoding, DeviceCodec, Resident, usual_method};
use crate::codec::decode::{run_records, upload_parts};
use crate::error::Result;
use crate::kernels::program::Program;
use crate::kernels::records::{Cells, ExactRun, THREADS, WARPS};
use crate::pipeline::arena::{Span, room};
use crate::pipeline::batch::Batch;
use crate::pipeline::schedule::Room;
use amric_backend::{Chunk, EncodeJob};
use amric_core::wire::Reader;
use amric_core::{IndexBox, Precision, with_real};
use amric_kernels::parts::{self, Encoded, ExactRuns, Method};
use amric_kernels::zfp::{self, Body};
use amric_kernels::{Codec, Header};
use bytemuck::Zeroable;
use std::ops::ControlFlow;

/// The decoder looks 64 bits ahead, from as far on as the end of the last block.
const OVERREAD: usize = 2 * size_of::<u64>();

pub(crate) struct Zfp;

/// The blocks of a chunk's boxes as the kernels read them.
struct BlockTable {
    boxes: Vec<Blocks>,
    count: u32,
}

impl BlockTable {
    fn new(regions: &[IndexBox], rate: f64, precision: Precision) -> Self {
        let mut table = Self { boxes: Vec::new(), count: 0 };
        let mut first_word = 0;
        for region in regions {
            let blocks = zfp::Blocks::new(region, rate, precision);
            table.boxes.push(Blocks {
                first_word,
                first: table.count,
                bits: blocks.bits as u32,
                dimensions: blocks.dimensions as u32,
                axes: blocks.axes.map(|axis| axis as u32),
                sides: blocks.sides.map(|side| side as u32),
                padding: 0,
            });
            table.count += blocks.count() as u32;
            first_word += blocks.words() as u64;
        }
        table
    }

    /// The part of a task that both directions share.
    fn task(&self, batch: &mut Batch<'_>, cells: Cells) -> Coding {
        let blocks = batch.table(&self.boxes);
        Coding { cells, blocks, block_count: self.count, ..Coding::zeroed() }
    }
}

/// The thread blocks of a task in the kernel for this precision.
fn in_kernel_for(precision: Precision) -> impl Fn(&Coding) -> usize {
    move |task| {
        let is_own = (task.cells.is_double == 1) == (precision == Precision::F64);
        if is_own { (task.block_count as usize).div_ceil(THREADS) } else { 0 }
    }
}

fn rate_of(job: &EncodeJob<'_>) -> f64 {
    let Method::Rate { bits } = usual_method(job) else {
        unreachable!("the table gives `zfp` only rates")
    };
    bits
}

/// The words of a job's blocks; nothing if the codec declines it.
fn words_of(job: &EncodeJob<'_>) -> Option<usize> {
    zfp::total_words(job.layout.boxes(), rate_of(job), job.values.precision())
}

/// Gives nothing where the CPU must encode the chunk: it alone sets exceptions aside.
fn assemble(chunk: &Resident<'_>, findings: &Findings, words: &[u64]) -> Option<Chunk> {
    if let ControlFlow::Break(settled) = chunk.settle(&findings.survey) {
        return settled;
    }
    if findings.exceptions != 0 {
        return None;
    }
    let (job, range) = (chunk.job, findings.survey.range());
    let blocks = bytemuck::cast_slice(words);
    let body = Body { rate: rate_of(job), range, exact: ExactRuns::default(), blocks };
    // Growing would copy the blocks again. The layout is seldom larger.
    let mut bytes = Vec::with_capacity(blocks.len() + 4096);
    let summary = with_real!(job.values.precision(), T => {
        let write = |out: &mut Vec<u8>| body.write::<T>(out);
        parts::seal::<T>(job.layout, Codec::Zfp, Encoded::new(range), write, &mut bytes)
    })?;
    Some(Chunk { bytes, summary })
}

impl DeviceCodec for Zfp {
    const CODEC: Codec = Codec::Zfp;
    const PROGRAM: &'static Program = &ZFP;
    type Body<'a> = Body<'a>;

    fn encode_cost(job: &EncodeJob<'_>) -> Room {
        let tables = room::<Blocks>(job.layout.boxes().len()) + room::<Findings>(1);
        Room { mirrored: tables + room::<u64>(words_of(job).unwrap_or(0)), scratch: 0 }
    }

    fn encode(batch: &mut Batch<'_>, chunks: &[Resident<'_>]) -> Result<Vec<Option<Chunk>>> {
        let tables = batch.cpu().map(chunks, |Resident { job, .. }| {
            let words = words_of(job)?;
            Some((BlockTable::new(job.layout.boxes(), rate_of(job), job.values.precision()), words))
        });
        let ((findings, outputs), written) = batch.together(|batch| {
            let findings = batch.mirrored::<Findings>(chunks.len());
            let output = |table: &Option<(_, usize)>| Some(batch.mirrored(table.as_ref()?.1));
            (findings, tables.iter().map(output).collect::<Vec<Option<Span<u64>>>>())
        });
        // Blocks may share a word, so their bits are added to zeros.
        batch.zero(written)?;
        let mut tasks = Vec::new();
        for (i, chunk) in chunks.iter().enumerate() {
            let (Some((table, _)), Some(output)) = (&tables[i], outputs[i]) else { continue };
            let (words, findings) = (batch.device(output), batch.device(findings).skip(i));
            tasks.push(Coding { words, findings, ..table.task(batch, chunk.cells) });
        }
        let mut tasks = batch.tasks(tasks);
        batch.launch(ENCODE_F32, &mut tasks, in_kernel_for(Precision::F32));
        batch.launch(ENCODE_F64, &mut tasks, in_kernel_for(Precision::F64));
        batch.download(written)?;
        batch.wait()?;
        let batch = &*batch;
        Ok(batch.cpu().map(0..chunks.len(), |i| {
            assemble(&chunks[i], &batch.host(findings)[i], batch.host(outputs[i]?))
        }))
    }

    fn parse<'a>(header: &Header, input: &mut Reader<'a>) -> Option<Body<'a>> {
        with_real!(header.precision, T => Body::read::<T>(input, header.layout.boxes())).ok()
    }

    fn decode_cost(header: &Header, body: &Body<'_>) -> Room {
        let input = room::<u8>(body.blocks.len()) + room::<u8>(OVERREAD);
        let runs = room::<ExactRun>(body.exact.runs().len());
        Room { mirrored: input + runs + room::<Blocks>(header.layout.boxes().len()), scratch: 0 }
    }

    fn decode(batch: &mut Batch<'_>, chunks: &[Decoding<'_, Body<'_>>]) -> Result<()> {
        let tables = batch.cpu().map(chunks, |Decoding { header, body, .. }| {
            BlockTable::new(header.layout.boxes(), body.rate, header.precision)
        });
        let parts: Vec<&[u8]> = chunks.iter().map(|chunk| chunk.body.blocks).collect();
        let inputs = upload_parts(batch, &parts, OVERREAD)?;
        let mut tasks = Vec::new();
        for ((chunk, table), input) in chunks.iter().zip(tables).zip(inputs) {
            let runs = run_records(&chunk.body.exact);
            tasks.push(Coding {
                words: input.cast(),
                low: chunk.body.range.min,
                high: chunk.body.range.max,
                runs: batch.table(&runs),
                run_count: runs.len() as u32,
                fault: chunk.fault,
                ..table.task(batch, chunk.cells)
            });
        }
        let mut tasks = batch.tasks(tasks);
        batch.launch(DECODE_F32, &mut tasks, in_kernel_for(Precision::F32));
        batch.launch(DECODE_F64, &mut tasks, in_kernel_for(Precision::F64));
        batch.launch(PATCH, &mut tasks, |task| (task.run_count as usize).div_ceil(WARPS));
        Ok(())
    }
}
