//! What the encoder tells its caller.

use crate::codec::Codec;
use crate::conserve::Sums;
use crate::contract::Encoded;
use crate::rms::SquaredErrors;
use amric_core::Range;

/// What the encoder learnt about a chunk.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Summary {
    /// The range of the finite values, dropped ones included. A zero at either end is +0.
    pub range: Range,
    /// The codec that was used.
    pub codec: Codec,
    /// Whether every value comes back bit for bit.
    pub exact: bool,
    /// Whether covered cells were left out.
    pub dropped: bool,
    /// The largest error of any stored value, if the codec has measured it.
    pub largest_error: Option<f64>,
    /// The squared errors of the stored values, if `mgard` has coded them under [`Bound::Rms`](crate::Bound::Rms).
    /// Under that bound any other codec leaves no error above the limit.
    pub squared_errors: Option<SquaredErrors>,
    /// The chunk's sums, if they were to be [conserved](crate::Settings::conserve).
    pub sums: Option<Sums>,
}

impl Summary {
    /// For a chunk of all cells, which may have changed.
    pub(crate) fn lossy(codec: Codec, encoded: Encoded) -> Self {
        let Encoded { range, largest_error, squared_errors, variant } = encoded;
        Self {
            range,
            codec: variant.unwrap_or(codec),
            exact: false,
            dropped: false,
            largest_error,
            squared_errors,
            sums: None,
        }
    }

    /// For a chunk of all cells, bit for bit.
    pub(crate) fn exact(codec: Codec, encoded: Encoded) -> Self {
        Self { exact: true, ..Self::lossy(codec, encoded) }
    }
}
