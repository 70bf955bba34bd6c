//! The checks, by name.

mod mgard;
mod pipeline;
mod refusals;
mod shapes;
mod values;
mod zfp;

use crate::outcome::Result;
use amric_gpu::Cuda;

type Check = fn(&mut Cuda) -> Result;

/// A check named `CODEC-chunk` is the least work that needs every barrier in that codec's kernels.
pub const CHECKS: &[(&str, Check)] = &[
    ("fast-chunk", shapes::one_chunk),
    ("shapes", shapes::random),
    ("many-chunks", shapes::many_chunks),
    ("huge-box", shapes::huge_box),
    ("values", values::pitfalls),
    ("settings", values::settings),
    ("plotfile", values::plotfile),
    ("mgard-chunk", mgard::one_chunk),
    ("mgard", mgard::shapes_and_values),
    ("mgard-damage", mgard::damage),
    ("zfp-chunk", zfp::one_chunk),
    ("zfp", zfp::shapes_and_values),
    ("zfp-damage", zfp::damage),
    ("batches", pipeline::batches),
    ("encode-batches", pipeline::encode_batches),
    ("decode-batches", pipeline::decode_batches),
    ("streaming", pipeline::streaming),
    ("benchmark", pipeline::benchmark),
    ("damage", refusals::damage),
    ("misuse", refusals::misuse),
    ("large", shapes::large),
    ("mgard-large", mgard::large),
    ("zfp-large", zfp::large),
];
