//! The encoder's last stage: the device writes the pieces, and the host joins them into chunks.

use super::program::{COLLECT, WRITE_PIECE};
use super::records::{BAND, Collection, Ends, Group, Multilevel, Piece};
use super::workspace;
use crate::error::Result;
use crate::kernels::records::THREADS;
use crate::pipeline::arena::{Span, room};
use crate::pipeline::batch::Batch;
use crate::pipeline::schedule::Room;
use amric_backend::{Chunk, EncodeJob};
use amric_core::wire::Put;
use amric_core::{Real, with_real};
use amric_kernels::Codec;
use amric_kernels::entropy::binary::{BinaryCoder, BinaryWriter, Lengths};
use amric_kernels::entropy::rans::{MAX_TOKEN, Parts};
use amric_kernels::mgard::{self, Head, NO_BLOCK};
use amric_kernels::parts::{self, Encoded};

/// A code takes at most two steps of the coder, and each at most one word.
const WORDS_PER_TILE: usize = 2 * BAND;
/// A piece with more escapes than this for each tile, and for one more, goes to the CPU.
const ESCAPES_PER_TILE: usize = BAND / 4;

/// A chunk whose codes are on the device.
pub(super) struct Quantized<'a> {
    pub(super) job: &'a EncodeJob<'a>,
    pub(super) head: Head,
    pub(super) encoded: Encoded,
    pub(super) task: Multilevel,
}

/// The room that [`pack`] takes for a job of so many tiles and pieces, beyond the pieces' tasks.
pub(super) fn cost(job: &EncodeJob<'_>, tiles: usize, pieces: usize) -> Room {
    let per_piece = 2 * (room::<Collection>(1) + room::<u32>(1) + room::<u8>(1));
    let streams =
        room::<u16>(tiles * WORDS_PER_TILE) + room::<i32>((tiles + pieces) * ESCAPES_PER_TILE);
    Room { mirrored: job.raw_bytes() + pieces * per_piece, scratch: streams + pieces * per_piece }
}

/// A piece on its way to the host.
struct Output {
    ends: Ends,
    words: Span<u16>,
    escapes: Span<i32>,
}

/// Gives each chunk, or nothing if it is so large that the CPU must try the exact codecs.
pub(super) fn pack(
    batch: &mut Batch<'_>,
    chunks: Vec<Quantized<'_>>,
) -> Result<Vec<Option<Chunk>>> {
    let groups: Vec<Vec<Vec<Group>>> = batch.cpu().map(&chunks, |Quantized { head, .. }| {
        mgard::pieces(&head.classes)
            .into_iter()
            .map(|blocks| workspace::groups(head, blocks))
            .collect()
    });
    let ends = batch.mirrored::<Ends>(groups.iter().map(Vec::len).sum());
    let mut pieces = Vec::new();
    for (chunk, groups) in chunks.iter().zip(&groups) {
        for groups in groups {
            let tiles =
                groups.iter().flat_map(|group| group.blocks).filter(|&b| b != NO_BLOCK).count();
            let (word_room, escape_room) = (tiles * WORDS_PER_TILE, (tiles + 1) * ESCAPES_PER_TILE);
            let ends = batch.device(ends).skip(pieces.len());
            pieces.push(Piece {
                words: batch.scratch(word_room),
                word_room: word_room as u32,
                escapes: batch.scratch(escape_room),
                escape_room: escape_room as u32,
                ..workspace::piece(batch, &chunk.head, &chunk.task, groups, ends)
            });
        }
    }
    let mut pieces = batch.tasks(pieces);
    batch.launch(WRITE_PIECE, &mut pieces, |_| 1);
    batch.download(ends)?;
    batch.wait()?;

    let written: Vec<(Piece, Ends)> =
        pieces.items().iter().copied().zip(batch.host(ends).to_vec()).collect();
    let (mut rest, mut copies) = (&written[..], Vec::new());
    let (outputs, all) = batch.together(|batch| -> Vec<_> {
        let take = |(chunk, groups): (&Quantized<'_>, &Vec<_>)| {
            let own = rest.split_off(..groups.len()).unwrap_or_default();
            take_outputs(batch, own, chunk.job.raw_bytes(), &mut copies)
        };
        chunks.iter().zip(&groups).map(take).collect()
    });
    let mut copies = batch.tasks(copies);
    batch.launch(COLLECT, &mut copies, |copy| (copy.count as usize).div_ceil(THREADS));
    batch.download(all)?;
    batch.wait()?;
    let batch = &*batch;
    Ok(batch.cpu().map(chunks.into_iter().zip(outputs), |(chunk, outputs)| {
        with_real!(chunk.job.values.precision(), T => assemble::<T>(batch, chunk, &outputs?))
    }))
}

/// Takes room for a chunk's pieces and lists their `copies` to it, unless they exceed `most` bytes or
/// have overflowed.
fn take_outputs(
    batch: &mut Batch<'_>,
    pieces: &[(Piece, Ends)],
    most: usize,
    copies: &mut Vec<Collection>,
) -> Option<Vec<Output>> {
    let bytes: usize =
        pieces.iter().map(|(_, ends)| 2 * ends.words as usize + 4 * ends.escapes as usize).sum();
    if bytes > most || pieces.iter().any(|(piece, ends)| ends.escapes > piece.escape_room) {
        return None;
    }
    let take = |&(piece, ends): &(Piece, Ends)| {
        let (words, escapes) =
            (batch.mirrored(ends.words as usize), batch.mirrored(ends.escapes as usize));
        copies.push(Collection {
            from: piece.words.skip((piece.word_room - ends.words) as usize),
            to: batch.device(words),
            count: ends.words.into(),
        });
        copies.push(Collection {
            from: piece.escapes.skip((piece.escape_room - ends.escapes) as usize).cast(),
            to: batch.device(escapes).cast(),
            count: 2 * u64::from(ends.escapes),
        });
        Output { ends, words, escapes }
    };
    Some(pieces.iter().map(take).collect())
}

fn assemble<T: Real>(
    batch: &Batch<'_>,
    mut chunk: Quantized<'_>,
    pieces: &[Output],
) -> Option<Chunk> {
    let write = |out: &mut Vec<u8>| {
        chunk.head.write::<T>(out);
        for Output { ends, words, escapes } in pieces {
            let (mut side, mut lengths) = (BinaryWriter::default(), Lengths::default());
            for &token in batch.host(*escapes) {
                side.signed(&mut lengths, token, MAX_TOKEN);
            }
            out.put_varint(ends.escapes.into());
            let words = bytemuck::cast_slice(batch.host(*words));
            Parts { side: &side.finish(), states: bytemuck::cast(ends.states), words }.write(out);
        }
    };
    let mut bytes = Vec::new();
    let summary =
        parts::seal::<T>(chunk.job.layout, Codec::Mgard, chunk.encoded, write, &mut bytes)?;
    Some(Chunk { bytes, summary })
}
