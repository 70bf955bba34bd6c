//! Turns boxes of values into a chunk.

use super::{Error, Layout, header};
use crate::{Codec, Settings};
use amr_core::{Range, Real, View};

/// What the encoder learnt about a chunk.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Summary {
    /// The range of the finite values, dropped ones included.
    pub range: Range,
    /// The codec that was used.
    pub codec: Codec,
    /// Whether every value comes back bit for bit.
    pub exact: bool,
}

/// Encodes chunks, reusing its buffers. Keep one per thread.
#[derive(Default)]
pub struct Encoder {}

impl Encoder {
    /// Replaces `out` with the chunk of `boxes`, which are the views of the layout's boxes.
    pub fn encode<T: Real>(
        &mut self,
        layout: &Layout,
        boxes: &[View<'_, T>],
        _settings: &Settings,
        out: &mut Vec<u8>,
    ) -> Result<Summary, Error> {
        out.clear();
        header::begin(Codec::Raw, T::PRECISION, layout, out);
        let mut range = Range::EMPTY;
        for row in boxes.iter().flat_map(View::rows) {
            out.extend_from_slice(bytemuck::cast_slice(row));
            let finite = row.iter().map(|v| v.to_f64()).filter(|v| v.is_finite());
            range = finite.map(Range::at).fold(range, Range::union);
        }
        header::seal(out);
        Ok(Summary { range, codec: Codec::Raw, exact: true })
    }
}
