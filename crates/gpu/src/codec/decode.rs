//! Decoding a batch. The host has taken each chunk apart, so the kernels run without a pause.

use super::boxes::{BoxTable, base_cost, packed};
use super::{Workspace, stream_tables_size, word_table};
use crate::error::Result;
use crate::kernels::{Decoding, EXPAND, Faults, LAYERS, LOCATE, LONGEST_WORD, PATCH, PIECE};
use crate::kernels::{PREFIX_SUMS, Ptr, Row, Run, SUM_XY, SUM_Z, Stream, THREADS, TILE, TILE_SUMS};
use crate::kernels::{UNPACK, WARPS};
use crate::pipeline::{Batch, Cost, Span, room};
use amric_backend::Target;
use amric_kernels::parts::Parsed;
use amric_kernels::{Header, huffman};

/// How far past its stream a damaged piece can make `unpack` read: a piece of the longest words,
/// and the loads that run ahead.
const OVERREAD: usize = PIECE * LONGEST_WORD / 8 + 16;

/// A `fast` chunk, and room for its values.
pub(crate) struct Job<'a, 'b> {
    pub(crate) parsed: Parsed<'a>,
    pub(crate) target: &'b mut Target<'a>,
}

/// Whether the kernels can take the chunk. No encoder writes a zero among the bytes that are not
/// zero, and the kernels would overlook the padding bits above one.
pub(crate) fn is_regular(parsed: &Parsed<'_>) -> bool {
    let mut lower = parsed.codes.streams[..LAYERS - 1].iter().flatten();
    lower.all(|stream| stream.code.words()[0].symbol != 0)
}

/// The sizes of what is uploaded for a chunk, in bytes: each layer's pieces, and the two lists.
fn input_sizes(parsed: &Parsed<'_>) -> impl Iterator<Item = usize> {
    let pieces = parsed.codes.streams.iter().map(|s| s.as_ref().map_or(0, |s| s.pieces.len()));
    let lists =
        [size_of_val(&parsed.body.wide[..]), parsed.body.exact.runs().len() * size_of::<Run>()];
    pieces.chain(lists).map(room::<u8>)
}

pub(crate) fn cost(job: &Job<'_, '_>) -> Cost {
    let Header { layout, precision, .. } = &job.parsed.header;
    let (cells, on_host) = (layout.values(), !matches!(job.target, Target::Device(..)));
    // Most chunks take under a byte per cell, so one read's buffers serve the next.
    let input = input_sizes(&job.parsed).sum::<usize>().max(room::<u8>(cells));
    let mirrored = input + room::<u8>(OVERREAD) + stream_tables_size(cells) + room::<Faults>(1);
    let scratch = Workspace::size(cells) + room::<u32>(cells.next_multiple_of(TILE) + 1);
    base_cost(cells, layout.boxes().len(), *precision, on_host)
        + Cost { mirrored, scratch, ..Cost::default() }
}

/// Where each piece starts, and where the last ends. A code of one symbol has empty pieces.
fn offsets(stream: &huffman::Stream<'_>, count: usize) -> Vec<u32> {
    let mut offsets = vec![0; count.div_ceil(PIECE) + 1];
    for (i, size) in stream.sizes.iter().enumerate() {
        offsets[i + 1] = offsets[i] + u32::from(u16::from_le_bytes(*size));
    }
    offsets
}

/// Copies a chunk's pieces and lists to `input`, and describes its boxes.
fn stage(parsed: &Parsed<'_>, mut input: &mut [u8]) -> BoxTable {
    let run =
        |run: &amric_kernels::parts::Run| Run { first: run.start, end: run.end, bits: run.bits };
    let runs: Vec<Run> = parsed.body.exact.runs().iter().map(run).collect();
    let pieces = parsed.codes.streams.iter().map(|s| s.as_ref().map_or(&[][..], |s| s.pieces));
    for part in pieces.chain([bytemuck::cast_slice(&parsed.body.wide), bytemuck::cast_slice(&runs)])
    {
        input[..part.len()].copy_from_slice(part);
        input = &mut input[room::<u8>(part.len())..];
    }
    let Header { layout, precision, .. } = &parsed.header;
    BoxTable::new(packed(layout.boxes(), 0, *precision), *precision)
}

#[derive(Default)]
struct Tasks {
    chunks: Vec<Decoding>,
    streams: Vec<Stream>,
    rows: Vec<Row>,
}

/// Where one chunk's memory lies on the device.
struct Places {
    input: Ptr<u8>,
    values: Ptr<u8>,
    faults: Ptr<Faults>,
}

