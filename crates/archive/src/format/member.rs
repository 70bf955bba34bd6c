//! The list of a run's archives, which the archive of the rest of its folder holds.

use super::section::Parsed;
use amric_core::wire::{Malformed, Put, Reader};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

/// A plotfile or checkpoint of a run, which has an archive of its own.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Member {
    /// Its path in the run's folder.
    pub original: PathBuf,
    /// The path of its archive in the folder of those.
    pub archive: PathBuf,
}

impl Member {
    pub(super) fn write_all(members: &[Self], out: &mut Vec<u8>) {
        for path in members.iter().flat_map(|member| [&member.original, &member.archive]) {
            out.put_block(path.as_os_str().as_bytes());
        }
    }

    /// Reads all of `input`.
    pub(super) fn read_all(mut input: Reader<'_>) -> Parsed<Vec<Self>> {
        let mut members = Vec::new();
        while !input.rest().is_empty() {
            let original = inner_path(&mut input)?;
            members.push(Self { original, archive: inner_path(&mut input)? });
        }
        Ok(members)
    }
}

fn inner_path(input: &mut Reader<'_>) -> Parsed<PathBuf> {
    let path = Path::new(OsStr::from_bytes(input.block()?));
    let is_inner = path.components().all(|step| matches!(step, Component::Normal(_)));
    if is_inner && path != "" { Ok(path.into()) } else { Err(Malformed("a path leaves its run")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_paths_that_stay_inside_are_read() {
        let reads = |path: &str| {
            let mut bytes = Vec::new();
            Member::write_all(&[Member { original: path.into(), archive: "a".into() }], &mut bytes);
            Member::read_all(Reader::new(&bytes)).is_ok()
        };
        assert!(reads("diags/plt00010"));
        assert!(!["", ".", "..", "/plt", "diags/../../plt"].into_iter().any(reads));
    }
}
