//! The rows of a particle file.
//!
//! A *run* is some consecutive particles of one grid: a row of integers for each, and then a row of
//! reals for each. `rows` stands for the bytes of several runs end to end, and `runs` for how many
//! particles each has. Columns are numbered as in the file, integers first.

use crate::extremes::Extremes;
use crate::lanes::Isa;
use amric_core::{Precision, Range};

/// The most columns of integers, and the most of reals.
pub const MAX_COLUMNS: usize = 1 << 13;
/// The most runs in a chunk.
pub const MAX_RUNS: usize = 1 << 16;
/// Coding takes some 300 bytes a particle. Twice as many would compress hardly better.
const MAX_PARTICLES: usize = 1 << 17;
/// The most values in a chunk, which bounds the memory that wide rows need.
const MAX_VALUES: usize = 9 << 17;
/// The columns that name a particle.
pub(crate) const ID_COLUMNS: usize = 2;

/// What a particle consists of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The columns of `i32`. If there are two or more, the first two are the id and the cpu.
    pub ints: usize,
    /// The columns of reals, with the position.
    pub reals: usize,
    /// How many of the first reals are the position: 1, 2 or 3.
    pub dims: usize,
    /// The width of the reals.
    pub precision: Precision,
    /// Whether the first two integers are the halves of a word that has the cpu in its low 24 bits.
    pub packed_ids: bool,
}

/// The type of a column. Its values travel as their bits, in the low end of a `u64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Int,
    Single,
    Double,
}

impl Kind {
    pub fn bytes(self) -> usize {
        if self == Self::Double { 8 } else { 4 }
    }

    /// The bits of the value that `bytes` starts with.
    #[inline(always)]
    pub fn load(self, bytes: &[u8]) -> u64 {
        const WHOLE: &str = "rows hold whole values";
        match self {
            Self::Double => u64::from_le_bytes(*bytes.first_chunk().expect(WHOLE)),
            _ => u32::from_le_bytes(*bytes.first_chunk().expect(WHOLE)).into(),
        }
    }

    /// Puts a value at the start of `bytes`.
    #[inline(always)]
    pub fn store(self, bits: u64, bytes: &mut [u8]) {
        match self {
            Self::Double => bytes[..8].copy_from_slice(&bits.to_le_bytes()),
            _ => bytes[..4].copy_from_slice(&(bits as u32).to_le_bytes()),
        }
    }

    pub fn append(self, bits: u64, out: &mut Vec<u8>) {
        out.extend_from_slice(&bits.to_le_bytes()[..self.bytes()]);
    }

    #[inline(always)]
    pub fn value(self, bits: u64) -> f64 {
        match self {
            Self::Int => f64::from(bits as i32),
            Self::Single => f32::from_bits(bits as u32).into(),
            Self::Double => f64::from_bits(bits),
        }
    }

    /// The bits of the real that is nearest to `value`.
    #[inline(always)]
    pub fn nearest(self, value: f64) -> u64 {
        if self == Self::Double { value.to_bits() } else { (value as f32).to_bits().into() }
    }

    /// A number that is ordered as the value is, NaNs and signed zeros too.
    #[inline(always)]
    pub fn ordered(self, bits: u64) -> i64 {
        let high = (if self == Self::Double { bits } else { bits << u32::BITS }) as i64;
        if (high < 0) & (self != Self::Int) { high ^ i64::MAX } else { high }
    }

    /// The spacing of the reals from 1 to 2.
    pub fn epsilon(self) -> f64 {
        if self == Self::Double { f64::EPSILON } else { f32::EPSILON.into() }
    }
}

impl Layout {
    /// Integers and reals together.
    pub fn columns(&self) -> usize {
        self.ints + self.reals
    }

    /// The bytes of one particle.
    pub fn row_bytes(&self) -> usize {
        self.int_bytes() + self.real_bytes()
    }

    /// The most particles in a chunk. Fuller chunks compress better.
    pub fn max_particles(&self) -> usize {
        MAX_PARTICLES.min(MAX_VALUES / self.columns().max(1))
    }

    /// The stored bits of each value of a column. Panics if `rows` is too short for `runs`.
    pub fn bits<'a>(
        &self,
        runs: &'a [usize],
        rows: &'a [u8],
        column: usize,
    ) -> impl Iterator<Item = u64> + use<'a> {
        let (layout, kind, mut rest) = (*self, self.kind(column), rows);
        runs.iter().flat_map(move |&count| {
            let (run, later) = rest.split_at(count * layout.row_bytes());
            rest = later;
            let (ints, reals) = run.split_at(count * layout.int_bytes());
            let (part, width, within) = match kind {
                Kind::Int => (ints, layout.int_bytes(), column),
                _ => (reals, layout.real_bytes(), column - layout.ints),
            };
            part.chunks_exact(width).map(move |row| kind.load(&row[within * kind.bytes()..]))
        })
    }

    /// The values of a column, widened exactly.
    pub fn column<'a>(
        &self,
        runs: &'a [usize],
        rows: &'a [u8],
        column: usize,
    ) -> impl Iterator<Item = f64> + use<'a> {
        let kind = self.kind(column);
        self.bits(runs, rows, column).map(move |bits| kind.value(bits))
    }

    /// The range of the finite values of each column.
    pub fn ranges(&self, runs: &[usize], mut rows: &[u8]) -> Vec<Range> {
        let isa = Isa::default();
        let (mut ints, mut reals) = (Extremes::new(isa, self.ints), Extremes::new(isa, self.reals));
        for &count in runs {
            let (run, later) = rows.split_at(count * self.row_bytes());
            let (int_rows, real_rows) = run.split_at(count * self.int_bytes());
            ints.take(int_rows.as_chunks().0, |bytes| i32::from_le_bytes(bytes).into());
            match self.precision {
                Precision::F32 => {
                    reals.take(real_rows.as_chunks().0, |bytes| f32::from_le_bytes(bytes).into())
                }
                Precision::F64 => reals.take(real_rows.as_chunks().0, f64::from_le_bytes),
            }
            rows = later;
        }
        let ints = (0..self.ints).map(|column| ints.range(column));
        ints.chain((0..self.reals).map(|column| reals.range(column))).collect()
    }

    pub(crate) fn is_valid(&self) -> bool {
        (1..=3).contains(&self.dims)
            && (self.dims..=MAX_COLUMNS).contains(&self.reals)
            && self.ints <= MAX_COLUMNS
    }

    pub(crate) fn has_ids(&self) -> bool {
        self.ints >= ID_COLUMNS
    }

    pub(crate) fn kind(&self, column: usize) -> Kind {
        match self.precision {
            _ if column < self.ints => Kind::Int,
            Precision::F32 => Kind::Single,
            Precision::F64 => Kind::Double,
        }
    }

    pub(crate) fn real_kind(&self) -> Kind {
        self.kind(self.ints)
    }

    pub(crate) fn int_bytes(&self) -> usize {
        self.ints * Kind::Int.bytes()
    }

    pub(crate) fn real_bytes(&self) -> usize {
        self.reals * self.precision.bytes()
    }
}

/// The particles of one run, numbered through the chunk.
pub(crate) type Span = std::ops::Range<usize>;

/// The spans of the runs that are not empty.
pub(crate) fn spans(runs: &[usize]) -> Vec<Span> {
    let mut end = 0;
    let span = |&count: &usize| {
        end += count;
        end - count..end
    };
    runs.iter().filter(|&&count| count > 0).map(span).collect()
}
