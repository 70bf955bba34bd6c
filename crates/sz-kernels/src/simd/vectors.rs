//! Vectors of sixteen lanes with operators. A number stands for a vector that has it in every lane.

use super::operations::InstructionSet;
use super::row::{LANES, LaneSet, Row};
use std::ops::{Add, AddAssign, BitAnd, BitOr, Div, Mul, Shl, Shr, Sub};

/// A vector of type `V`, or what stands for one.
pub trait Spread<S, V> {
    /// The vector.
    fn spread(self, simd: S) -> V;
}

/// What [`Mask::select`] works on.
pub trait Select<S: InstructionSet> {
    /// `self` where the mask holds, and elsewhere `other`.
    fn select(self, mask: Mask<S>, other: Self) -> Self;
}

macro_rules! vector {
    (#[$doc:meta] $vector:ident of $raw:ident $(from $number:ty: $splat:ident, $select:ident)?) => {
        #[$doc]
        #[derive(Clone, Copy)]
        pub struct $vector<S: InstructionSet> {
            /// The instruction set.
            pub simd: S,
            raw: S::$raw,
        }

        impl<S: InstructionSet> Spread<S, Self> for $vector<S> {
            #[inline(always)]
            fn spread(self, _: S) -> Self {
                self
            }
        }

        $(impl<S: InstructionSet> Spread<S, $vector<S>> for $number {
            #[inline(always)]
            fn spread(self, simd: S) -> $vector<S> {
                $vector::splat(simd, self)
            }
        }

        impl<S: InstructionSet> Select<S> for $vector<S> {
            #[inline(always)]
            fn select(self, mask: Mask<S>, other: Self) -> Self {
                Self { raw: self.simd.$select(mask.raw, self.raw, other.raw), ..self }
            }
        }

        impl<S: InstructionSet> $vector<S> {
            /// `number` in every lane.
            #[inline(always)]
            pub fn splat(simd: S, number: $number) -> Self {
                Self { simd, raw: simd.$splat(number) }
            }
        })?
    };
}

vector! {
    /// Sixteen `f32`s.
    Floats of F from f32: splat_f, select_f
}
vector! {
    /// Sixteen `i32`s, whose arithmetic wraps.
    Ints of I from i32: splat_i, select_i
}
vector! {
    /// Sixteen truth values.
    Mask of M
}

