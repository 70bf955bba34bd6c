//! Bounds and the other choices of how to compress.

use crate::pointers::{create, free, give, one_mut, text};
use crate::status::{amric_status, status, usage};
use amric::{Bound, CompressOptions, Result};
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
/// A bound that a kind and one size cannot express. It is given and told only as text.
pub const AMRIC_OTHER_BOUND: amric_bound = 4;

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
        Bound::Lossless => (AMRIC_LOSSLESS, 0.0),
        _ => (AMRIC_OTHER_BOUND, f64::NAN),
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
        match text(words, "the bound")?.parse()? {
            bound @ (Bound::Rel(_) | Bound::Abs(_) | Bound::PwRel(_) | Bound::Lossless) => {
                give_bound(bound, kind, size);
                Ok(())
            }
            bound => Err(usage(format!("{bound} has no kind; give it to amric_options_set"))),
        }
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

/// Sets any option of `amric compress` from text. The name is its flag without the dashes, such as
/// "preset", "covered" or "field", and "bound" takes a whole bound. A flag without a value takes
/// "yes" or "no", and one that may be repeated adds an entry each time.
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
        options.set(name, value)
    })
}

/// Frees options. NULL is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amric_options_free(options: *mut amric_options) {
    // SAFETY: the header's contract.
    unsafe { free(options) }
}
