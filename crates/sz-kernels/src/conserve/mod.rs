//! Keeps the sum of a chunk, after any codec and under any pointwise bound.
//!
//! The encoder decodes what it has written and measures the deficit: the weighted sum of the
//! original less the restored values. It then names segments of cells that can all move a little
//! towards their originals without breaking the bound, and one amount that makes up the deficit.
//! That is always possible, but for rounding: the cells that fall short could make it up alone.
//! The decoder needs neither the weights nor the covered cells.

mod cells;
mod offer;
mod search;
mod shift;
mod sums;

pub use shift::apply_all as apply_shifts;
pub use sums::Sums;

use crate::buffer::Reals;
use crate::layout::Layout;
use crate::pwrel::Knees;
use crate::scan;
use crate::settings::Mixed;
use crate::simd::Isa;
use amric_core::{Range, Real, View};
use cells::Gatherer;
use offer::Demand;
use search::Search;
use shift::{MAX_SHIFTS, Motion, Shift, end_towards, range_of};
use sums::Balance;

/// The share of the tolerance that is used. The rest is for whoever adds up in another order.
const USED_TOLERANCE: f64 = 0.9;
/// No value moves by more than this fraction of itself beyond its original, so signs stay.
const LARGEST_RELATIVE: f64 = 0.5;

/// Shifts that add less than this share to a chunk are not worth a longer search.
const NEGLIGIBLE_SHARE: f64 = 0.005;

/// What a chunk's sum must keep to, and how far its values may move for that.
#[derive(Clone, Copy)]
pub struct Need {
    /// The largest deficit, as a share of the sum of the magnitudes.
    pub share: f64,
    pub bound: Mixed,
    /// The range of the original values.
    pub range: Range,
}

/// The cells that a chunk stores.
#[derive(Clone, Copy)]
pub struct StoredCells<'a, T> {
    pub layout: &'a Layout,
    /// Whether `views` are those of the layout's kept parts, and not of its boxes.
    pub dropped: bool,
    pub views: &'a [View<'a, T>],
}

/// The encoder's buffers.
#[derive(Default)]
pub struct Conserver {
    restored: Reals,
    buffers: cells::Buffers,
}

impl Conserver {
    /// Where to put what the chunk decodes to.
    pub fn restored_mut<T: Real>(&mut self, stored: StoredCells<'_, T>) -> &mut [T] {
        self.restored.room(scan::cells(stored.views))
    }

    /// The sums of a chunk that is stored exactly.
    pub fn exact_sums<T: Real>(&mut self, isa: Isa, stored: StoredCells<'_, T>) -> Sums {
        // Any values will do for the restored ones, whose sum is known.
        let unused = self.restored.room(scan::cells(stored.views));
        let mut gatherer =
            Gatherer::new(stored.layout, stored.dropped, stored.views, &mut self.buffers);
        Balance { deficit: 0.0, ..Balance::measure(isa, &mut gatherer, unused) }.into()
    }

    /// Appends to the chunk so far the shifts that its restored values need, if any, and gives the
    /// sums after them. Gives nothing if it finds none, as when the share is below what rounding
    /// leaves. `knees` are those of the chunk's map, if it has one.
    pub fn correct<T: Real>(
        &mut self,
        isa: Isa,
        stored: StoredCells<'_, T>,
        need: Need,
        knees: Option<Knees>,
        out: &mut Vec<u8>,
    ) -> Option<Sums> {
        let restored = self.restored.room::<T>(scan::cells(stored.views));
        let gatherer =
            &mut Gatherer::new(stored.layout, stored.dropped, stored.views, &mut self.buffers);
        let mut balance = Balance::measure(isa, gatherer, restored);
        let tolerance = need.share * balance.magnitude * USED_TOLERANCE;
        if !(balance.magnitude.is_finite() && balance.deficit.is_finite()) {
            return None;
        }
        let is_kept = |now: &Balance| now.deficit.abs() <= tolerance && now.resolves(tolerance);
        if is_kept(&balance) {
            return Some(balance.into());
        }

        let bound = Mixed { relative: need.bound.relative.min(LARGEST_RELATIVE), ..need.bound };
        let largest = match knees {
            Some(_) => bound.relative,
            None => bound.floor.min(bound.ceiling).min(need.range.span()),
        };
        // The end that the restored values reach costs no bytes, and is mostly far enough.
        let reached = range_of(isa, restored);
        let mut is_far_enough = knees.is_some() || reached.span() >= 4.0 * largest;
        let negligible_bits = NEGLIGIBLE_SHARE * 8.0 * out.len() as f64;
        let mut shifts: Vec<Shift> = Vec::new();
        for _ in 0..MAX_SHIFTS {
            let direction = 1f64.copysign(balance.deficit);
            let motion = Motion {
                amount: direction * largest,
                knees: knees.unwrap_or(Motion::ABSOLUTE),
                end: end_towards(if is_far_enough { reached } else { need.range }, direction),
            };
            is_far_enough = false;
            let demand = Demand { isa, bound, motion, needed: balance.deficit.abs(), tolerance };
            let Some((shift, gain)) = Search { gatherer, restored, demand, negligible_bits }.run()
            else {
                continue;
            };
            balance.deficit -= direction * gain;
            balance.scatter += gain;
            if !is_kept(&balance) {
                shift.apply(restored);
                if !balance.resolves(tolerance) {
                    balance = Balance::measure(isa, gatherer, restored);
                }
            }
            shifts.push(shift);
            if is_kept(&balance) {
                shift::write_all(&shifts, reached, out);
                return Some(balance.into());
            }
        }
        None
    }
}
