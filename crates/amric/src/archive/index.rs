//! What an archive holds: the hierarchy, each field's bound, and the boxes of each chunk.

use crate::Bound;
use crate::pipeline::Plan;
use amric_core::limits::{MAX_FIELDS, MAX_GHOST, MAX_LEVELS};
use amric_core::wire::{Malformed, Put, Reader};
use amric_core::{Hierarchy, Level, Piece, Precision, Range};

/// The version of the archive format that this release writes, and the latest that it reads.
pub const VERSION: u64 = 1;

/// The most values in a chunk of an archive: room above today's plan, and a limit on memory.
const MAX_CHUNK_VALUES: usize = 1 << 24;

#[derive(Clone, Debug, PartialEq)]
pub struct Index {
    pub hierarchy: Hierarchy,
    /// The name of the preset that was asked for. Each chunk names its own codec.
    pub preset: String,
    /// Whether covered cells were asked to be dropped. Each chunk says whether they were.
    pub dropped: bool,
    pub fields: Vec<FieldRecord>,
    pub plan: Plan,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FieldRecord {
    /// The bound that was asked for.
    pub bound: Bound,
    /// The bound that the chunks keep to. It is not relative to the range.
    pub resolved: Bound,
    /// The range of the original's finite values.
    pub range: Range,
    pub stored_bytes: u64,
    /// Whether every value comes back bit for bit.
    pub exact: bool,
}

type Parsed<T> = Result<T, Malformed>;

impl Index {
    /// The stored form, which starts with the version.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Vec::new();
        out.put_varint(VERSION);
        write_hierarchy(&self.hierarchy, &mut out);
        out.put_block(self.preset.as_bytes());
        out.push(self.dropped.into());
        for field in &self.fields {
            for (kind, size) in [field.bound.parts(), field.resolved.parts()] {
                out.push(kind);
                out.put_real(size);
            }
            out.put_real(field.range.min);
            out.put_real(field.range.max);
            out.put_varint(field.stored_bytes);
            out.push(field.exact.into());
        }
        for (chunks, level) in self.plan.0.iter().zip(&self.hierarchy.levels) {
            write_chunks(chunks, level, &mut out);
        }
        out
    }

    /// Reads what follows the version.
    pub fn read(mut input: Reader<'_>) -> Parsed<Self> {
        let hierarchy = read_hierarchy(&mut input)?;
        hierarchy.validate().map_err(|_| Malformed("its hierarchy is beyond the limits"))?;
        let (preset, dropped) = (text(&mut input)?, input.at_most(1)? == 1);
        let fields = hierarchy.fields.iter().map(|_| read_field(&mut input));
        let fields = fields.collect::<Parsed<_>>()?;
        let plan = hierarchy.levels.iter().map(|level| read_chunks(&mut input, level));
        let plan = Plan(plan.collect::<Parsed<_>>()?);
        input.finish()?;
        Ok(Self { hierarchy, preset, dropped, fields, plan })
    }
}

fn text(input: &mut Reader<'_>) -> Parsed<String> {
    Ok(String::from_utf8_lossy(input.block()?).into())
}

fn triple<T>(mut read: impl FnMut() -> Parsed<T>) -> Parsed<[T; 3]> {
    Ok([read()?, read()?, read()?])
}

fn write_hierarchy(hierarchy: &Hierarchy, out: &mut Vec<u8>) {
    out.put_varint(hierarchy.dims as u64);
    out.put_varint(hierarchy.fields.len() as u64);
    hierarchy.fields.iter().for_each(|name| out.put_block(name.as_bytes()));
    out.put_real(hierarchy.time);
    hierarchy.prob_lo.iter().chain(&hierarchy.prob_hi).for_each(|&x| out.put_real(x));
    out.put_signed(hierarchy.coordinate_system.into());
    out.put_varint(hierarchy.levels.len() as u64);
    for level in &hierarchy.levels {
        out.put_boxes(&[level.domain]);
        level.ghost.iter().for_each(|&width| out.put_varint(width as u64));
        out.extend(level.nodal.map(u8::from));
        out.push(level.precision.bytes() as u8);
        level.cell_size.iter().for_each(|&size| out.put_real(size));
        out.put_signed(level.step);
        out.put_boxes(&level.boxes);
    }
}

