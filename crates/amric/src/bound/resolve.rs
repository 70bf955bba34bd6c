//! What a bound comes to for some values. A *resolved* bound needs no range, and has no size of 0.

use super::kinds::{Bound, Target};
use crate::error::{Error, Result};
use amric_core::Range;
use amric_kernels::{Mixed, Preset, rms};

/// A relative bound is resolved this much short of its share of the range, so that a range which
/// is known only from rounded text is still on the safe side.
const MARGIN: f64 = 1.0 - 1.0 / (1 << 20) as f64;

fn short_of(share: f64, length: f64) -> f64 {
    (share * MARGIN * length).min(f64::MAX)
}

/// The root of the mean squared error at this PSNR, as a share of the range.
fn noise_share(decibels: f64) -> f64 {
    libm::pow(10.0, -decibels / 20.0)
}

impl Bound {
    /// The `cd_values` that give the HDF5 filter this bound, which cannot be relative to a range.
    pub fn filter_values(self, preset: Preset) -> Result<Vec<u32>> {
        if self.needs_range() {
            return Err(Error::usage("the filter sees one chunk at a time, so it knows no range"));
        }
        let bound = self.checked_for(Target::Mesh)?.resolve(Range::EMPTY).for_chunks();
        let parameters = h5z_amric::Parameters::new(bound).with_preset(preset);
        parameters.user_values().map_err(|why| Error::usage(why.to_string()))
    }

    /// Whether it asks for every bit, whatever the values are.
    pub(crate) fn is_lossless(self) -> bool {
        self.resolve(Range { min: 0.0, max: f64::MAX }) == Self::Lossless
    }

    /// The share of the values' range that it allows, if it depends on that.
    pub(crate) fn range_share(self) -> Option<f64> {
        match self {
            Self::Rel(rel) | Self::RelAndPwRel { rel, .. } => Some(rel),
            Self::Psnr(decibels) => Some(noise_share(decibels)),
            _ => None,
        }
    }

    pub(crate) fn needs_range(self) -> bool {
        self.range_share().is_some()
    }

    /// The bound that stays within `share` of `length`.
    pub(crate) fn share_of(share: f64, length: f64) -> Self {
        Self::Abs(short_of(share, length)).resolve(Range::EMPTY)
    }

    /// Whether it holds for values in the `true_range` when it is resolved against the range `used`.
    pub(crate) fn fits(self, used: Range, true_range: Range) -> bool {
        let fits = |share| short_of(share, used.span()) <= share * true_range.span();
        self.range_share().is_none_or(fits)
    }

    /// What it comes to for values with this range.
    pub(crate) fn resolve(self, range: Range) -> Self {
        match self {
            Self::Rel(share) => Self::share_of(share, range.span()),
            Self::RelAndPwRel { rel, pwrel } => {
                Self::AbsAndPwRel { abs: short_of(rel, range.span()), pwrel }.resolve(range)
            }
            Self::Psnr(decibels) => {
                Self::Rms(short_of(noise_share(decibels), range.span())).resolve(range)
            }
            Self::PwRelWithFloor { pwrel, floor: 0.0 } => Self::PwRel(pwrel).resolve(range),
            Self::PwRelWithFloor { pwrel: 0.0, floor } => Self::Abs(floor),
            Self::Abs(0.0)
            | Self::PwRel(0.0)
            | Self::Cells(0.0)
            | Self::Rms(0.0)
            | Self::AbsAndPwRel { abs: 0.0, .. }
            | Self::AbsAndPwRel { pwrel: 0.0, .. } => Self::Lossless,
            Self::Abs(_)
            | Self::PwRel(_)
            | Self::Lossless
            | Self::AbsAndPwRel { .. }
            | Self::PwRelWithFloor { .. }
            | Self::Rms(_)
            | Self::Rate(_)
            | Self::Cells(_)
            | Self::Omit => self,
        }
    }

    /// A resolved bound, for the codecs of meshes.
    pub(crate) fn for_chunks(self) -> amric_kernels::Bound {
        use amric_kernels::Bound as Coded;
        match self {
            Self::Abs(distance) => Coded::Abs(distance),
            Self::PwRel(share) => Coded::PwRel(share),
            Self::Lossless => Coded::Lossless,
            Self::AbsAndPwRel { abs, pwrel } => {
                Coded::Mixed(Mixed { ceiling: abs, ..Mixed::relative(pwrel) })
            }
            Self::PwRelWithFloor { pwrel, floor } => {
                Coded::Mixed(Mixed { floor, ..Mixed::relative(pwrel) })
            }
            Self::Rms(rms) => Coded::Rms(rms::Limit { rms, steps: None }),
            Self::Rate(bits) => Coded::Rate(bits),
            Self::Rel(_)
            | Self::Psnr(_)
            | Self::RelAndPwRel { .. }
            | Self::Cells(_)
            | Self::Omit => {
                unreachable!("{self} is no resolved bound of a mesh")
            }
        }
    }

    /// A resolved bound, for the codec of particles.
    pub(crate) fn for_particles(self) -> amric_particles::Bound {
        use amric_particles::Bound as Coded;
        match self {
            Self::Abs(distance) => Coded::Abs(distance),
            Self::PwRel(share) => Coded::PwRel(share),
            Self::Lossless => Coded::Exact,
            Self::AbsAndPwRel { abs, pwrel } => Coded::Both { abs, pwrel },
            Self::PwRelWithFloor { pwrel, floor } => Coded::Floored { pwrel, floor },
            Self::Rel(_)
            | Self::RelAndPwRel { .. }
            | Self::Psnr(_)
            | Self::Rms(_)
            | Self::Rate(_)
            | Self::Cells(_)
            | Self::Omit => {
                unreachable!("{self} is no resolved bound of particles")
            }
        }
    }

    /// Whether a resolved bound lets `original` come back as `restored`. It shares no code with the
    /// codecs' own checks.
    #[inline]
    pub(crate) fn allows(self, original: f64, restored: f64) -> bool {
        let distance = (restored - original).abs();
        let within = |share: f64| {
            let kept_sign = restored != 0.0 && (original < 0.0) == (restored < 0.0);
            kept_sign && distance <= share * original.abs()
        };
        let is_near = || match self {
            Self::Abs(limit) => distance <= limit,
            Self::PwRel(share) => within(share),
            Self::AbsAndPwRel { abs, pwrel } => distance <= abs && within(pwrel),
            Self::PwRelWithFloor { pwrel, floor } => distance <= floor || within(pwrel),
            Self::Rms(_) | Self::Rate(_) => restored.is_finite(),
            Self::Lossless
            | Self::Psnr(_)
            | Self::Rel(_)
            | Self::RelAndPwRel { .. }
            | Self::Cells(_)
            | Self::Omit => false,
        };
        original.to_bits() == restored.to_bits() || (original.is_finite() && is_near())
    }
}
