//! Vectors of sixteen lanes with operators. A number stands for a vector that has it in every lane.

use super::{LANES, LaneSet, Simd};
use std::ops::{Add, AddAssign, BitAnd, BitOr, Div, Mul, Shl, Shr, Sub};

/// A vector of type `V`, or what stands for one.
pub trait Spread<S, V> {
    fn spread(self, simd: S) -> V;
}

/// What [`Mask::select`] works on.
pub trait Select<S: Simd> {
    fn select(self, mask: Mask<S>, other: Self) -> Self;
}

macro_rules! vector {
    ($vector:ident of $raw:ident $(from $number:ty: $splat:ident, $select:ident)?) => {
        #[derive(Clone, Copy)]
        pub struct $vector<S: Simd> {
            pub simd: S,
            raw: S::$raw,
        }

        impl<S: Simd> Spread<S, Self> for $vector<S> {
            #[inline(always)]
            fn spread(self, _: S) -> Self {
                self
            }
        }

        $(impl<S: Simd> Spread<S, $vector<S>> for $number {
            #[inline(always)]
            fn spread(self, simd: S) -> $vector<S> {
                $vector::splat(simd, self)
            }
        }

        impl<S: Simd> Select<S> for $vector<S> {
            #[inline(always)]
            fn select(self, mask: Mask<S>, other: Self) -> Self {
                Self { raw: self.simd.$select(mask.raw, self.raw, other.raw), ..self }
            }
        }

        impl<S: Simd> $vector<S> {
            #[inline(always)]
            pub fn splat(simd: S, number: $number) -> Self {
                Self { simd, raw: simd.$splat(number) }
            }
        })?
    };
}

vector!(Floats of F from f32: splat_f, select_f);
vector!(Ints of I from i32: splat_i, select_i);
vector!(Mask of M);

/// Gives a vector operators, and methods with no other argument or with one of its own type.
macro_rules! methods {
    (
        $vector:ident: $($operator:ident::$function:ident = $operation:ident),*;
        $($unary:ident = $of_one:ident -> $one:ident),*;
        $($binary:ident = $of_two:ident -> $two:ident),*
    ) => {
        $(impl<S: Simd, T: Spread<S, Self>> $operator<T> for $vector<S> {
            type Output = Self;
            #[inline(always)]
            fn $function(self, other: T) -> Self {
                Self { raw: self.simd.$operation(self.raw, other.spread(self.simd).raw), ..self }
            }
        })*

        impl<S: Simd> $vector<S> {
            $(#[inline(always)]
            pub fn $unary(self) -> $one<S> {
                $one { simd: self.simd, raw: self.simd.$of_one(self.raw) }
            })*

            $(#[inline(always)]
            pub fn $binary(self, other: impl Spread<S, Self>) -> $two<S> {
                let Self { simd, raw } = self;
                $two { simd, raw: simd.$of_two(raw, other.spread(simd).raw) }
            })*
        }
    };
}

methods! {
    Floats: Add::add = add_f, Sub::sub = sub_f, Mul::mul = mul_f, Div::div = div_f;
    abs = abs_f -> Floats, is_number = is_number -> Mask, bits = bits -> Ints,
    truncate = truncate -> Ints;
    min = min_f -> Floats, max = max_f -> Floats, above = above_f -> Mask
}
methods! {
    Ints: Add::add = add_i, Sub::sub = sub_i, Mul::mul = mul_i, BitAnd::bitand = and_i,
    BitOr::bitor = or_i;
    float = float -> Floats, reverse = reverse -> Ints;
    min = min_i -> Ints, max = max_i -> Ints, above = above_i -> Mask
}
methods! { Mask: BitAnd::bitand = and_m, BitOr::bitor = or_m;; }

macro_rules! shift {
    ($operator:ident::$function:ident = $alike:ident, $each:ident) => {
        impl<S: Simd> $operator<u32> for Ints<S> {
            type Output = Self;
            #[inline(always)]
            fn $function(self, by: u32) -> Self {
                Self { raw: self.simd.$alike(self.raw, by), ..self }
            }
        }

        impl<S: Simd> $operator for Ints<S> {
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

impl<S: Simd> AddAssign for Floats<S> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl<S: Simd> Floats<S> {
    #[inline(always)]
    pub fn load(simd: S, numbers: &[f32; LANES]) -> Self {
        Self { simd, raw: simd.floats(numbers) }
    }

    #[inline(always)]
    pub fn to_array(self) -> [f32; LANES] {
        self.simd.array_f(self.raw)
    }
}

impl<S: Simd> Ints<S> {
    #[inline(always)]
    pub fn load(simd: S, numbers: &[i32; LANES]) -> Self {
        Self { simd, raw: simd.ints(numbers) }
    }

    #[inline(always)]
    pub fn to_array(self) -> [i32; LANES] {
        self.simd.array_i(self.raw)
    }

    #[inline(always)]
    pub fn below(self, other: impl Spread<S, Self>) -> Mask<S> {
        other.spread(self.simd).above(self)
    }
}

impl<S: Simd> Mask<S> {
    #[inline(always)]
    pub fn of(simd: S, lanes: LaneSet) -> Self {
        Self { simd, raw: simd.mask(lanes) }
    }

    #[inline(always)]
    pub fn lanes(self) -> LaneSet {
        self.simd.lanes(self.raw)
    }

    /// The lanes of `yes` where the mask holds, and elsewhere those of `no`.
    #[inline(always)]
    pub fn select<V: Select<S>>(self, yes: V, no: impl Spread<S, V>) -> V {
        yes.select(self, no.spread(self.simd))
    }

    #[inline(always)]
    pub fn any(self) -> bool {
        self.simd.any(self.raw)
    }
}
