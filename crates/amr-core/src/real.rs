//! The two floating-point types that fields are stored in.

use std::fmt::Debug;

/// The width of a stored value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    /// IEEE 754 binary32.
    F32,
    /// IEEE 754 binary64.
    F64,
}

impl Precision {
    /// Bytes per value.
    pub const fn bytes(self) -> usize {
        match self {
            Self::F32 => 4,
            Self::F64 => 8,
        }
    }
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for f32 {}
    impl Sealed for f64 {}
}

/// `f32` or `f64`.
pub trait Real:
    sealed::Sealed + bytemuck::Pod + Debug + Default + PartialOrd + Send + Sync + 'static
{
    /// Which of the two this is.
    const PRECISION: Precision;
    /// Widens exactly.
    #[doc(hidden)]
    fn to_f64(self) -> f64;
    /// Rounds to nearest.
    #[doc(hidden)]
    fn from_f64(value: f64) -> Self;
}

impl Real for f32 {
    const PRECISION: Precision = Precision::F32;
    #[inline(always)]
    fn to_f64(self) -> f64 {
        self.into()
    }
    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        value as f32
    }
}

impl Real for f64 {
    const PRECISION: Precision = Precision::F64;
    #[inline(always)]
    fn to_f64(self) -> f64 {
        self
    }
    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        value
    }
}

/// Evaluates `$body` with `$T` naming the [`Real`] type of a [`Precision`].
#[macro_export]
macro_rules! with_real {
    ($precision:expr, $T:ident => $body:expr) => {
        match $precision {
            $crate::Precision::F32 => {
                type $T = f32;
                $body
            }
            $crate::Precision::F64 => {
                type $T = f64;
                $body
            }
        }
    };
}

/// The smallest and largest of some values.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Range {
    /// The smallest; `+inf` if there are none.
    pub min: f64,
    /// The largest; `-inf` if there are none.
    pub max: f64,
}

impl Range {
    /// The range of no values.
    pub const EMPTY: Self = Self { min: f64::INFINITY, max: f64::NEG_INFINITY };

    /// The range of one value.
    pub fn at(value: f64) -> Self {
        Self { min: value, max: value }
    }

    /// Whether there are no values.
    pub fn is_empty(self) -> bool {
        self.min > self.max
    }

    /// The range of both sets of values. NaN is skipped.
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// `max - min`, held to `f64::MAX`; 0 if there are no values.
    pub fn span(self) -> f64 {
        (self.max - self.min).clamp(0.0, f64::MAX)
    }
}