fn read_hierarchy(input: &mut Reader<'_>) -> Parsed<Hierarchy> {
    Ok(Hierarchy {
        dims: input.at_most(3)?,
        fields: (0..input.at_most(MAX_FIELDS)?).map(|_| text(input)).collect::<Parsed<_>>()?,
        time: input.real()?,
        prob_lo: triple(|| input.real())?,
        prob_hi: triple(|| input.real())?,
        coordinate_system: input.signed()? as i32,
        levels: (0..input.at_most(MAX_LEVELS)?)
            .map(|_| read_level(input))
            .collect::<Parsed<_>>()?,
    })
}

fn read_level(input: &mut Reader<'_>) -> Parsed<Level> {
    let [domain] = input.boxes()?[..] else { return Err(Malformed("a level has no domain")) };
    Ok(Level {
        domain,
        ghost: triple(|| Ok(input.at_most(MAX_GHOST as usize)? as i64))?,
        nodal: triple(|| Ok(input.at_most(1)? == 1))?,
        precision: match input.byte()? {
            4 => Precision::F32,
            8 => Precision::F64,
            _ => return Err(Malformed("a level has no known precision")),
        },
        cell_size: triple(|| input.real())?,
        step: input.signed()?,
        boxes: input.boxes()?,
    })
}

fn read_field(input: &mut Reader<'_>) -> Parsed<FieldRecord> {
    let mut bound = || {
        Bound::from_parts(input.byte()?, input.real()?).ok_or(Malformed("a bound makes no sense"))
    };
    Ok(FieldRecord {
        bound: bound()?,
        resolved: bound()?,
        range: Range { min: input.real()?, max: input.real()? },
        stored_bytes: input.varint()?,
        exact: input.at_most(1)? == 1,
    })
}

fn write_chunks(chunks: &[Vec<Piece>], level: &Level, out: &mut Vec<u8>) {
    let is_part = |piece: &&Piece| piece.region != level.stored_box(piece.box_index);
    let parts: Vec<_> = chunks.iter().flatten().filter(is_part).map(|p| p.region).collect();
    out.put_boxes(&parts);
    out.put_varint(chunks.len() as u64);
    chunks.iter().for_each(|pieces| out.put_varint(pieces.len() as u64));
    let mut last = 0;
    for piece in chunks.iter().flatten() {
        out.put_signed((piece.box_index as i64 - last) * 2 + i64::from(is_part(&piece)));
        last = piece.box_index as i64;
    }
}

fn read_chunks(input: &mut Reader<'_>, level: &Level) -> Parsed<Vec<Vec<Piece>>> {
    const MISFIT: Malformed = Malformed("its chunks do not hold each box once");
    let mut parts = input.boxes()?.into_iter();
    let lengths = (0..input.count()?).map(|_| input.count()).collect::<Parsed<Vec<_>>>()?;
    let mut missing: Vec<_> = (0..level.boxes.len()).map(|b| level.stored_box(b).cells()).collect();
    let mut box_index = 0usize;
    let mut piece = || {
        let code = input.signed()?;
        let next = box_index.checked_add_signed((code >> 1) as isize);
        box_index = next.filter(|&b| b < level.boxes.len()).ok_or(MISFIT)?;
        let whole = level.stored_box(box_index);
        let region = if code & 1 == 1 { parts.next() } else { Some(whole) };
        let region = region.filter(|region| whole.contains(region)).ok_or(MISFIT)?;
        missing[box_index] = missing[box_index].checked_sub(region.cells()).ok_or(MISFIT)?;
        Ok(Piece { box_index, region })
    };
    let chunk = |length: usize| {
        let pieces = (0..length).map(|_| piece()).collect::<Parsed<Vec<_>>>()?;
        let values: usize = pieces.iter().map(|piece| piece.region.cells()).sum();
        let fits = (1..=MAX_CHUNK_VALUES).contains(&values);
        fits.then_some(pieces).ok_or(Malformed("a chunk is empty or beyond the limit"))
    };
    let chunks = lengths.into_iter().map(chunk).collect::<Parsed<_>>()?;
    if missing.iter().all(|&cells| cells == 0) { Ok(chunks) } else { Err(MISFIT) }
}
