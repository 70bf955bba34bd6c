//! Turns a pointwise-relative or mixed bound into an absolute one on a map of the values, so that
//! every lossy codec can keep it. Unless the bound has a floor, signs and zeros are stored apart.

mod binary_log;
mod map;

pub use binary_log::log2;
pub use map::{Knees, Map};

use crate::buffer::room;
use crate::contract::{read_range, write_range};
use crate::entropy::sparse::{Sparse, SparseParts};
use crate::exact_runs::ExactRuns;
use crate::scan;
use crate::simd::{Isa, dispatch, hold};
use amric_core::wire::{Malformed, Reader};
use amric_core::{Range, Real, View};

/// A cell's class is the sum of these.
const NEGATIVE: u8 = 1;
const ZERO: u8 = 2;

/// The wrapper's buffers.
#[derive(Default)]
pub struct PwRel {
    mapped: Vec<f64>,
    /// Each cell's class, XOR that of the cell before.
    changes: Sparse,
}

impl PwRel {
    /// Appends all but the knees and the mapped values to `out`, and returns those values, box after
    /// box. `range` is that of the originals, and not empty.
    pub fn split<T: Real>(
        &mut self,
        isa: Isa,
        views: &[View<'_, T>],
        map: Map,
        range: Range,
        out: &mut Vec<u8>,
    ) -> &[f64] {
        let cells = scan::cells(views);
        let (mapped, changes) = (room(&mut self.mapped, cells), self.changes.bytes_mut(cells));
        let mut exact = ExactRuns::default();
        // A cell that the map does not serve repeats its neighbour, which costs least to predict.
        let mut last_y = [0.0];
        let first = views.iter().flat_map(View::rows).flatten().find(|value| map.serves(**value));
        map.knees.forward(first.copied().as_slice(), &mut last_y);
        let (mut start, mut last_class) = (0, 0);
        scan::for_each_slice(views, &mut |values| {
            let (mapped, changes) = (&mut mapped[start..], &mut changes[start..]);
            dispatch!(isa, _ => map.knees.forward(values, mapped));
            // Local copies stay in registers.
            let (map, [mut y]) = (map, last_y);
            let mut class = last_class;
            for (i, ((&value, slot), change)) in values.iter().zip(mapped).zip(changes).enumerate()
            {
                let before = class;
                let sign = NEGATIVE * u8::from(value.to_f64().is_sign_negative());
                if map.serves(value) {
                    (y, class) = (*slot, sign);
                } else if value.to_f64() == 0.0 {
                    class = ZERO | sign;
                } else {
                    exact.push(start + i, value);
                }
                (*slot, *change) = (y, class ^ before);
            }
            start += values.len();
            (last_y, last_class) = ([y], class);
        });
        write_range::<T>(range, out);
        exact.write::<T>(out);
        if !map.knees.is_signed() {
            self.changes.encode(isa, cells, out);
        }
        mapped
    }

    /// Takes what `split` wrote from `input`, has `decode` take the mapped values, and fills `out`.
    pub fn join<T: Real>(
        &mut self,
        isa: Isa,
        knees: Knees,
        input: &mut Reader<'_>,
        decode: impl FnOnce(&mut Reader<'_>, &mut [f64]) -> Result<(), Malformed>,
        out: &mut [T],
    ) -> Result<(), Malformed> {
        let cells = out.len();
        let range = read_range::<T>(input)?;
        let exact = ExactRuns::read::<T>(input, cells)?;
        let changes = if knees.is_signed() {
            let none = self.changes.bytes_mut(cells);
            none.fill(0);
            none
        } else {
            self.changes.decode(isa, &SparseParts::read(input, cells)?, cells)?
        };
        let mapped = room(&mut self.mapped, cells);
        decode(input, mapped)?;
        dispatch!(isa, _ => knees.inverse(mapped));
        let mut class = 0;
        for ((value, unmapped), change) in out.iter_mut().zip(mapped).zip(changes) {
            class ^= change;
            let sign = if class & NEGATIVE == 0 { 1.0 } else { -1.0 };
            let held = hold(sign * *unmapped, range.min, range.max);
            *value = T::from_f64(if class & ZERO == 0 { held } else { sign * 0.0 });
        }
        exact.patch(out);
        Ok(())
    }
}
