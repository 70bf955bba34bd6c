//! Turns a pointwise-relative bound into an absolute one on the logarithms of the magnitudes, so
//! that every lossy codec can keep it. Signs and zeros are stored apart.

mod binary_log;

use crate::buffer::room;
use crate::contract::{read_range, write_range};
use crate::entropy::sparse::{Sparse, SparseParts};
use crate::exact_runs::ExactRuns;
use crate::scan;
use crate::simd::{Isa, dispatch, hold};
use amric_core::wire::{Malformed, Reader};
use amric_core::{Precision, Range, Real, View};
use binary_log::{exp2, log2};

/// A cell's class is the sum of these.
const NEGATIVE: u8 = 1;
const ZERO: u8 = 2;
/// A looser bound would gain nothing.
const LOOSEST: f64 = 1e300;

/// The bound on the logarithms that keeps this relative bound, unless it is too tight for that.
pub fn log_bound<T: Real>(relative: f64) -> Option<f64> {
    // Several times what the logarithm, its inverse and the rounding to `T` can add together.
    let margin = match T::PRECISION {
        Precision::F32 => 1.0 / (1u64 << 22) as f64,
        Precision::F64 => 1.0 / (1u64 << 38) as f64,
    };
    Some(log2(1.0 + relative.min(LOOSEST)) - margin).filter(|&bound| bound > margin)
}

/// Whether `value` is normal in its own precision, so that rounding to it has a relative error.
#[inline(always)]
fn has_log<T: Real>(value: T) -> bool {
    let least = match T::PRECISION {
        Precision::F32 => f32::MIN_POSITIVE.into(),
        Precision::F64 => f64::MIN_POSITIVE,
    };
    (least..=f64::MAX).contains(&value.to_f64().abs())
}

/// The wrapper's buffers.
#[derive(Default)]
pub struct PwRel {
    logs: Vec<f64>,
    /// Each cell's class, XOR that of the cell before.
    changes: Sparse,
}

impl PwRel {
    /// Appends all but the logarithms to `out`, and returns those, box after box. `range` is that
    /// of the values, and not empty.
    pub fn split<T: Real>(
        &mut self,
        isa: Isa,
        views: &[View<'_, T>],
        range: Range,
        out: &mut Vec<u8>,
    ) -> &[f64] {
        let cells = scan::cells(views);
        let (logs, changes) = (room(&mut self.logs, cells), self.changes.bytes_mut(cells));
        let mut exact = ExactRuns::default();
        // A cell with no logarithm repeats its neighbour's, which costs least to predict.
        let first = views.iter().flat_map(View::rows).flatten().find(|value| has_log(**value));
        let mut last_log = first.map_or(0.0, |value| log2(value.to_f64().abs()));
        let (mut start, mut last_class) = (0, 0);
        scan::for_each_slice(views, &mut |values| {
            let (logs, changes) = (&mut logs[start..], &mut changes[start..]);
            dispatch!(isa, _ => take_logs(values, logs));
            let (mut log, mut class) = (last_log, last_class);
            for (i, ((&value, slot), change)) in values.iter().zip(logs).zip(changes).enumerate() {
                let (before, sign) =
                    (class, NEGATIVE * u8::from(value.to_f64().is_sign_negative()));
                if has_log(value) {
                    (log, class) = (*slot, sign);
                } else if value.to_f64() == 0.0 {
                    class = ZERO | sign;
                } else {
                    exact.push(start + i, value);
                }
                (*slot, *change) = (log, class ^ before);
            }
            (start, last_log, last_class) = (start + values.len(), log, class);
        });
        write_range::<T>(range, out);
        exact.write::<T>(out);
        self.changes.encode(isa, cells, out);
        logs
    }

    /// Takes what `split` wrote from `input`, has `decode` take the logarithms, and fills `out`.
    pub fn join<T: Real>(
        &mut self,
        isa: Isa,
        input: &mut Reader<'_>,
        decode: impl FnOnce(&mut Reader<'_>, &mut [f64]) -> Result<(), Malformed>,
        out: &mut [T],
    ) -> Result<(), Malformed> {
        let range = read_range::<T>(input)?;
        let exact = ExactRuns::read::<T>(input, out.len())?;
        let changes = self.changes.decode(isa, &SparseParts::read(input, out.len())?, out.len())?;
        let logs = room(&mut self.logs, out.len());
        decode(input, logs)?;
        dispatch!(isa, _ => undo_logs(logs));
        let mut class = 0;
        for ((value, magnitude), change) in out.iter_mut().zip(logs).zip(changes) {
            class ^= change;
            let sign = if class & NEGATIVE == 0 { 1.0 } else { -1.0 };
            let held = hold(sign * *magnitude, range.min, range.max);
            *value = T::from_f64(if class & ZERO == 0 { held } else { sign * 0.0 });
        }
        exact.patch(out);
        Ok(())
    }
}

#[inline(always)]
fn take_logs<T: Real>(values: &[T], logs: &mut [f64]) {
    for (value, log) in values.iter().zip(logs) {
        *log = log2(value.to_f64().abs());
    }
}

#[inline(always)]
fn undo_logs(logs: &mut [f64]) {
    for log in logs {
        *log = exp2(*log);
    }
}