/// Gives a vector operators, and methods with no other argument or with one of its own type.
macro_rules! methods {
    (
        $vector:ident: $($operator:ident::$function:ident = $operation:ident),*;
        $(#[$unary_doc:meta] $unary:ident = $of_one:ident -> $one:ident),*;
        $(#[$binary_doc:meta] $binary:ident = $of_two:ident -> $two:ident),*
    ) => {
        $(impl<S: InstructionSet, T: Spread<S, Self>> $operator<T> for $vector<S> {
            type Output = Self;
            #[inline(always)]
            fn $function(self, other: T) -> Self {
                Self { raw: self.simd.$operation(self.raw, other.spread(self.simd).raw), ..self }
            }
        })*

        impl<S: InstructionSet> $vector<S> {
            $(#[$unary_doc]
            #[inline(always)]
            pub fn $unary(self) -> $one<S> {
                $one { simd: self.simd, raw: self.simd.$of_one(self.raw) }
            })*

            $(#[$binary_doc]
            #[inline(always)]
            pub fn $binary(self, other: impl Spread<S, Self>) -> $two<S> {
                let Self { simd, raw } = self;
                $two { simd, raw: simd.$of_two(raw, other.spread(simd).raw) }
            })*
        }
    };
}

methods! {
    Floats: Add::add = add_f, Sub::sub = sub_f, Mul::mul = mul_f, Div::div = div_f;
    /// The magnitudes.
    abs = abs_f -> Floats,
    /// The lanes that are not NaN.
    is_number = is_number -> Mask,
    /// The same bits, as integers.
    bits = bits -> Ints,
    /// The whole parts, which must fit.
    truncate = truncate -> Ints;
    /// The lesser in each lane, or `self` if either is NaN.
    min = min_f -> Floats,
    /// The greater in each lane, or `self` if either is NaN.
    max = max_f -> Floats,
    /// The lower halves of both, by turns.
    zip_low = zip_low -> Floats,
    /// The upper halves of both, by turns.
    zip_high = zip_high -> Floats,
    /// The even lanes of `self`, and then those of `other`.
    unzip_low = unzip_low -> Floats,
    /// The odd lanes of `self`, and then those of `other`.
    unzip_high = unzip_high -> Floats,
    /// The lanes in which `self` is greater.
    above = above_f -> Mask
}
methods! {
    Ints: Add::add = add_i, Sub::sub = sub_i, Mul::mul = mul_i, BitAnd::bitand = and_i,
    BitOr::bitor = or_i;
    /// The nearest floats.
    float = float -> Floats,
    /// The lanes in the opposite order.
    reverse = reverse -> Ints;
    /// The lesser in each lane.
    min = min_i -> Ints,
    /// The greater in each lane.
    max = max_i -> Ints,
    /// The lanes in which `self` is greater.
    above = above_i -> Mask
}
methods! { Mask: BitAnd::bitand = and_m, BitOr::bitor = or_m;; }

macro_rules! shift {
    ($operator:ident::$function:ident = $alike:ident, $each:ident) => {
        impl<S: InstructionSet> $operator<u32> for Ints<S> {
            type Output = Self;
            #[inline(always)]
            fn $function(self, by: u32) -> Self {
                Self { raw: self.simd.$alike(self.raw, by), ..self }
            }
        }

        impl<S: InstructionSet> $operator for Ints<S> {
            type Output = Self;
            #[inline(always)]
            fn $function(self, by: Self) -> Self {
                Self { raw: self.simd.$each(self.raw, by.raw), ..self }
            }
        }
    };
}

shift!(Shl::shl = left, left_each);
shift!(Shr::shr = right, right_each);

impl<S: InstructionSet> AddAssign for Floats<S> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl<S: InstructionSet> Floats<S> {
    /// The vector of these numbers.
    #[inline(always)]
    pub fn load(simd: S, numbers: &[f32; LANES]) -> Self {
        Self { simd, raw: simd.floats(numbers) }
    }

    /// The number in each lane.
    #[inline(always)]
    pub fn to_array(self) -> [f32; LANES] {
        self.simd.array_f(self.raw)
    }

    /// The nearest whole numbers, ties to even. The lanes are at most 2^22 in size.
    #[inline(always)]
    pub fn round(self) -> Self {
        /// 1.5 * 2^23: a sum with it has no bits left for a fraction.
        const ROUNDER: f32 = (3 << 22) as f32;
        (self + ROUNDER) - ROUNDER
    }

    /// `fallback` in place of each NaN.
    #[inline(always)]
    pub fn or(self, fallback: impl Spread<S, Self>) -> Self {
        self.is_number().select(self, fallback)
    }

    /// The sum of the lanes, always in one order: the upper half is added to the lower, four times.
    #[inline(always)]
    pub fn total(self) -> f32 {
        let lanes = self.to_array();
        let [a, b, c, d] =
            std::array::from_fn(|i| (lanes[i] + lanes[i + 8]) + (lanes[i + 4] + lanes[i + 12]));
        (a + c) + (b + d)
    }
}

impl Row {
    /// Loads the row.
    #[inline(always)]
    pub fn get<S: InstructionSet>(&self, simd: S) -> Floats<S> {
        Floats::load(simd, &self.0)
    }

    /// Stores `values` in the row.
    #[inline(always)]
    pub fn set<S: InstructionSet>(&mut self, values: Floats<S>) {
        self.0 = values.to_array();
    }
}

impl<S: InstructionSet> Ints<S> {
    /// The vector of these numbers.
    #[inline(always)]
    pub fn load(simd: S, numbers: &[i32; LANES]) -> Self {
        Self { simd, raw: simd.ints(numbers) }
    }

    /// The number in each lane.
    #[inline(always)]
    pub fn to_array(self) -> [i32; LANES] {
        self.simd.array_i(self.raw)
    }

    /// The lanes in which `self` is less.
    #[inline(always)]
    pub fn below(self, other: impl Spread<S, Self>) -> Mask<S> {
        other.spread(self.simd).above(self)
    }
}

impl<S: InstructionSet> Mask<S> {
    /// The mask that holds in these lanes.
    #[inline(always)]
    pub fn of(simd: S, lanes: LaneSet) -> Self {
        Self { simd, raw: simd.mask(lanes) }
    }

    /// The lanes in which it holds.
    #[inline(always)]
    pub fn lanes(self) -> LaneSet {
        self.simd.lanes(self.raw)
    }

    /// The lanes of `yes` where the mask holds, and elsewhere those of `no`.
    #[inline(always)]
    pub fn select<V: Select<S>>(self, yes: V, no: impl Spread<S, V>) -> V {
        yes.select(self, no.spread(self.simd))
    }

    /// Whether it holds in any lane.
    #[inline(always)]
    pub fn any(self) -> bool {
        self.simd.any(self.raw)
    }
}
