//! Whether values keep to their bound and their range. It shares no code with the codecs' checks.

use crate::bound::Bound;
use crate::pipeline::Record;
use amric_core::Range;

/// How some restored values lie beside their originals.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Deviation {
    original: Range,
    /// The part of that which a relative bound refers to: ghost cells do not count.
    pub valid: Range,
    restored: Range,
    /// The largest error: a distance, or under `pwrel` without one a fraction of the value.
    pub max_error: f64,
    breaches: u64,
}

impl Deviation {
    pub const NONE: Self = Self {
        original: Range::EMPTY,
        valid: Range::EMPTY,
        restored: Range::EMPTY,
        max_error: 0.0,
        breaches: 0,
    };

    /// Compares a stored value with its original under the `resolved` bound.
    #[inline]
    pub fn take(&mut self, resolved: Bound, original: f64, restored: f64, same_bits: bool) {
        if !original.is_finite() {
            self.breaches += u64::from(!same_bits);
            return;
        }
        self.original = self.original.union(Range::at(original));
        self.restored = self.restored.union(Range::at(restored));
        self.breaches += u64::from(!resolved.allows(original, restored));
        let distance = (restored - original).abs();
        let error = match resolved {
            Bound::PwRel(_) => distance / original.abs(),
            Bound::PwRelWithFloor { pwrel, floor } => distance / original.abs().max(floor / pwrel),
            _ => distance,
        };
        self.max_error = self.max_error.max(error);
    }

    /// Notes an original that is no ghost cell's, whether it was stored or dropped.
    #[inline]
    pub fn take_valid(&mut self, original: f64) {
        if original.is_finite() {
            self.valid = self.valid.union(Range::at(original));
        }
    }

    pub fn add_breach(&mut self) {
        self.breaches += 1;
    }

    pub fn add(&mut self, other: &Self) {
        self.original = self.original.union(other.original);
        self.valid = self.valid.union(other.valid);
        self.restored = self.restored.union(other.restored);
        self.max_error = self.max_error.max(other.max_error);
        self.breaches += other.breaches;
    }

    /// What the bound allows of `max_error`. A range is taken from the original itself, not from
    /// what the archive says of it.
    pub fn allowed(&self, record: &Record) -> f64 {
        match (record.bound.range_share(), record.resolved) {
            _ if !record.bound.is_pointwise() => f64::INFINITY,
            (Some(share), _) => (share * self.valid.span()).min(f64::MAX),
            (_, Bound::Abs(abs) | Bound::AbsAndPwRel { abs, .. }) => abs,
            (_, Bound::PwRel(pwrel) | Bound::PwRelWithFloor { pwrel, .. }) => pwrel,
            _ => 0.0,
        }
    }

    /// The values that break the bound; at least one if any has left the original's range.
    pub fn breaches(&self, record: &Record) -> u64 {
        let too_wide = record.bound.needs_range() && self.max_error > self.allowed(record);
        let original = self.original.union(self.valid);
        let outside = self.restored.min < original.min || self.restored.max > original.max;
        self.breaches.max((too_wide || outside).into())
    }
}