impl Tasks {
    fn add(&mut self, batch: &mut Batch<'_>, parsed: &Parsed<'_>, boxes: &BoxTable, at: Places) {
        let Parsed { header, body, codes } = parsed;
        let space = Workspace::take(batch, header.layout.values());
        let mut next = at.input;
        let start = |size| {
            let start = next;
            next = next.skip(size);
            start
        };
        let parts: Vec<Ptr<u8>> = input_sizes(parsed).map(start).collect();
        for (layer, stream) in codes.streams.iter().enumerate() {
            let Some(stream) = stream else { continue };
            self.streams.push(Stream {
                symbols: space.symbols[layer],
                words: batch.table(&word_table(&stream.code)),
                offsets: batch.table(&offsets(stream, codes.counts[layer])),
                bytes: parts[layer],
                fault: at.faults.cast(),
                count: codes.counts[layer] as u32,
                padding: 0,
            });
        }
        let residuals = batch.scratch(space.tiles * TILE + 1);
        self.rows.push(Row {
            items: space.tallies.skip(TILE_SUMS * space.tiles),
            total: residuals.skip(space.tiles * TILE),
            count: space.tiles as u64,
        });
        self.chunks.push(Decoding {
            cells: boxes.upload(batch),
            values: at.values,
            step: body.lattice.step(),
            origin: body.lattice.origin as f64,
            low: body.range.min,
            high: body.range.max,
            axes: body.lattice.axes.0.into(),
            symbols: space.symbols,
            counts: codes.counts.map(|count| count as u32),
            wide: parts[LAYERS].cast(),
            runs: parts[LAYERS + 1].cast(),
            wide_count: body.wide.len() as u32,
            run_count: body.exact.runs().len() as u32,
            y_lines: boxes.y_lines,
            z_lines: boxes.z_lines,
            tallies: space.tallies,
            residuals,
            integers: space.integers,
            faults: at.faults,
        });
    }

    fn launch(self, batch: &mut Batch<'_>) -> Result<()> {
        let (mut streams, mut rows) = (batch.tasks(self.streams), batch.tasks(self.rows));
        let mut chunks = batch.tasks(self.chunks);
        batch.launch(UNPACK, &mut streams, |s| (s.count as usize).div_ceil(PIECE * THREADS))?;
        batch.launch(LOCATE, &mut chunks, |_| 1)?;
        batch.launch(EXPAND, &mut chunks, |task| task.cells.blocks())?;
        batch.launch(PREFIX_SUMS, &mut rows, |_| 1)?;
        batch.launch(SUM_XY, &mut chunks, |task| (task.y_lines as usize).div_ceil(THREADS))?;
        batch.launch(SUM_Z, &mut chunks, |task| (task.z_lines as usize).div_ceil(THREADS))?;
        batch.launch(PATCH, &mut chunks, |task| (task.run_count as usize).div_ceil(WARPS))
    }
}

/// Takes one mirrored array of these sizes, and returns where each part starts in it.
fn take(batch: &mut Batch<'_>, sizes: &[usize], spare: usize) -> (Span<u8>, Vec<usize>) {
    let mut total = 0;
    let start = |size: &usize| {
        total += room::<u8>(*size);
        total - room::<u8>(*size)
    };
    let starts = sizes.iter().map(start).collect();
    (batch.mirrored(total + spare), starts)
}

/// Gives nothing for a malformed chunk, which the CPU's decoder can then describe.
pub(crate) fn decode(
    batch: &mut Batch<'_>,
    mut jobs: Vec<Job<'_, '_>>,
) -> Result<Vec<Option<Header>>> {
    let sizes: Vec<usize> = jobs.iter().map(|job| input_sizes(&job.parsed).sum()).collect();
    let (input, input_starts) = take(batch, &sizes, OVERREAD);
    let cpu = batch.cpu();
    let mut rest = batch.host_mut(input);
    let parts = sizes.iter().map(|&size| rest.split_off_mut(..size).unwrap_or_default());
    let boxes = cpu.map(jobs.iter().zip(parts), |(job, part)| stage(&job.parsed, part));
    batch.upload(input)?;

    let sizes: Vec<usize> = jobs.iter().map(|job| cost(job).on_host).collect();
    let (output, output_starts) = take(batch, &sizes, 0);
    let faults = batch.mirrored::<Faults>(jobs.len());
    batch.zero(faults)?;
    let (mut tasks, mut targets) = (Tasks::default(), Vec::new());
    for (i, Job { parsed, target }) in jobs.iter_mut().enumerate() {
        let mut values = batch.device(output).skip(output_starts[i]);
        let mut deliver =
            |bytes| targets.push((output_starts[i], &mut <[u8]>::as_mut(bytes)[..sizes[i]]));
        match target {
            Target::F32(room) => deliver(bytemuck::cast_slice_mut(room)),
            Target::F64(room) => deliver(bytemuck::cast_slice_mut(room)),
            Target::Device(_, room) => values = Ptr::new(room.address()),
        }
        let (input, faults) =
            (batch.device(input).skip(input_starts[i]), batch.device(faults).skip(i));
        tasks.add(batch, parsed, &boxes[i], Places { input, values, faults });
    }
    tasks.launch(batch)?;
    batch.download(faults)?;
    batch.receive(output, targets)?;
    batch.wait()?;
    let results = jobs.into_iter().zip(batch.host(faults));
    Ok(results.map(|(job, f)| (f.symbols | f.counts == 0).then_some(job.parsed.header)).collect())
}
