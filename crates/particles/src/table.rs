//! The particles of a chunk as columns, in the order in which they are coded.

use crate::layout::{Kind, Layout, Span};

/// Keeps columns from starting in the same set of the cache when their length is a power of two.
const PADDING: usize = 8;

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
        self.bits.resize(columns * self.pitch(), 0);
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

    /// The columns of the position.
    pub fn positions(&self, layout: &Layout) -> Vec<&[u64]> {
        (0..layout.dims).map(|axis| self.column(layout.ints + axis)).collect()
    }

    /// Takes particle `i` from row `places[i]` of its run.
    pub fn gather(&mut self, layout: &Layout, spans: &[Span], places: &[u32], rows: &[u8]) {
        self.resize(layout.columns(), places.len());
        let pitch = self.pitch();
        for part in spans.iter().flat_map(|span| Part::both(layout, span, pitch)) {
            let (places, rows) = (&places[part.span.clone()], &rows[part.start..]);
            let bits = &mut self.bits[part.first..];
            // With a constant kind, each call compiles to a loop of plain moves.
            match part.kind {
                Kind::Double => part.gather(Kind::Double, places, rows, bits),
                _ => part.gather(Kind::Single, places, rows, bits),
            }
        }
    }

    /// Puts particle `i` into row `places[i]` of its run.
    pub fn scatter(&self, layout: &Layout, spans: &[Span], places: &[u32], rows: &mut [u8]) {
        for part in spans.iter().flat_map(|span| Part::both(layout, span, self.pitch())) {
            let (places, rows) = (&places[part.span.clone()], &mut rows[part.start..]);
            let bits = &self.bits[part.first..];
            match part.kind {
                Kind::Double => part.scatter(Kind::Double, places, bits, rows),
                _ => part.scatter(Kind::Single, places, bits, rows),
            }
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

/// The integers or the reals of one run.
struct Part {
    span: Span,
    kind: Kind,
    /// Where its rows start, and the bytes of each.
    start: usize,
    width: usize,
    /// Where its first value lies in the table, and the distance from one column to the next.
    first: usize,
    pitch: usize,
}

impl Part {
    fn both(layout: &Layout, span: &Span, pitch: usize) -> [Self; 2] {
        let ints = Self {
            span: span.clone(),
            kind: Kind::Int,
            start: span.start * layout.row_bytes(),
            width: layout.int_bytes(),
            first: span.start,
            pitch,
        };
        let reals = Self {
            span: span.clone(),
            kind: layout.real_kind(),
            start: ints.start + span.len() * ints.width,
            width: layout.real_bytes(),
            first: span.start + layout.ints * pitch,
            pitch,
        };
        [ints, reals]
    }

    #[inline(always)]
    fn gather(&self, kind: Kind, places: &[u32], rows: &[u8], bits: &mut [u64]) {
        for (particle, &place) in places.iter().enumerate() {
            let row = &rows[place as usize * self.width..][..self.width];
            for (column, value) in row.chunks_exact(kind.bytes()).enumerate() {
                bits[column * self.pitch + particle] = kind.load(value);
            }
        }
    }

    #[inline(always)]
    fn scatter(&self, kind: Kind, places: &[u32], bits: &[u64], rows: &mut [u8]) {
        for (particle, &place) in places.iter().enumerate() {
            let row = &mut rows[place as usize * self.width..][..self.width];
            for (column, value) in row.chunks_exact_mut(kind.bytes()).enumerate() {
                kind.store(bits[column * self.pitch + particle], value);
            }
        }
    }
}
