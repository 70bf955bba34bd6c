//! The steps that another device shares with the CPU, so that its chunks are the same bytes. This
//! is no stable interface.
//!
//! To encode, a device surveys the values, has [`choose`] say how they are to be stored, writes the
//! codec's body, and has [`seal`] make the chunk. To decode, it has [`open`] find the body. What it
//! has no kernels for goes to the [`Encoder`](crate::Encoder) or the [`Decoder`](crate::Decoder).
//!
//! For `fast`: gather the values around the [`sample`], [`Lattice::choose`], and round and
//! difference every value. Then, if the [`Bias`] matters and is to be cancelled, cancel it; code the
//! layers; and [`assemble`].

pub use crate::contract::{Encoded, Tolerance};
pub use crate::entropy::sparse::{LAYERS, SparseParts};
pub use crate::exact_runs::{ExactRun, ExactRuns};
pub use crate::fast::{Bias, Body, Lattice, MAX_ORIGIN, REACH, Rounded, UNITS_PER_STEP, WIDE};
pub use crate::lorenzo::{Axes, MAX_SITES, Site, sample};
pub use crate::scan::{COUNT_LIMIT, from_bits, range};
pub use crate::simd::{Isa, ROUNDER};
pub use crate::stream::storage::{Method, Storage, Survey, choose};

use crate::codec::Codec;
use crate::error::Error;
use crate::layout::Layout;
use crate::scan;
use crate::settings::{Preset, Settings};
use crate::stream::header::{self, Header, Wrapping};
use crate::stream::storage::is_bulky;
use crate::stream::summary::Summary;
use crate::verbatim::Constant;
use amric_core::wire::Reader;
use amric_core::{Range, Real};

/// The absolute bound, if these settings have `fast` code the layout's boxes as they are.
pub fn device_bound(layout: &Layout, settings: &Settings) -> Option<f64> {
    let storage = choose(layout, settings, Survey::default());
    let Method::Absolute { preset: Preset::Fast, bound, .. } = storage.method else { return None };
    (!storage.dropped && storage.conserve.is_none()).then_some(bound)
}

/// Replaces `out` with the chunk of all the layout's cells whose lossy body `write` appends. Returns
/// nothing if they might be stored exactly instead, which the encoder must then decide.
pub fn seal<T: Real>(
    layout: &Layout,
    codec: Codec,
    encoded: Encoded,
    write: impl FnOnce(&mut Vec<u8>),
    out: &mut Vec<u8>,
) -> Option<Summary> {
    header::begin(T::PRECISION, layout, false, out);
    let start = out.len();
    write(out);
    let range = scan::plain_zeros(encoded.range);
    if range.min >= range.max || is_bulky::<T>(out.len() - start, layout.values()) {
        return None;
    }
    header::seal(codec, Wrapping::default(), out);
    Some(Summary::lossy(codec, Encoded { range, ..encoded }))
}

/// [`seal`] for the parts of `fast`, and finite values in `range`.
pub fn assemble<T: Real>(
    layout: &Layout,
    range: Range,
    body: &Body,
    codes: &SparseParts<'_>,
    out: &mut Vec<u8>,
) -> Option<Summary> {
    let write = |out: &mut Vec<u8>| {
        body.write::<T>(out);
        codes.write(out);
    };
    seal::<T>(layout, Codec::Fast, Encoded::new(range), write, out)
}

/// Replaces `out` with the chunk of a layout, not empty, whose cells all have the bits of `value`.
/// No setting affects its bytes.
pub fn constant<T: Real>(layout: &Layout, value: T, out: &mut Vec<u8>) -> Summary {
    header::begin(T::PRECISION, layout, false, out);
    let encoded = Constant::write(value, out);
    header::seal(Codec::Constant, Wrapping::default(), out);
    Summary::exact(Codec::Constant, encoded)
}

/// Checks a chunk, and gives its header and its codec's body. Gives nothing unless that body is all
/// there is, and holds the boxes as they are, in the precision of `T`, with 1 to `room` values.
pub fn open<T: Real>(chunk: &[u8], room: usize) -> Result<Option<(Header, Reader<'_>)>, Error> {
    let (header, body) = Header::open(chunk)?;
    let plain = !header.dropped && header.wrapping() == Wrapping::default();
    let fits = header.precision == T::PRECISION && (1..=room).contains(&header.layout.values());
    Ok((plain && fits).then_some((header, body)))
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

/// Takes apart a `fast` chunk that [`open`] accepts.
///
/// A decoder must still check that each piece ends in its last byte, that each layer has as many
/// bits set as the one below has symbols, and that there is a wide residual for each wide code.
pub fn parse<T: Real>(chunk: &[u8], room: usize) -> Result<Option<Parsed<'_>>, Error> {
    let opened = open::<T>(chunk, room)?.filter(|(header, _)| header.codec == Codec::Fast);
    let Some((header, mut input)) = opened else { return Ok(None) };
    let cells = header.layout.values();
    let body = Body::read::<T>(&mut input, cells)?;
    let codes = SparseParts::read(&mut input, cells)?;
    input.finish()?;
    Ok(Some(Parsed { header, body, codes }))
}
