//! The codec: each box goes through the crate `zfp-rs` by itself.

use super::blocks::{Blocks, total_words};
use super::body::Body;
use super::exceptions;
use crate::buffer::{Reals, room};
use crate::contract::{Coder, Context, Encoded};
use crate::exact_runs::ExactRuns;
use crate::scan;
use crate::simd::{Isa, dispatch, hold};
use amric_core::wire::{Malformed, Reader};
use amric_core::{IndexBox, Range, Real, View, copy_region, with_real};
use zfp_rs::{ZFP_MAX_PREC, ZFP_MIN_EXP};
use zfp_rs::{ZfpBitStreamRef, ZfpBitStreamRefMut, ZfpConfig, ZfpField, ZfpFieldMut};

/// The `zfp` codec and its buffers.
#[derive(Default)]
pub struct Zfp {
    /// `zfp-rs` needs its words aligned, which those in a chunk are not.
    words: Vec<u64>,
    /// A box that has gaps or exceptions.
    copy: Reals,
}

impl Coder for Zfp {
    /// The bits for each value.
    type Goal = f64;

    fn encode<T: Real>(
        &mut self,
        boxes: &[View<'_, T>],
        rate: f64,
        context: &Context<'_>,
        out: &mut Vec<u8>,
    ) -> Option<Encoded> {
        let regions: Vec<IndexBox> = boxes.iter().map(|view| view.region).collect();
        let words = room(&mut self.words, total_words(&regions, rate, T::PRECISION)?);
        let mut rest = &mut *words;
        let mut range = Range::EMPTY;
        let mut exact = ExactRuns::default();
        let mut first_cell = 0;
        for view in boxes {
            let is_plain =
                |values: &&[T]| !dispatch!(context.isa, _ => exceptions::may_have_any(values));
            let values = view.as_dense().filter(is_plain).unwrap_or_else(|| {
                let copy = self.copy.room(view.region.cells());
                copy_region(view, &view.region, copy);
                if !is_plain(&&*copy) {
                    exceptions::set_aside(copy, view.region.shape(), first_cell, &mut exact);
                }
                copy
            });
            range = range.union(scan::range(context.isa, std::slice::from_ref(view)));
            let blocks = Blocks::new(&view.region, rate, T::PRECISION);
            compress(values, &blocks, rest.split_off_mut(..blocks.words())?)?;
            first_cell += values.len();
        }
        if range.min >= range.max {
            return None;
        }
        Body { rate, range, exact, blocks: bytemuck::cast_slice(words) }.write::<T>(out);
        Some(Encoded::new(range))
    }

    fn decode<T: Real>(
        &mut self,
        isa: Isa,
        input: &mut Reader<'_>,
        boxes: &[IndexBox],
        out: &mut [T],
    ) -> Result<(), Malformed> {
        let Body { rate, range, exact, blocks: mut bytes } = Body::read::<T>(input, boxes)?;
        let mut first_cell = 0;
        for region in boxes {
            let blocks = Blocks::new(region, rate, T::PRECISION);
            let words = room(&mut self.words, blocks.words());
            let own;
            (own, bytes) = bytes.split_at(size_of_val(words));
            bytemuck::cast_slice_mut(words).copy_from_slice(own);
            let values = &mut out[first_cell..][..region.cells()];
            decompress(words, &blocks, values).ok_or(Malformed("ZFP refuses a box"))?;
            dispatch!(isa, _ => hold_all(values, range));
            first_cell += values.len();
        }
        exact.patch(out);
        Ok(())
    }
}

#[inline(always)]
fn hold_all<T: Real>(values: &mut [T], range: Range) {
    for value in values {
        *value = T::from_f64(hold(value.to_f64(), range.min, range.max));
    }
}

/// Fixed-rate mode: every block is cut or padded to its bits, and nothing else limits it.
fn fixed_rate(blocks: &Blocks) -> Option<ZfpConfig> {
    ZfpConfig::expert(blocks.bits as u32, blocks.bits as u32, ZFP_MAX_PREC, ZFP_MIN_EXP).ok()
}

/// The sides as ZFP takes them, with 0 for an axis that the box lacks.
fn extent(blocks: &Blocks) -> [usize; 4] {
    std::array::from_fn(|axis| if axis < blocks.dimensions { blocks.sides[axis] } else { 0 })
}

fn compress<T: Real>(values: &[T], blocks: &Blocks, words: &mut [u64]) -> Option<usize> {
    let field = with_real!(T::PRECISION, U => {
        ZfpField::new(bytemuck::cast_slice::<T, U>(values), extent(blocks))
    });
    ZfpBitStreamRefMut::from_words(words).compress(&fixed_rate(blocks)?, &field.ok()?).ok()
}

fn decompress<T: Real>(words: &[u64], blocks: &Blocks, values: &mut [T]) -> Option<usize> {
    let field = with_real!(T::PRECISION, U => {
        ZfpFieldMut::new(bytemuck::cast_slice_mut::<T, U>(values), extent(blocks))
    });
    ZfpBitStreamRef::from_words(words).decompress(&fixed_rate(blocks)?, &mut field.ok()?).ok()
}
