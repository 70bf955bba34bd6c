//! What an archive is given beside its contents.

use crate::options::CompressOptions;
use amric_archive::format::{Member, Provenance};
use std::path::Path;

#[derive(Clone)]
pub struct Label {
    pub provenance: Provenance,
    /// The other archives of a run, if this one holds the rest of its folder.
    pub members: Option<Vec<Member>>,
    /// The share of parity.
    pub parity: f64,
}

impl Label {
    /// The label of an archive of `input`, or of a simulation's memory.
    pub fn new(input: Option<&Path>, options: &CompressOptions) -> Self {
        // However the path is spelt, the archive has the same bytes.
        let real = input.and_then(|input| input.canonicalize().ok()).unwrap_or_default();
        let provenance = Provenance {
            version: env!("CARGO_PKG_VERSION").into(),
            source: real.file_name().unwrap_or_default().to_string_lossy().into(),
            options: options.flags(),
        };
        Self { provenance, members: None, parity: options.parity }
    }
}
