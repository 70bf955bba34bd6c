//! What the device can run: a row for each codec. The CPU does all else.

use crate::codec::contract::DeviceCodec;
use crate::codec::decode::{self, Opened};
use crate::codec::encode;
use crate::error::Result;
use crate::fast::codec::Fast;
use crate::kernels::general::GENERAL;
use crate::kernels::program::Program;
use crate::mgard::codec::Mgard;
use crate::pipeline::runner::Pipeline;
use crate::zfp::codec::Zfp;
use amric_backend::{Chunk, EncodeJob, Error};
use amric_kernels::parts::{self, Method, Storage};
use amric_kernels::{Codec, Header, Preset};

/// The first row's preset is the device's default.
pub(crate) const CODECS: &[Row] = &[
    Row::of::<Fast>(Some(Preset::Fast), |method| {
        matches!(method, Method::Absolute { preset: Preset::Fast, .. })
    }),
    Row::of::<Mgard>(Some(Preset::Mgard), |method| {
        matches!(method, Method::Absolute { preset: Preset::Mgard, .. } | Method::Rms { .. })
    }),
    Row::of::<Zfp>(None, |method| matches!(method, Method::Rate { .. })),
];

type Encode = fn(&mut Pipeline, Vec<&EncodeJob<'_>>) -> Result<Vec<Option<Chunk>>>;
type Decode = fn(&mut Pipeline, Vec<Opened<'_, '_>>) -> Result<Vec<Option<Header>>>;

pub(crate) struct Row {
    pub(crate) codec: Codec,
    /// The preset that selects the codec, unless only a bound does.
    preset: Option<Preset>,
    /// Whether the kernels encode by this method.
    runs: fn(Method) -> bool,
    program: &'static Program,
    pub(crate) encode: Encode,
    pub(crate) decode: Decode,
}

impl Row {
    const fn of<C: DeviceCodec>(preset: Option<Preset>, runs: fn(Method) -> bool) -> Self {
        Self {
            codec: C::CODEC,
            preset,
            runs,
            program: C::PROGRAM,
            encode: encode::encode::<C>,
            decode: decode::decode::<C>,
        }
    }

    /// Whether the job is for this codec's kernels, unless its values turn out to be special.
    pub(crate) fn takes(&self, job: &EncodeJob<'_>) -> bool {
        // Every field is named, so that a new way to store chunks cannot be overlooked here.
        let Storage { method, dropped, conserve } =
            parts::choose(job.layout, &job.settings, parts::Survey::default());
        !dropped && conserve.is_none() && (self.runs)(method)
    }
}

/// The preset to use if the caller chose this one, or none.
pub(crate) fn preset(chosen: Option<Preset>) -> Result<Preset> {
    let presets = CODECS.iter().filter_map(|row| row.preset);
    presets.clone().find(|&preset| chosen.is_none_or(|chosen| chosen == preset)).ok_or_else(|| {
        let names: Vec<_> = presets.map(|preset| format!("`{}`", preset.name())).collect();
        Error::Unsupported(format!("the preset {}", names.join(" or ")))
    })
}

/// All kernels, for the tests that compile and sabotage them.
pub fn programs() -> impl Iterator<Item = &'static Program> {
    std::iter::once(&GENERAL).chain(CODECS.iter().map(|row| row.program))
}
