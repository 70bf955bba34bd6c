//! Decoding a batch. The host has taken each chunk apart, so the kernels run without a pause.

use super::program::{EXPAND, LOCATE, RESTORE, UNPACK};
use super::records::{BAND, HuffmanStream, Inverse, LAYERS, LONGEST_WORD, PIECE, STRIP, TILE_SUMS};
use super::workspace::{Workspace, stream_tables_size, word_table};
use crate::codec::contract::Decoding;
use crate::codec::decode::{run_records, upload_parts};
use crate::error::Result;
use crate::kernels::declare::Ptr;
use crate::kernels::general::PREFIX_SUMS;
use crate::kernels::records::{ExactRun, Sizes, THREADS, TILE, WARPS};
use crate::pipeline::arena::room;
use crate::pipeline::batch::Batch;
use crate::pipeline::schedule::Room;
use amric_core::wire::Reader;
use amric_core::with_real;
use amric_kernels::entropy::huffman;
use amric_kernels::parts::{Body, SparseParts};
use amric_kernels::{Header, Layout};

/// How far past its stream a damaged piece can make `unpack` read: a piece of the longest words,
/// and the loads that run ahead.
const OVERREAD: usize = PIECE * LONGEST_WORD / 8 + 16;
/// A chunk is uploaded as each layer's pieces, the wide residuals and the exact runs.
const PARTS: usize = LAYERS + 2;

/// A `fast` chunk, taken apart but not decoded.
pub(crate) struct Parsed<'a> {
    body: Body,
    codes: SparseParts<'a>,
    runs: Vec<ExactRun>,
}

impl<'a> Parsed<'a> {
    pub(super) fn read(header: &Header, input: &mut Reader<'a>) -> Option<Self> {
        let cells = header.layout.values();
        let body = with_real!(header.precision, T => Body::read::<T>(input, cells)).ok()?;
        let codes = SparseParts::read(input, cells).ok()?;
        // No encoder writes a zero among the bytes that are not zero, and the kernels would
        // overlook the padding bits above one.
        let mut lower = codes.streams[..LAYERS - 1].iter().flatten();
        let is_regular = lower.all(|stream| stream.code.words()[0].symbol != 0);
        is_regular.then(|| Self { runs: run_records(&body.exact), body, codes })
    }

    fn parts(&self) -> impl Iterator<Item = &[u8]> {
        let streams = self.codes.streams.iter();
        let pieces = streams.map(|stream| stream.as_ref().map_or(&[][..], |stream| stream.pieces));
        pieces.chain([bytemuck::cast_slice(&self.body.wide), bytemuck::cast_slice(&self.runs)])
    }
}

pub(super) fn cost(layout: &Layout, parsed: &Parsed<'_>) -> Room {
    let cells = layout.values();
    let input: usize = parsed.parts().map(|part| room::<u8>(part.len())).sum();
    // Most chunks take under a byte per cell, so one read's buffers serve the next.
    let input = input.max(room::<u8>(cells)) + room::<u8>(OVERREAD);
    let residuals = room::<u32>(cells.next_multiple_of(TILE) + 1);
    Room {
        mirrored: input + stream_tables_size(cells) + room::<u32>(layout.boxes().len()),
        scratch: Workspace::size(cells) + residuals + room::<u32>(cells / BAND),
    }
}

/// Where each piece starts, and where the last ends. A code of one symbol has empty pieces.
fn offsets(stream: &huffman::Stream<'_>, count: usize) -> Vec<u32> {
    let mut offsets = vec![0; count.div_ceil(PIECE) + 1];
    for (i, size) in stream.sizes.iter().enumerate() {
        offsets[i + 1] = offsets[i] + u32::from(u16::from_le_bytes(*size));
    }
    offsets
}

#[derive(Default)]
struct Work {
    chunks: Vec<Inverse>,
    streams: Vec<HuffmanStream>,
    tile_sums: Vec<Sizes>,
}

impl Work {
    fn add(
        &mut self,
        batch: &mut Batch<'_>,
        chunk: &Decoding<'_, Parsed<'_>>,
        parts: &[Ptr<u8>; PARTS],
    ) {
        let &Decoding { header, body: Parsed { body, codes, runs }, cells, values, fault } = chunk;
        let Workspace { tallies, symbols } = Workspace::take(batch, cells.count as usize);
        for (layer, stream) in codes.streams.iter().enumerate() {
            let Some(stream) = stream else { continue };
            self.streams.push(HuffmanStream {
                symbols: symbols[layer],
                words: batch.table(&word_table(&stream.code)),
                offsets: batch.table(&offsets(stream, codes.counts[layer])),
                bytes: parts[layer],
                fault,
                count: codes.counts[layer] as u32,
                padding: 0,
            });
        }
        let tiles = cells.tiles();
        let residuals = batch.scratch(tiles * TILE + 1);
        self.tile_sums.push(Sizes {
            items: tallies.skip(TILE_SUMS * tiles),
            total: residuals.skip(tiles * TILE),
            count: tiles as u64,
        });
        let (mut first_strips, mut strips) = (Vec::new(), 0);
        for region in header.layout.boxes() {
            first_strips.push(strips);
            strips += region.shape()[0].div_ceil(STRIP) as u32;
        }
        self.chunks.push(Inverse {
            cells,
            values,
            step: body.lattice.step(),
            origin: body.lattice.origin as f64,
            low: body.range.min,
            high: body.range.max,
            axes: body.lattice.axes.0.into(),
            strips,
            first_strips: batch.table(&first_strips),
            symbols,
            counts: codes.counts.map(|count| count as u32),
            wide: parts[LAYERS].cast(),
            runs: parts[LAYERS + 1].cast(),
            wide_count: body.wide.len() as u32,
            run_count: runs.len() as u32,
            tallies,
            residuals,
            carries: batch.scratch(cells.count as usize / BAND),
            disagree: batch.table(&[0]),
            fault,
        });
    }
}

pub(super) fn decode(batch: &mut Batch<'_>, chunks: &[Decoding<'_, Parsed<'_>>]) -> Result<()> {
    let parts: Vec<&[u8]> = chunks.iter().flat_map(|chunk| chunk.body.parts()).collect();
    let parts = upload_parts(batch, &parts, OVERREAD)?;
    let mut work = Work::default();
    for (chunk, parts) in chunks.iter().zip(parts.as_chunks().0) {
        work.add(batch, chunk, parts);
    }
    let mut streams = batch.tasks(work.streams);
    let mut tile_sums = batch.tasks(work.tile_sums);
    let mut chunks = batch.tasks(work.chunks);
    batch.launch(UNPACK, &mut streams, |stream| stream.pieces().div_ceil(THREADS));
    batch.launch(LOCATE, &mut chunks, |_| 1);
    batch.launch(EXPAND, &mut chunks, |task| task.cells.blocks());
    batch.launch(PREFIX_SUMS, &mut tile_sums, |_| 1);
    batch.launch(RESTORE, &mut chunks, |task| (task.strips as usize).div_ceil(WARPS));
    Ok(())
}
