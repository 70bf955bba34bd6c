//! The coding of one column. Most become a *head* for each particle, an `i32` that is left to the
//! predictor, and a *tail* of low bits that are too noisy to predict and are stored as they are.

mod cells;
mod lossy;
mod map;
mod misses;
mod quantize;
mod split;
mod tolerance;

use crate::entropy::bits::BitReader;
use crate::entropy::token::mean_cost;
use crate::lanes::Isa;
use crate::layout::Kind;
use crate::sample::sample;
use crate::squeeze::{Expander, Squeezer};
use amric_core::Range;
use amric_core::wire::{Malformed, Put, Reader};
pub use cells::Cells;
use lossy::Lossy;
use quantize::{Goal, Quantizer};
use split::Split;
pub use tolerance::Tolerance;

const CONSTANT: u8 = 0;
const ZSTD: u8 = 1;
const INTEGER: u8 = 2;
const SPLIT: u8 = 3;
const LOSSY: u8 = 4;

/// The values on which zstd is tried before it is given a column.
const TRIAL: usize = 1 << 11;

/// What is asked of a column.
#[derive(Clone, Copy)]
pub struct Request {
    pub isa: Isa,
    pub kind: Kind,
    /// Of its finite values.
    pub range: Range,
    /// None if it must be exact.
    pub tolerance: Option<Tolerance>,
    /// For a position, the cells that it must stay in.
    pub cells: Option<Cells>,
}

/// What became of a column.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    /// It is wholly stored, and exact.
    Stored,
    /// Its heads remain to be stored, and it is exact.
    ExactHeads,
    /// Its heads remain to be stored, and it is within its tolerance.
    LossyHeads,
}

#[derive(Default)]
pub struct ColumnEncoder {
    quantizer: Quantizer,
    pub squeezer: Squeezer,
}

impl ColumnEncoder {
    /// What the decoder will make of the last column, if that was lossy.
    pub fn restored(&self) -> &[u64] {
        &self.quantizer.restored
    }

    /// Appends all but the heads of a column that is not empty. If it has any, they replace `heads`.
    pub fn encode(
        &mut self,
        request: &Request,
        bits: &[u64],
        heads: &mut Vec<i32>,
        out: &mut Vec<u8>,
    ) -> Outcome {
        let Request { isa, kind, range, tolerance, cells } = *request;
        if bits[1..] == bits[..bits.len() - 1] {
            out.push(CONSTANT);
            kind.append(bits[0], out);
            return Outcome::Stored;
        }
        heads.resize(bits.len(), 0);
        let goal = tolerance.map(|tolerance| Goal { kind, range, tolerance, cells });
        if let Some(plan) = goal.and_then(|goal| self.quantizer.quantize(isa, &goal, bits, heads)) {
            out.push(LOSSY);
            self.quantizer.write(&plan, &mut self.squeezer, out);
            return Outcome::LossyHeads;
        }
        let (split, cost) = if kind == Kind::Int {
            (None, integer_cost(bits))
        } else {
            let (split, cost) = Split::choose(kind, bits);
            (Some(split), cost)
        };
        if let Some(frame) = self.squeezed(kind, bits, cost) {
            out.push(ZSTD);
            out.put_block(&frame);
            return Outcome::Stored;
        }
        if let Some(split) = split {
            out.push(SPLIT);
            split.write(bits, heads, out);
        } else {
            out.push(INTEGER);
            heads.iter_mut().zip(bits).for_each(|(head, &bits)| *head = bits as i32);
        }
        Outcome::ExactHeads
    }

    /// The column through zstd, if that takes under `cost` bits a value. It does where values
    /// repeat, as weights do, and the positions of particles that have not moved.
    fn squeezed(&mut self, kind: Kind, bits: &[u64], cost: f64) -> Option<Vec<u8>> {
        let mut squeeze = |bits: &[u64], cost: f64| {
            let mut bytes = vec![0; bits.len() * kind.bytes()];
            for (slot, &bits) in bytes.chunks_exact_mut(kind.bytes()).zip(bits) {
                kind.store(bits, slot);
            }
            let frame = self.squeezer.squeeze(&bytes);
            ((8 * frame.len()) as f64 <= cost * bits.len() as f64).then_some(frame)
        };
        // A short trial misses the repeats that lie far apart, so it need only come close.
        if bits.len() > 4 * TRIAL {
            let starts = [bits.len() / 4, 3 * bits.len() / 4];
            starts.iter().find_map(|&start| squeeze(&bits[start..][..TRIAL], cost + 1.0))?;
        }
        squeeze(bits, cost)
    }
}

/// About how many bits an integer takes as a head.
fn integer_cost(bits: &[u64]) -> f64 {
    let step = |at: usize| bits[at + 1].wrapping_sub(bits[at]) as i32;
    let plain = |at: usize| bits[at].wrapping_sub(bits[0]) as i32;
    let sample = sample(bits.len() - 1, TRIAL);
    mean_cost(sample.clone().map(step)).min(mean_cost(sample.map(plain)))
}

/// A stored column, but for its heads.
pub enum Column<'a> {
    Constant(u64),
    Zstd(Kind, &'a [u8]),
    Integer,
    Split(Split, BitReader<'a>),
    Lossy(Lossy<'a>),
}

impl<'a> Column<'a> {
    pub fn read(input: &mut Reader<'a>, kind: Kind) -> Result<Self, Malformed> {
        Ok(match (input.byte()?, kind) {
            (CONSTANT, _) => Self::Constant(kind.load(input.take(kind.bytes())?)),
            (ZSTD, _) => Self::Zstd(kind, input.block()?),
            (INTEGER, Kind::Int) => Self::Integer,
            (SPLIT, Kind::Single | Kind::Double) => {
                Self::Split(Split::read(input, kind)?, BitReader::open(input)?)
            }
            (LOSSY, Kind::Single | Kind::Double) => Self::Lossy(Lossy::read(input, kind)?),
            _ => return Err(Malformed("a column's coding is unknown to this release")),
        })
    }

    pub fn has_heads(&self) -> bool {
        !matches!(self, Self::Constant(_) | Self::Zstd(..))
    }

    /// Fills `bits`. If the column has heads, there must be one for each.
    pub fn restore(
        &self,
        isa: Isa,
        heads: &[i32],
        expander: &mut Expander,
        bits: &mut [u64],
    ) -> Result<(), Malformed> {
        match self {
            Self::Constant(value) => bits.fill(*value),
            Self::Zstd(kind, frame) => {
                let mut bytes = Vec::new();
                expander.expand_exactly(frame, bits.len() * kind.bytes(), &mut bytes)?;
                for (bits, value) in bits.iter_mut().zip(bytes.chunks_exact(kind.bytes())) {
                    *bits = kind.load(value);
                }
            }
            Self::Integer => {
                bits.iter_mut().zip(heads).for_each(|(bits, &head)| *bits = (head as u32).into());
            }
            Self::Split(split, tails) => split.restore(heads, *tails, bits)?,
            Self::Lossy(lossy) => lossy.restore(isa, heads, expander, bits)?,
        }
        Ok(())
    }
}
