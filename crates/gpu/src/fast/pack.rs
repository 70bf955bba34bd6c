//! The encoder's second half: the host builds code tables, the device packs bits and lists what is
//! stored apart, and the host joins those parts into chunks.

use super::predict::Predicted;
use super::program::{LIST, MEASURE, PACK};
use super::records::{Forward, HuffmanStream, LAYERS, PIECE, RUN_STARTS, Report, WIDE_CELLS};
use super::workspace::{stream_tables_size, word_table};
use crate::codec::contract::Resident;
use crate::error::Result;
use crate::kernels::declare::Ptr;
use crate::kernels::general::PREFIX_SUMS;
use crate::kernels::records::{ExactRun, Sizes, WARPS};
use crate::pipeline::arena::{Span, room};
use crate::pipeline::batch::Batch;
use amric_backend::Chunk;
use amric_core::{Range, Real, with_real};
use amric_kernels::entropy::huffman::{Code, Stream};
use amric_kernels::parts::{self, Axes, Bias, Body, Encoded, ExactRuns, Lattice, SparseParts};
use amric_kernels::{Codec, Layout};
use bytemuck::Zeroable;
use std::ops::ControlFlow;

/// The room for a chunk's pieces and lists: a wide residual and the longest words for every cell.
/// Only a chunk that is mostly exact values overflows it, and goes to the CPU.
fn output_room(cells: usize) -> usize {
    6 * cells + 1024
}

/// The mirrored memory that [`pack`] takes for a chunk.
pub(super) fn size(cells: usize) -> usize {
    output_room(cells) + stream_tables_size(cells)
}

/// One layer's symbols, which are at least one, and their code.
struct Layer {
    count: usize,
    code: Code,
    pieces: usize,
    /// At least the size of all pieces.
    bytes: usize,
}

impl Layer {
    fn new(histogram: &[u32]) -> Option<Self> {
        let count: usize = histogram.iter().map(|&count| count as usize).sum();
        let code = (count > 0).then(|| Code::from_counts(histogram))?;
        let pieces = if code.only_symbol().is_some() { 0 } else { count.div_ceil(PIECE) };
        let words = code.words().iter();
        let bits: usize =
            words.map(|w| histogram[usize::from(w.symbol)] as usize * usize::from(w.length)).sum();
        Some(Self { count, code, pieces, bytes: bits / 8 + pieces })
    }
}

/// What the host works out from a chunk's report.
struct Tables {
    layers: [Option<Layer>; LAYERS],
    wide: usize,
    runs: usize,
    lattice: Lattice,
    range: Range,
    /// The bias, if it is to be cancelled.
    bias: Option<Bias>,
}

impl Tables {
    /// Gives nothing if the output would not fit its room.
    fn new(task: &Forward, report: &Report) -> Option<Self> {
        let layers = report.histograms.each_ref().map(|histogram| Layer::new(histogram));
        let [wide, runs] = [WIDE_CELLS, RUN_STARTS].map(|tally| report.totals[tally] as usize);
        let pieces: usize = layers.iter().flatten().map(|layer| room::<u8>(layer.bytes)).sum();
        let size = pieces + room::<u32>(wide) + room::<ExactRun>(runs);
        if size > output_room(task.cells.count as usize) {
            return None;
        }
        let axes = Axes(report.axes as u8);
        let lattice = Lattice { bound: task.bound, origin: report.origin as i64, axes };
        let range = report.survey.range();
        let [all, own, zeros] = [report.all, report.own, report.zeros].map(|sum| sum as i64);
        let is_summed = task.kept.count > 0 && Bias::matters(task.bound, range);
        let bias = is_summed.then_some(Bias { all, own, zeros });
        Some(Self { layers, wide, runs, lattice, range, bias })
    }
}

/// Where the device writes a chunk's parts.
struct Output {
    tables: Tables,
    wide: Span<u32>,
    runs: Span<ExactRun>,
    offsets: [Span<u32>; LAYERS],
    bytes: [Span<u8>; LAYERS],
}

impl Output {
    fn take(batch: &mut Batch<'_>, tables: Tables) -> Self {
        let layers = tables.layers.each_ref().map(Option::as_ref);
        let offsets = layers.map(|layer| batch.mirrored(layer.map_or(0, |layer| layer.pieces + 1)));
        let bytes = layers.map(|layer| batch.mirrored(layer.map_or(0, |layer| layer.bytes)));
        let (wide, runs) = (batch.mirrored(tables.wide), batch.mirrored(tables.runs));
        Self { tables, wide, runs, offsets, bytes }
    }

