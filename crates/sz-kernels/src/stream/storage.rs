//! The choice of how to store a chunk. The CPU and every other device ask here.

use crate::layout::Layout;
use crate::settings::{Bound, Covered, Mixed, Preset, Settings};
use crate::{rms, scan};
use amric_core::{Real, View};

/// What must be known of the values to choose. The default is that of ordinary ones.
#[derive(Clone, Copy, Debug, Default)]
pub struct Survey {
    /// Whether all cells have the same bits.
    pub constant: bool,
    /// Whether every finite value is a whole number below 2^16 in magnitude. It only matters under
    /// [`Settings::exact_counts`].
    pub only_counts: bool,
}

impl Survey {
    /// Looks at values on the host. On ordinary ones each scan ends at once.
    pub(crate) fn of<T: Real>(boxes: &[View<'_, T>], settings: &Settings) -> Self {
        let constant = scan::constant(boxes).is_some();
        let only_counts = !constant && settings.exact_counts && scan::only_counts(boxes);
        Self { constant, only_counts }
    }
}

/// How a chunk is to be stored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Storage {
    /// How the stored cells are coded.
    pub method: Method,
    /// Whether covered cells are left out.
    pub dropped: bool,
    /// The share within which the sum is to be kept, and measured.
    pub conserve: Option<f64>,
}

/// A way to code cells. A lossy one gives way to [`Self::Exact`] if no two finite values differ, or
/// if its result is bulky and no smaller.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    /// One value for all.
    Constant,
    /// Bit for bit, by whichever codec is smallest.
    Exact,
    /// Within an absolute bound, by the preset's codec, or by `fast` if that declines.
    Absolute {
        /// Whose codec to try first.
        preset: Preset,
        /// Positive and finite.
        bound: f64,
        /// Whether to cancel the mean error of the uncovered cells.
        cancel_bias: bool,
    },
    /// The same on a map of the values, under which their bound becomes an absolute one.
    Mapped {
        /// Whose codec to try first.
        preset: Preset,
        /// Its relative part and its ceiling are positive, and its floor is below the ceiling.
        bound: Mixed,
        /// Whether the map must depend on the bound alone.
        rewritable: bool,
    },
    /// Within a limit on the mean squared error, by `mgard`. If that declines, `fast` keeps each value
    /// within the limit.
    Rms {
        /// Positive and finite.
        limit: rms::Limit,
    },
    /// At a fixed rate, by `zfp`.
    Rate {
        /// For each value.
        bits: f64,
    },
}

/// How to store a chunk of this layout, whose bound is not negative.
pub fn choose(layout: &Layout, settings: &Settings, survey: Survey) -> Storage {
    let method = if survey.constant {
        Method::Constant
    } else if layout.values() == 0 || settings.exact_counts && survey.only_counts {
        Method::Exact
    } else {
        match settings.bound {
            Bound::Abs(bound) => pointwise(Mixed::absolute(bound), settings),
            Bound::PwRel(relative) => pointwise(Mixed::relative(relative), settings),
            Bound::Mixed(bound) => pointwise(bound, settings),
            Bound::Rms(limit) if limit.rms > 0.0 => {
                Method::Rms { limit: rms::Limit { rms: limit.rms.min(f64::MAX), ..limit } }
            }
            Bound::Rate(bits) => Method::Rate { bits },
            Bound::Rms(_) | Bound::Lossless => Method::Exact,
        }
    };
    let lossy = !matches!(method, Method::Constant | Method::Exact);
    let dropped = lossy && settings.covered == Covered::Drop && layout.is_partly_covered();
    Storage { method, dropped, conserve: settings.conserve }
}

impl Method {
    /// The same bound by `fast`, with nothing added to its lattice; if that is another method.
    ///
    /// It is the second try at conserving a sum. Where all uncovered values are far below the bound,
    /// other codecs leave errors that are so much larger than the sum that they cannot be cancelled
    /// to a share of it. A lattice through zero leaves no error larger than its value.
    pub(super) fn on_plain_lattice(self) -> Option<Self> {
        let preset = Preset::Fast;
        let plain = match self {
            Self::Absolute { bound, .. } => Self::Absolute { preset, bound, cancel_bias: false },
            Self::Mapped { bound, rewritable, .. } => Self::Mapped { preset, bound, rewritable },
            Self::Constant | Self::Exact | Self::Rms { .. } | Self::Rate { .. } => return None,
        };
        (plain != self).then_some(plain)
    }
}

/// The simplest method that keeps a pointwise bound.
fn pointwise(bound: Mixed, settings: &Settings) -> Method {
    let rewritable = settings.rewritable;
    // Only `fast` has a lattice that depends on the bound alone.
    let preset = if rewritable { Preset::Fast } else { settings.preset };
    let least = bound.floor.min(bound.ceiling);
    if bound.relative > 0.0 && least < bound.ceiling {
        Method::Mapped { preset, bound, rewritable }
    } else if least > 0.0 {
        Method::Absolute { preset, bound: least.min(f64::MAX), cancel_bias: !rewritable }
    } else {
        Method::Exact
    }
}

/// Whether a lossy body is so large that the exact codecs might do better: over half the raw size.
pub fn is_bulky<T>(body_bytes: usize, cells: usize) -> bool {
    2 * body_bytes > cells * size_of::<T>()
}
