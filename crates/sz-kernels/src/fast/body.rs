//! All that a `fast` chunk stores apart from its codes.

use super::lattice::{Lattice, MAX_ORIGIN};
use crate::contract::Tolerance;
use crate::entropy::huffman;
use crate::exact_runs::ExactRuns;
use crate::lorenzo::Axes;
use amric_core::wire::{Malformed, Put, Reader};
use amric_core::{Range, Real};

/// The code of a residual whose zigzag is at least this. The rest is in [`Body::wide`].
pub const WIDE: u32 = 255;

/// The part of a `fast` chunk before the sparse stream of its codes.
#[derive(Clone, Debug, PartialEq)]
pub struct Body {
    /// The lattice.
    pub lattice: Lattice,
    /// What restored values are held to.
    pub range: Range,
    /// The values that do not fit the lattice.
    pub exact: ExactRuns,
    /// For each cell whose code is [`WIDE`], in order, its residual's zigzag less that.
    pub wide: Vec<u32>,
}

impl Body {
    /// Appends it to `out`.
    pub fn write<T: Real>(&self, out: &mut Vec<u8>) {
        self.write_with::<T>(huffman::encode, out);
    }

    /// Takes that of a chunk of so many cells from `input`.
    pub fn read<T: Real>(input: &mut Reader<'_>, cells: usize) -> Result<Self, Malformed> {
        Self::read_with::<T>(huffman::decode, input, cells)
    }

    /// `code` appends one byte of each wide residual.
    pub(super) fn write_with<T: Real>(
        &self,
        code: impl Fn(&[u8], &mut Vec<u8>),
        out: &mut Vec<u8>,
    ) {
        Tolerance { bound: self.lattice.bound, range: self.range }.write::<T>(out);
        out.put_signed(self.lattice.origin);
        out.push(self.lattice.axes.0);
        self.exact.write::<T>(out);
        out.put_varint(self.wide.len() as u64);
        for shift in (0..u32::BITS).step_by(8) {
            let plane: Vec<u8> = self.wide.iter().map(|rest| (rest >> shift) as u8).collect();
            code(&plane, out);
        }
    }

    pub(super) fn read_with<T: Real>(
        decode: impl Fn(&mut Reader<'_>, &mut [u8]) -> Result<(), Malformed>,
        input: &mut Reader<'_>,
        cells: usize,
    ) -> Result<Self, Malformed> {
        let Tolerance { bound, range } = Tolerance::read::<T>(input)?;
        let lattice = Lattice { bound, origin: input.signed()?, axes: Axes::read(input)? };
        if !(-MAX_ORIGIN..=MAX_ORIGIN).contains(&lattice.origin) {
            return Err(Malformed("the lattice's origin is out of range"));
        }
        let exact = ExactRuns::read::<T>(input, cells)?;
        let count = input.at_most(cells)?;
        let (mut wide, mut plane) = (vec![0; count], vec![0u8; count]);
        for shift in (0..u32::BITS).step_by(8) {
            decode(input, &mut plane)?;
            wide.iter_mut().zip(&plane).for_each(|(rest, &byte)| *rest |= u32::from(byte) << shift);
        }
        Ok(Self { lattice, range, exact, wide })
    }
}
