//! What a caller chooses for one chunk.

use crate::codec::Codec;
use crate::rms;
use crate::simd::hold;

/// How far a restored value may lie from the original, already resolved to a number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bound {
    /// At most this far. 0 means the same as `Lossless`.
    Abs(f64),
    /// At most this fraction of the value. Zeros and signs are exact.
    PwRel(f64),
    /// A fraction of the value, but no less than one distance and no more than another.
    Mixed(Mixed),
    /// No bound on any one value, but a limit on their mean squared error, by `mgard` under any preset.
    Rms(rms::Limit),
    /// No bound: each value takes this many bits, by `zfp` under any preset.
    Rate(f64),
    /// Every bit is kept.
    Lossless,
}

/// The bound `min(max(relative * |value|, floor), ceiling)`. Signs are exact above the floor, and
/// with no floor so are zeros.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mixed {
    /// The fraction of the value.
    pub relative: f64,
    /// The distance that is always allowed; 0 for none.
    pub floor: f64,
    /// The distance that is never exceeded; infinity for none.
    pub ceiling: f64,
}

impl Mixed {
    /// This distance for every value.
    pub fn absolute(bound: f64) -> Self {
        Self { relative: 0.0, floor: bound, ceiling: bound }
    }

    /// This fraction of every value.
    pub fn relative(relative: f64) -> Self {
        Self { relative, floor: 0.0, ceiling: f64::INFINITY }
    }

    /// The largest error of a finite value.
    #[inline(always)]
    pub fn at(&self, value: f64) -> f64 {
        hold(self.relative * value.abs(), self.floor, self.ceiling)
    }
}

impl Bound {
    /// The same bound in the most general form, if it limits the error of each value.
    pub fn pointwise(self) -> Option<Mixed> {
        match self {
            Self::Abs(bound) => Some(Mixed::absolute(bound)),
            Self::PwRel(relative) => Some(Mixed::relative(relative)),
            Self::Mixed(mixed) => Some(mixed),
            Self::Lossless => Some(Mixed::absolute(0.0)),
            Self::Rms(_) | Self::Rate(_) => None,
        }
    }
}

/// A way to predict and code values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Preset {
    /// Spline interpolation across neighbouring boxes, with context-modelled ANS.
    #[default]
    Balanced,
    /// Integer Lorenzo on the error lattice, with Huffman coding.
    Fast,
    /// The AMRIC paper's Lorenzo and regression predictors.
    SzLr,
    /// The AMRIC paper's spline interpolation.
    SzInterp,
    /// Multilevel decomposition, with a correction for each value that misses its bound.
    Mgard,
}

impl Preset {
    /// Every preset, the default first.
    pub const ALL: &'static [Self] =
        &[Self::Balanced, Self::Fast, Self::SzLr, Self::SzInterp, Self::Mgard];

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        self.codec().name()
    }

    /// The codec that it tries first.
    pub(crate) fn codec(self) -> Codec {
        match self {
            Self::Balanced => Codec::Balanced,
            Self::Fast => Codec::Fast,
            Self::SzLr => Codec::SzLr,
            Self::SzInterp => Codec::SzInterp,
            Self::Mgard => Codec::Mgard,
        }
    }
}

/// What becomes of coarse cells that a finer level wholly covers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Covered {
    /// They are stored within the bound, like any other.
    #[default]
    Keep,
    /// They are not stored, and are restored as the average of the finer level.
    Drop,
}

impl Covered {
    /// Every choice, the default first.
    pub const ALL: &'static [Self] = &[Self::Keep, Self::Drop];

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Keep => "keep",
            Self::Drop => "drop",
        }
    }
}

/// Everything that decides a chunk's bytes, apart from its boxes and values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// The error bound.
    pub bound: Bound,
    /// The codec to try first.
    pub preset: Preset,
    /// Whether to store the layout's covered cells. A chunk that is stored exactly keeps them.
    pub covered: Covered,
    /// Store masks and counts (only whole numbers, below 2^16) exactly.
    pub exact_counts: bool,
    /// Use `fast`, whatever the preset, on a lattice that depends on the bound alone. A value then
    /// stays within the bound of its original however often it is restored and encoded again.
    pub rewritable: bool,
    /// The side of the unit blocks of `sz-lr` and `sz-interp`.
    pub unit: usize,
    /// Keep the [weighted](crate::Layout::with_weights) sum of the finite, uncovered cells, to within
    /// this share of the sum of their magnitudes. It needs a pointwise bound, and no `rewritable`.
    pub conserve: Option<f64>,
}

impl Settings {
    /// Settings that keep covered cells and treat all values alike.
    pub fn new(bound: Bound, preset: Preset) -> Self {
        Self {
            bound,
            preset,
            covered: Covered::Keep,
            exact_counts: false,
            rewritable: false,
            unit: 16,
            conserve: None,
        }
    }
}
