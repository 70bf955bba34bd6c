//! The particles of a chunk as columns, in the order in which they are coded.

use crate::extremes::Extremes;
use crate::lanes::Isa;
use crate::layout::{Kind, Layout, Span};
use amric_core::Range;
use std::array::from_fn;

/// Keeps columns from starting in the same set of the cache when their length is a power of two.
const PADDING: usize = 8;
/// The most columns that are moved at once.
const WIDEST: usize = 8;

/// Calls a method of a `Part` that is compiled for its shape, and so is a loop of plain moves.
macro_rules! specialized {
    ($part:ident.$method:ident $arguments:tt) => {
        specialized!($part.$method $arguments for 1 2 3 4 5 6 7 8)
    };
    ($part:ident.$method:ident $arguments:tt for $($columns:literal)*) => {
        match ($part.bytes, $part.columns) {
            $((4, $columns) => $part.$method::<4, $columns> $arguments,
            (8, $columns) => $part.$method::<8, $columns> $arguments,)*
            _ => unreachable!("a part has up to eight values of 4 or 8 bytes"),
        }
    };
}

/// The bits of every value, column after column.
#[derive(Default)]
pub struct Table {
    bits: Vec<u64>,
    particles: usize,
}

impl Table {
    /// Makes room. The values are unspecified.
    pub fn resize(&mut self, columns: usize, particles: usize) {
        self.particles = particles;
        self.bits.resize(self.bits.len().max(columns * self.pitch()), 0);
    }

    fn pitch(&self) -> usize {
        self.particles + PADDING
    }

    pub fn column(&self, column: usize) -> &[u64] {
        &self.bits[column * self.pitch()..][..self.particles]
    }

    pub fn column_mut(&mut self, column: usize) -> &mut [u64] {
        let start = column * self.pitch();
        &mut self.bits[start..][..self.particles]
    }

    pub fn first_two_mut(&mut self) -> [&mut [u64]; 2] {
        let (first, later) = self.bits.split_at_mut(self.particles + PADDING);
        [&mut first[..self.particles], &mut later[..self.particles]]
    }

    /// The columns of the position.
    pub fn positions(&self, layout: &Layout) -> Vec<&[u64]> {
        (0..layout.dims).map(|axis| self.column(layout.ints + axis)).collect()
    }

    /// The range of a column's finite values.
    pub fn range(&self, isa: Isa, kind: Kind, column: usize) -> Range {
        let mut extremes = Extremes::new(isa, 1);
        extremes.take(self.column(column), |bits| kind.value(bits));
        extremes.range(0)
    }

    /// Takes particle `i` from row `places[i]` of its run.
    pub fn gather(&mut self, layout: &Layout, spans: &[Span], places: &[u32], rows: &[u8]) {
        self.resize(layout.columns(), places.len());
        let pitch = self.pitch();
        for part in parts(layout, spans, pitch) {
            let (places, bits) = (&places[part.span.clone()], &mut self.bits[part.first..]);
            specialized!(part.gather(places, &rows[part.start..], bits));
        }
    }

    /// Puts particle `i` into row `places[i]` of its run.
    pub fn scatter(&self, layout: &Layout, spans: &[Span], places: &[u32], rows: &mut [u8]) {
        for part in parts(layout, spans, self.pitch()) {
            let (places, bits) = (&places[part.span.clone()], &self.bits[part.first..]);
            specialized!(part.scatter(places, bits, &mut rows[part.start..]));
        }
    }
}

/// Leaves each particle in its own row.
pub fn in_place(spans: &[Span], places: &mut Vec<u32>) {
    places.clear();
    for span in spans {
        places.extend(0..span.len() as u32);
    }
}

/// Up to `WIDEST` neighbouring integers or reals of one run.
struct Part {
    span: Span,
    columns: usize,
    /// The bytes of a value.
    bytes: usize,
    /// Where its first value lies in the rows, and the distance from one row to the next.
    start: usize,
    width: usize,
    /// Where its first value lies in the table, and the distance from one column to the next.
    first: usize,
    pitch: usize,
}

fn parts(layout: &Layout, spans: &[Span], pitch: usize) -> impl Iterator<Item = Part> {
    spans.iter().flat_map(move |span| {
        let ints = span.start * layout.row_bytes();
        let reals = ints + span.len() * layout.int_bytes();
        let sections = [(ints, 0..layout.ints), (reals, layout.ints..layout.columns())];
        sections.into_iter().flat_map(move |(start, section)| {
            let bytes = layout.kind(section.start).bytes();
            section.clone().step_by(WIDEST).map(move |column| Part {
                span: span.clone(),
                columns: WIDEST.min(section.end - column),
                bytes,
                start: start + (column - section.start) * bytes,
                width: section.len() * bytes,
                first: span.start + column * pitch,
                pitch,
            })
        })
    })
}

impl Part {
    fn gather<const BYTES: usize, const COLUMNS: usize>(
        &self,
        places: &[u32],
        rows: &[u8],
        bits: &mut [u64],
    ) {
        let mut columns = bits.chunks_mut(self.pitch);
        let mut columns: [_; COLUMNS] =
            from_fn(|_| &mut columns.next().unwrap_or_default()[..places.len()]);
        for (particle, &place) in places.iter().enumerate() {
            let row = rows[place as usize * self.width..][..BYTES * COLUMNS].as_chunks::<BYTES>().0;
            for (column, value) in columns.iter_mut().zip(row) {
                let mut word = [0; 8];
                word[..BYTES].copy_from_slice(value);
                column[particle] = u64::from_le_bytes(word);
            }
        }
    }

    fn scatter<const BYTES: usize, const COLUMNS: usize>(
        &self,
        places: &[u32],
        bits: &[u64],
        rows: &mut [u8],
    ) {
        let columns: [_; COLUMNS] = from_fn(|column| &bits[column * self.pitch..][..places.len()]);
        let width = self.width;
        for (particle, &place) in places.iter().enumerate() {
            let row = rows[place as usize * width..][..BYTES * COLUMNS].as_chunks_mut::<BYTES>().0;
            for (column, value) in columns.iter().zip(row) {
                value.copy_from_slice(&column[particle].to_le_bytes()[..BYTES]);
            }
        }
    }
}
