//! The steps of the `fast` codec that another device shares with the CPU, so that its chunks are
//! the same bytes. This is no stable interface.
//!
//! To encode: [`device_bound`] says whether the settings suit; gather the values around the
//! [`sample`], [`Lattice::choose`], and round and difference every value. Then, if the [`Bias`]
//! matters and the chunk is not rewritable, cancel it; code the layers; and [`assemble`]. Values
//! that are all counts (see [`COUNT_LIMIT`]) under `exact_counts` go to the [`crate::Encoder`].

pub use crate::exact_runs::{ExactRuns, Run};
pub use crate::fast::{Bias, Body, Lattice, REACH, Rounded, UNITS_PER_STEP, WIDE};
pub use crate::lorenzo::{Axes, MAX_SITES, Site, sample};
pub use crate::scan::{COUNT_LIMIT, range};
pub use crate::sparse::{LAYERS, SparseParts};
pub use crate::vector::{Isa, ROUNDER};

use crate::stream::{header, is_bulky};
use crate::{Bound, Codec, Covered, Error, Header, Layout, Preset, Settings, Summary, scan};
use amric_core::wire::Put;
use amric_core::{Range, Real};

/// The absolute bound, if these settings have `fast` code the layout's boxes as they are.
pub fn device_bound(layout: &Layout, settings: &Settings) -> Option<f64> {
    let Bound::Abs(bound) = settings.bound else { return None };
    let fast = settings.preset == Preset::Fast || settings.rewritable;
    let drops = settings.covered == Covered::Drop && layout.is_partly_covered();
    (bound > 0.0 && fast && !drops && layout.values() > 0).then_some(bound.min(f64::MAX))
}

/// Replaces `out` with the chunk of these parts, for finite values in `range`. Returns nothing if
/// another codec might be chosen for them, which the [`crate::Encoder`] must then decide.
pub fn assemble<T: Real>(
    layout: &Layout,
    range: Range,
    body: &Body,
    codes: &SparseParts<'_>,
    out: &mut Vec<u8>,
) -> Option<Summary> {
    header::begin(T::PRECISION, layout, false, out);
    let start = out.len();
    body.write::<T>(out);
    codes.write(out);
    if range.min >= range.max || is_bulky::<T>(out.len() - start, layout.values()) {
        return None;
    }
    header::seal(Codec::Fast, false, out);
    let range = scan::plain_zeros(range);
    Some(Summary { range, codec: Codec::Fast, exact: false, dropped: false })
}

/// Replaces `out` with the chunk of a layout, not empty, whose cells all have the bits of `value`.
/// No setting affects it.
pub fn constant<T: Real>(layout: &Layout, value: T, out: &mut Vec<u8>) -> Summary {
    header::begin(T::PRECISION, layout, false, out);
    out.put_real(value);
    header::seal(Codec::Constant, false, out);
    let range = scan::plain_zeros(scan::plain_range(&[value]));
    Summary { range, codec: Codec::Constant, exact: true, dropped: false }
}

/// A `fast` chunk, taken apart but not decoded.
#[derive(Clone, Debug)]
pub struct Parsed<'a> {
    /// The header.
    pub header: Header,
    /// All but the codes.
    pub body: Body,
    /// The codes.
    pub codes: SparseParts<'a>,
}

/// Checks a chunk and takes it apart. Returns nothing unless `fast` codes its boxes as they are, in
/// the precision of `T`, with at most `room` values; the [`crate::Decoder`] takes the others.
///
/// A decoder must still check that each piece ends in its last byte, that each layer has as many
/// bits set as the one below has symbols, and that there is a wide residual for each wide code.
pub fn parse<T: Real>(chunk: &[u8], room: usize) -> Result<Option<Parsed<'_>>, Error> {
    let (header, mut input) = Header::open(chunk)?;
    let cells = header.layout.values();
    let plain = header.codec == Codec::Fast && !header.dropped && !header.logarithmic;
    if !plain || header.precision != T::PRECISION || !(1..=room).contains(&cells) {
        return Ok(None);
    }
    let body = Body::read::<T>(&mut input, cells)?;
    let codes = SparseParts::read(&mut input, cells)?;
    input.finish()?;
    Ok(Some(Parsed { header, body, codes }))
}
