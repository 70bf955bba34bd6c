//! Declares constants and records once, for Rust and for CUDA, so that the two cannot drift apart.

use bytemuck::{Pod, Zeroable};
use std::marker::PhantomData;

/// The CUDA names of what the records are made of.
pub(super) const PRELUDE: &str = "\
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using i32 = int;
using i64 = long long;
using f64 = double;
template <class T> using Ptr = T *;
template <class T, u32 N> using Array = T[N];
";

/// An array, written so that C++ can read it too.
pub(crate) type Array<T, const N: usize> = [T; N];

/// A device address.
#[repr(transparent)]
pub(crate) struct Ptr<T>(u64, PhantomData<fn() -> T>);

impl<T> Ptr<T> {
    pub(crate) fn new(address: u64) -> Self {
        Self(address, PhantomData)
    }

    pub(crate) fn address(self) -> u64 {
        self.0
    }

    /// The address `items` further on.
    pub(crate) fn skip(self, items: usize) -> Self {
        Self::new(self.0 + (items * size_of::<T>()) as u64)
    }

    pub(crate) fn cast<U>(self) -> Ptr<U> {
        Ptr::new(self.0)
    }
}

impl<T> Clone for Ptr<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Ptr<T> {}
// SAFETY: this is a `u64`.
unsafe impl<T> Zeroable for Ptr<T> {}
// SAFETY: this is a `u64`.
unsafe impl<T: 'static> Pod for Ptr<T> {}

/// Declares `usize` constants, which are `u32` in CUDA, and a function that gives their source.
macro_rules! constants {
    ($($(#[$doc:meta])* const $name:ident = $value:expr;)*) => {
        $($(#[$doc])* pub(crate) const $name: usize = $value;)*

        pub(super) fn constants() -> String {
            [$(format!("constexpr u32 {} = {};\n", stringify!($name), $name)),*].concat()
        }
    };
}

/// Declares structs without padding, and a constant that holds their source.
macro_rules! records {
    ($(
        $(#[$doc:meta])*
        struct $name:ident { $($(#[$about:meta])* $field:ident: $type:ty,)* }
    )*) => {
        $(
            $(#[$doc])*
            #[repr(C)]
            #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
            pub(crate) struct $name { $($(#[$about])* pub(crate) $field: $type,)* }
        )*

        pub(super) const RECORDS: &str = concat!($(
            "struct ", stringify!($name), " {\n",
            $(stringify!($type), " ", stringify!($field), ";\n",)*
            "};\n",
        )*);
    };
}

pub(crate) use {constants, records};
