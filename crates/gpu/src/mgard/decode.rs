//! Decoding a batch. The host has read each chunk's head and escapes, so the kernels need no pause.

use super::passes::{self, Passes};
use super::program::{DEQUANTIZE, READ_PIECE, STORE_EXACT, STORE_VALUES};
use super::records::{BAND, Ends, GROUP, Group, Multilevel, Piece};
use super::workspace;
use crate::codec::contract::Decoding;
use crate::codec::decode::{run_records, upload_parts};
use crate::error::Result;
use crate::kernels::records::{ExactRun, WARPS};
use crate::pipeline::arena::room;
use crate::pipeline::batch::Batch;
use crate::pipeline::schedule::Room;
use amric_core::wire::Reader;
use amric_core::with_real;
use amric_kernels::Header;
use amric_kernels::entropy::binary::{BinaryCoder, BinaryReader, Lengths};
use amric_kernels::entropy::rans::{MAX_TOKEN, Parts};
use amric_kernels::mgard::{self, Head};

/// A body, taken apart.
pub(crate) struct Parsed<'a> {
    head: Head,
    pieces: Vec<ParsedPiece<'a>>,
}

struct ParsedPiece<'a> {
    groups: Vec<Group>,
    parts: Parts<'a>,
    escapes: Vec<i32>,
}

impl<'a> Parsed<'a> {
    pub(super) fn read(header: &Header, input: &mut Reader<'a>) -> Option<Self> {
        let boxes = header.layout.boxes();
        let head = with_real!(header.precision, T => Head::read::<T>(input, boxes)).ok()?;
        let piece = |blocks| {
            let groups = workspace::groups(&head, blocks);
            let count = input.at_most(groups.len() * GROUP * BAND).ok()?;
            let parts = Parts::read(input).ok()?;
            let (mut side, mut lengths) = (BinaryReader::new(parts.side), Lengths::default());
            let escapes = (0..count).map(|_| side.signed(&mut lengths, 0, MAX_TOKEN)).collect();
            side.is_at_end().then_some(ParsedPiece { groups, parts, escapes })
        };
        let pieces = mgard::pieces(&head.classes).into_iter().map(piece).collect::<Option<_>>()?;
        Some(Self { head, pieces })
    }
}

pub(super) fn cost(Parsed { head, pieces }: &Parsed<'_>) -> Room {
    let input = |piece: &ParsedPiece<'_>| {
        room::<u8>(piece.parts.words.len()) + room::<i32>(piece.escapes.len())
    };
    let inputs =
        pieces.iter().map(input).sum::<usize>() + room::<ExactRun>(head.exact.runs().len());
    let grid = workspace::cost(&head.grid, head.classes.len(), pieces.len());
    let passes = passes::cost(&head.grid, 1);
    Room {
        mirrored: grid.mirrored + passes.mirrored + inputs,
        scratch: grid.scratch + passes.scratch,
    }
}

pub(super) fn decode(batch: &mut Batch<'_>, chunks: &[Decoding<'_, Parsed<'_>>]) -> Result<()> {
    let all_pieces = chunks.iter().flat_map(|chunk| &chunk.body.pieces);
    let words: Vec<&[u8]> = all_pieces.map(|piece| piece.parts.words).collect();
    let mut words = upload_parts(batch, &words, 0)?.into_iter();
    let (mut tasks, mut pieces) = (Vec::new(), Vec::new());
    for (number, chunk) in chunks.iter().enumerate() {
        let head = &chunk.body.head;
        let task = Multilevel {
            steps: batch.table(head.tile_steps().as_flattened()),
            classes: batch.table(head.classes.as_flattened()),
            restored: chunk.values,
            runs: batch.table(&run_records(&head.exact)),
            run_count: head.exact.runs().len() as u32,
            ..workspace::describe(batch, head, chunk.cells, number)
        };
        for (ParsedPiece { groups, parts, escapes }, words) in
            chunk.body.pieces.iter().zip(&mut words)
        {
            let ends =
                batch.table(&[Ends { states: bytemuck::cast(parts.states), words: 0, escapes: 0 }]);
            pieces.push(Piece {
                words: words.cast(),
                word_room: (parts.words.len() / size_of::<u16>()) as u32,
                escapes: batch.table(escapes),
                escape_room: escapes.len() as u32,
                fault: chunk.fault,
                ..workspace::piece(batch, head, &task, groups, ends)
            });
        }
        tasks.push(task);
    }
    let grids: Vec<_> = chunks.iter().map(|chunk| &chunk.body.head.grid).zip(&tasks).collect();
    let mut passes = Passes::new(batch, &grids);
    let (mut tasks, mut pieces) = (batch.tasks(tasks), batch.tasks(pieces));
    batch.launch(READ_PIECE, &mut pieces, |_| 1);
    batch.launch(DEQUANTIZE, &mut tasks, Multilevel::warps_for_blocks);
    passes.recompose(batch, |_| true);
    batch.launch(STORE_VALUES, &mut tasks, |task| task.cells.blocks());
    batch.launch(STORE_EXACT, &mut tasks, |task| (task.run_count as usize).div_ceil(WARPS));
    Ok(())
}
