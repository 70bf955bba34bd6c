//! The encoder's last stage: the host builds code tables, the device packs bits and lists what is
//! stored apart, and the host joins those parts into chunks.

use super::encode::from_bits;
use super::predict::{Plan, Predicted};
use super::{stream_tables_size, word_table};
use crate::error::Result;
use crate::kernels::{self, Encoding, LAYERS, LIST_RUNS, LIST_WIDE, MEASURE, PACK, PIECE};
use crate::kernels::{PREFIX_SUMS, Ptr, RUN_STARTS, Report, Row, Run, WARPS, WIDE_CELLS};
use crate::pipeline::{Batch, Span, room};
use amric_backend::{Chunk, EncodeJob};
use amric_core::{Real, with_real};
use amric_kernels::huffman::{Code, Stream};
use amric_kernels::parts::{self, Bias, Body, ExactRuns, SparseParts};
use bytemuck::Zeroable;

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
    bias: Bias,
}

impl Tables {
    /// Gives nothing if the output would not fit its room.
    fn new(report: &Report, cells: usize) -> Option<Self> {
        let layers = report.histograms.each_ref().map(|histogram| Layer::new(histogram));
        let [wide, runs] = [WIDE_CELLS, RUN_STARTS].map(|tally| report.totals[tally] as usize);
        let pieces: usize = layers.iter().flatten().map(|layer| room::<u8>(layer.bytes)).sum();
        let [all, own, zeros] = [report.all, report.own, report.zeros].map(|sum| sum as i64);
        let fits = pieces + room::<u32>(wide) + room::<Run>(runs) <= output_room(cells);
        fits.then_some(Self { layers, wide, runs, bias: Bias { all, own, zeros } })
    }
}

/// Where the device writes a chunk's parts.
struct Output {
    tables: Tables,
    wide: Span<u32>,
    runs: Span<Run>,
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

    fn streams(&self, batch: &mut Batch<'_>, task: &Encoding, streams: &mut Vec<kernels::Stream>) {
        for (i, layer) in self.tables.layers.iter().enumerate() {
            let Some(layer) = layer.as_ref().filter(|layer| layer.pieces > 0) else { continue };
            streams.push(kernels::Stream {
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

    fn assemble<T: Real>(
        self,
        batch: &Batch<'_>,
        job: &EncodeJob<'_>,
        plan: &Plan,
    ) -> Option<Chunk> {
        let Tables { mut layers, bias, .. } = self.tables;
        let mut exact = ExactRuns::default();
        for run in batch.host(self.runs) {
            (run.first..run.end)
                .for_each(|cell| exact.push(cell as usize, from_bits::<T>(run.bits)));
        }
        let (lattice, wide) = (plan.lattice, batch.host(self.wide).to_vec());
        let range =
            if plan.cancels_bias { bias.cancel::<T>(&lattice, plan.range) } else { plan.range };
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
        let (body, codes) = (Body { lattice, range, exact, wide }, SparseParts { counts, streams });
        // Growing would copy the pieces again. The tables and the layout are seldom larger.
        let pieces: usize = self.bytes.iter().map(|bytes| batch.host(*bytes).len()).sum();
        let mut bytes = Vec::with_capacity(pieces + pieces / 16 + 4096);
        let summary = parts::assemble::<T>(job.layout, plan.range, &body, &codes, &mut bytes)?;
        Some(Chunk { bytes, summary })
    }
}

/// Gives each plan's chunk, or nothing if it is so large that the CPU must try the exact codecs.
pub(super) fn pack(
    batch: &mut Batch<'_>,
    jobs: &[&EncodeJob<'_>],
    plans: &[Plan],
    predicted: &Predicted,
) -> Result<Vec<Option<Chunk>>> {
    let reports = batch.host(predicted.reports).iter().zip(plans);
    let tables =
        batch.cpu().map(reports, |(report, plan)| Tables::new(report, plan.cells.count as usize));
    let (outputs, written) = batch.together(|batch| -> Vec<_> {
        tables.into_iter().map(|tables| Some(Output::take(batch, tables?))).collect()
    });
    let (mut streams, mut lists) = (Vec::new(), Vec::new());
    for (output, task) in outputs.iter().zip(&predicted.tasks) {
        let Some(output) = output else { continue };
        output.streams(batch, task, &mut streams);
        if output.tables.wide + output.tables.runs > 0 {
            let (wide, runs) = (batch.device(output.wide), batch.device(output.runs));
            lists.push(Encoding { wide, runs, ..*task });
        }
    }
    let pieces = |stream: &kernels::Stream| (stream.count as usize).div_ceil(PIECE);
    let row = |stream: &kernels::Stream| {
        let count = pieces(stream);
        Row { items: stream.offsets, total: stream.offsets.skip(count), count: count as u64 }
    };
    let mut rows = batch.tasks(streams.iter().map(row).collect());
    let (mut streams, mut lists) = (batch.tasks(streams), batch.tasks(lists));
    batch.launch(MEASURE, &mut streams, |stream| pieces(stream).div_ceil(WARPS))?;
    batch.launch(PREFIX_SUMS, &mut rows, |_| 1)?;
    batch.launch(PACK, &mut streams, |stream| pieces(stream).div_ceil(WARPS))?;
    batch.launch(LIST_WIDE, &mut lists, |task| task.cells.blocks())?;
    batch.launch(LIST_RUNS, &mut lists, |task| task.cells.blocks())?;
    batch.download(written)?;
    batch.wait()?;
    let batch = &*batch;
    Ok(batch.cpu().map(outputs.into_iter().zip(plans), |(output, plan)| {
        let job = jobs[plan.job];
        with_real!(job.values.precision(), T => output?.assemble::<T>(batch, job, plan))
    }))
}
