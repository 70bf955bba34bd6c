//! Bounds and the other choices of how to compress.

use crate::pointers::{create, free, give, one_mut, text};
use crate::status::{amric_status, status, usage};
use amric::{Bound, CompressOptions, Covered, Preset, Result};
use std::ffi::{c_char, c_int};

/// What the size of a bound means. A size of 0 is lossless.
pub type amric_bound = c_int;

/// Every bit is kept. The size is ignored.
pub const AMRIC_LOSSLESS: amric_bound = 0;
/// A distance.
pub const AMRIC_ABS: amric_bound = 1;
/// A fraction of each value. Zeros and signs are exact.
pub const AMRIC_PWREL: amric_bound = 2;
/// A fraction of the field's finite range over all levels and ranks.
pub const AMRIC_REL: amric_bound = 3;

/// How to compress.
pub struct amric_options(pub CompressOptions);

fn bound(kind: amric_bound, size: f64) -> Result<Bound> {
    match kind {
        AMRIC_LOSSLESS => Ok(Bound::Lossless),
        AMRIC_ABS => Ok(Bound::Abs(size)),
        AMRIC_PWREL => Ok(Bound::PwRel(size)),
        AMRIC_REL => Ok(Bound::Rel(size)),
        _ => Err(usage(format!("{kind} is no kind of bound"))),
    }
    // Parsing checks the size, and the text of a bound is exact.
    .and_then(|bound| bound.to_string().parse())
}

pub unsafe fn give_bound(bound: Bound, kind: *mut amric_bound, size: *mut f64) {
    let parts = match bound {
        Bound::Abs(size) => (AMRIC_ABS, size),
        Bound::PwRel(size) => (AMRIC_PWREL, size),
        Bound::Rel(size) => (AMRIC_REL, size),
        _ => (AMRIC_LOSSLESS, 0.0),
    };
    // SAFETY: promised by the caller.
    unsafe {
        give(kind, parts.0);
        give(size, parts.1);
    }
}

/// Reads "rel:X", "abs:X", "pwrel:X" or "lossless", as in an input deck.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_parse_bound(
    words: *const c_char,
    kind: *mut amric_bound,
    size: *mut f64,
) -> amric_status {
    // SAFETY: the header's contract.
    status(|| unsafe {
        text(words, "the bound")?.parse().map(|bound| give_bound(bound, kind, size))
    })
}

/// Makes options with one bound for all fields. Masks, counts, vfrac and volFrac stay exact.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_options_new(
    kind: amric_bound,
    size: f64,
    options: *mut *mut amric_options,
) -> amric_status {
    // SAFETY: the header's contract.
    unsafe { create(options, || Ok(amric_options(CompressOptions::new(bound(kind, size)?)))) }
}

/// Gives the fields of this name a bound of their own. An unknown name fails the write.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_options_set_field_bound(
    options: *mut amric_options,
    name: *const c_char,
    kind: amric_bound,
    size: f64,
) -> amric_status {
    status(|| {
        // SAFETY: the header's contract.
        let (options, name) = unsafe { (one_mut(options, "options")?, text(name, "name")?) };
        options.0.fields.push((name.into(), bound(kind, size)?));
        Ok(())
    })
}

/// Makes one choice, in the words of the command line:
///   "preset"   "balanced" (the default on the CPU), "fast" (on a GPU), "sz-lr" or "sz-interp"
///   "covered"  "keep" (the default), or "drop" coarse cells under a finer level
///   "force"    "no" (the default), or "yes" to replace an existing archive
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_options_set(
    options: *mut amric_options,
    name: *const c_char,
    value: *const c_char,
) -> amric_status {
    status(|| {
        // SAFETY: the header's contract.
        let (amric_options(options), name, value) =
            unsafe { (one_mut(options, "options")?, text(name, "name")?, text(value, "value")?) };
        match name {
            "preset" => options.preset = Some(choose(value, Preset::ALL, Preset::name)?),
            "covered" => options.covered = choose(value, Covered::ALL, Covered::name)?,
            "force" => options.force = choose(value, &["no", "yes"], |word| word)? == "yes",
            _ => return Err(usage(format!("{name:?} is not preset, covered or force"))),
        }
        Ok(())
    })
}

fn choose<T: Copy>(word: &str, all: &[T], name: fn(T) -> &'static str) -> Result<T> {
    let names: Vec<_> = all.iter().copied().map(name).collect();
    let found = names.iter().position(|&name| name == word).map(|place| all[place]);
    found.ok_or_else(|| usage(format!("{word:?} is not one of {names:?}")))
}

/// Frees options. NULL is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_options_free(options: *mut amric_options) {
    // SAFETY: the header's contract.
    unsafe { free(options) }
}
