//! Error-bounded codecs for floating-point boxes, and the self-contained chunk that holds their
//! output. This crate is a part of `amric`, which re-exports what is stable.
//!
//! Each module uses only those above it:
//!
//! | Modules | Their job |
//! |---|---|
//! | `floats`, `buffer`, [`simd`] | The floating-point environment, memory and vectors |
//! | [`entropy`], `scan`, `exact_runs`, `lorenzo` | Steps that several codecs share |
//! | `error`, `codec`, [`rms`], `settings`, `layout` | The table of codecs, and what a caller chooses |
//! | [`contract`], `points` | The trait of a codec, and whole numbers that keep to its tolerance |
//! | `verbatim`, `lossless`, `fast`, `balanced`, [`mgard`], [`paper`], [`zfp`] | The codecs |
//! | `pwrel`, `conserve` | What any codec can be wrapped in |
//! | `stream` | The chunk: how it is stored, its [`Encoder`] and its [`Decoder`] |
//! | `parts` | The steps that another device shares with the CPU |

mod balanced;
mod buffer;
mod codec;
mod conserve;
pub mod contract;
#[cfg(test)]
mod dice;
pub mod entropy;
mod error;
mod exact_runs;
mod fast;
mod floats;
mod layout;
mod lorenzo;
mod lossless;
pub mod mgard;
pub mod paper;
#[doc(hidden)]
pub mod parts;
mod points;
mod pwrel;
pub mod rms;
mod scan;
mod settings;
pub mod simd;
mod stream;
mod verbatim;
pub mod zfp;

pub use codec::Codec;
pub use conserve::Sums;
pub use error::Error;
pub use floats::with_default_floats;
pub use layout::{Layout, MAX_CHUNK_VALUES};
pub use settings::{Bound, Covered, Mixed, Preset, Settings};
pub use stream::decoder::Decoder;
pub use stream::encoder::Encoder;
pub use stream::header::Header;
pub use stream::summary::Summary;