    fn add_streams(&self, batch: &mut Batch<'_>, task: &Forward, streams: &mut Vec<HuffmanStream>) {
        for (i, layer) in self.tables.layers.iter().enumerate() {
            let Some(layer) = layer.as_ref().filter(|layer| layer.pieces > 0) else { continue };
            streams.push(HuffmanStream {
                symbols: task.symbols[i],
                words: batch.table(&word_table(&layer.code)),
                offsets: batch.device(self.offsets[i]),
                bytes: batch.device(self.bytes[i]),
                fault: Ptr::zeroed(),
                count: layer.count as u32,
                padding: 0,
            });
        }
    }

    fn assemble<T: Real>(self, batch: &Batch<'_>, layout: &Layout) -> Option<Chunk> {
        let Tables { mut layers, lattice, range, bias, .. } = self.tables;
        let mut exact = ExactRuns::default();
        for run in batch.host(self.runs) {
            let value = parts::from_bits::<T>(run.bits);
            (run.first..run.end).for_each(|cell| exact.push(cell as usize, value));
        }
        let body = Body {
            lattice,
            range: bias.map_or(range, |bias| bias.cancel::<T>(&lattice, range)),
            exact,
            wide: batch.host(self.wide).to_vec(),
        };
        let sizes = self.offsets.map(|offsets| -> Vec<_> {
            let pairs = batch.host(offsets).windows(2);
            pairs.map(|pair| ((pair[1] - pair[0]) as u16).to_le_bytes()).collect()
        });
        let counts = layers.each_ref().map(|layer| layer.as_ref().map_or(0, |layer| layer.count));
        let streams = std::array::from_fn(|i| {
            let Layer { code, pieces, .. } = layers[i].take()?;
            let end = if pieces > 0 { batch.host(self.offsets[i])[pieces] as usize } else { 0 };
            Some(Stream { code, sizes: &sizes[i], pieces: &batch.host(self.bytes[i])[..end] })
        });
        let write = |out: &mut Vec<u8>| {
            body.write::<T>(out);
            SparseParts { counts, streams }.write(out);
        };
        // Growing would copy the pieces again. The tables and the layout are seldom larger.
        let pieces: usize = self.bytes.iter().map(|bytes| batch.host(*bytes).len()).sum();
        let mut bytes = Vec::with_capacity(pieces + pieces / 16 + 4096);
        let summary =
            parts::seal::<T>(layout, Codec::Fast, Encoded::new(range), write, &mut bytes)?;
        Some(Chunk { bytes, summary })
    }
}

/// Gives each chunk, or nothing where the CPU must try the exact codecs.
pub(super) fn pack(
    batch: &mut Batch<'_>,
    chunks: &[Resident<'_>],
    predicted: &Predicted,
) -> Result<Vec<Option<Chunk>>> {
    let reports = batch.host(predicted.reports);
    let decided = batch.cpu().map(0..chunks.len(), |i| {
        chunks[i].settle(&reports[i].survey)?;
        Tables::new(&predicted.tasks[i], &reports[i])
            .map_or(ControlFlow::Break(None), ControlFlow::Continue)
    });
    let (outputs, written) = batch.together(|batch| -> Vec<_> {
        let mut take = |tables| Output::take(batch, tables);
        decided.into_iter().map(|decided| decided.map_continue(&mut take)).collect()
    });
    let (mut streams, mut lists) = (Vec::new(), Vec::new());
    for (output, task) in outputs.iter().zip(&predicted.tasks) {
        let ControlFlow::Continue(output) = output else { continue };
        output.add_streams(batch, task, &mut streams);
        if output.tables.wide + output.tables.runs > 0 {
            let (wide, runs) = (batch.device(output.wide), batch.device(output.runs));
            lists.push(Forward { wide, runs, ..*task });
        }
    }
    let sizes = |stream: &HuffmanStream| {
        let count = stream.pieces();
        Sizes { items: stream.offsets, total: stream.offsets.skip(count), count: count as u64 }
    };
    let mut sizes = batch.tasks(streams.iter().map(sizes).collect());
    let (mut streams, mut lists) = (batch.tasks(streams), batch.tasks(lists));
    batch.launch(MEASURE, &mut streams, |stream| stream.pieces().div_ceil(WARPS));
    batch.launch(PREFIX_SUMS, &mut sizes, |_| 1);
    batch.launch(PACK, &mut streams, |stream| stream.pieces().div_ceil(WARPS));
    batch.launch(LIST, &mut lists, |task| task.cells.blocks());
    batch.download(written)?;
    batch.wait()?;
    let batch = &*batch;
    Ok(batch.cpu().map(outputs.into_iter().zip(chunks), |(output, Resident { job, .. })| {
        match output {
            ControlFlow::Break(chunk) => chunk,
            ControlFlow::Continue(output) => {
                with_real!(job.values.precision(), T => output.assemble::<T>(batch, job.layout))
            }
        }
    }))
}
