//! The checks, by name.

mod pipeline;
mod refusals;
mod shapes;
mod values;

use crate::compare::{both_ways, ensure};
use crate::{Result, sample};
use amric_gpu::{Backend, Cuda};

type Check = fn(&mut Cuda) -> Result;

pub const CHECKS: [(&str, Check); 13] = [
    ("one-chunk", shapes::one_chunk),
    ("shapes", shapes::random),
    ("many-chunks", shapes::many_chunks),
    ("huge-box", shapes::huge_box),
    ("values", values::pitfalls),
    ("settings", values::settings),
    ("plotfile", plotfile),
    ("batches", pipeline::batches),
    ("streaming", pipeline::streaming),
    ("benchmark", pipeline::benchmark),
    ("damage", refusals::damage),
    ("misuse", refusals::misuse),
    ("large", shapes::large),
];

fn plotfile(cuda: &mut Cuda) -> Result {
    let (folder, before) = (sample::nyx32()?, cuda.statistics().cpu_chunks);
    for relative in [1e-2, 1e-3, 1e-5] {
        both_ways(cuda, &sample::read(folder.path(), relative)?)?;
    }
    ensure(cuda.statistics().cpu_chunks == before, || "the CPU coded some chunks".into())
}
