//! What a caller chooses, and how names in those choices become fields.

use crate::{Bound, Covered, Error, Hierarchy, Preset, Result};

/// Volume fractions say which cells are inside a body, so they are exact unless they are named.
const EXACT_BY_DEFAULT: [&str; 2] = ["vfrac", "volFrac"];

/// How to compress. Start from [`new`](Self::new) and set what differs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CompressOptions {
    /// The bound of every field that `fields` does not name.
    pub bound: Bound,
    /// Bounds for named fields. A name stands for all fields that bear it, and the last entry
    /// wins. A named field gets its bound even if it is a mask or a volume fraction.
    pub fields: Vec<(String, Bound)>,
    /// `None` is `balanced` on the CPU and `fast` on a GPU.
    pub preset: Option<Preset>,
    /// What becomes of coarse cells under a finer level.
    pub covered: Covered,
    /// Read the archive back and check it against the original before it gets its name.
    pub verify: bool,
    /// Replace an existing archive.
    pub force: bool,
}

/// What one field is asked to keep to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Request {
    pub bound: Bound,
    pub named: bool,
}

impl CompressOptions {
    /// One bound for all fields, and the defaults otherwise.
    pub fn new(bound: Bound) -> Self {
        let (verify, force) = (false, false);
        Self { bound, fields: Vec::new(), preset: None, covered: Covered::Keep, verify, force }
    }

    pub(crate) fn requests(&self, hierarchy: &Hierarchy) -> Result<Vec<Request>> {
        let general = self.bound.checked()?;
        let unnamed = |name: &String| {
            let exact = EXACT_BY_DEFAULT.contains(&name.trim());
            Request { bound: if exact { Bound::Lossless } else { general }, named: false }
        };
        let mut requests: Vec<_> = hierarchy.fields.iter().map(unnamed).collect();
        for (name, bound) in &self.fields {
            for field in fields_named(hierarchy, name)? {
                requests[field] = Request { bound: bound.checked()?, named: true };
            }
        }
        Ok(requests)
    }
}

/// The fields that bear a name. There is at least one.
pub(crate) fn fields_named(hierarchy: &Hierarchy, name: &str) -> Result<Vec<usize>> {
    let all = &hierarchy.fields;
    let found: Vec<_> = (0..all.len()).filter(|&f| all[f].trim() == name.trim()).collect();
    if found.is_empty() {
        return Err(Error::usage(format!("there is no field {name:?}; the fields are {all:?}")));
    }
    Ok(found)
}

/// The kinds of uncompressed plotfile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Format {
    /// AMReX's native folder.
    Plotfile,
    /// One HDF5 file, in Chombo's or AMReX's layout.
    Hdf5,
}

impl Format {
    /// Every format.
    pub const ALL: &'static [Self] = &[Self::Plotfile, Self::Hdf5];

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Plotfile => "plotfile",
            Self::Hdf5 => "hdf5",
        }
    }
}

/// A part of an archive. The default is all of it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Selection {
    /// Only the fields with these names, in this order.
    pub fields: Option<Vec<String>>,
    /// Only the levels up to this one.
    pub max_level: Option<usize>,
}

impl Selection {
    /// The hierarchy of the part, and the number of each of its fields in the whole.
    pub(crate) fn apply(&self, whole: &Hierarchy) -> Result<(Hierarchy, Vec<usize>)> {
        let mut fields: Vec<_> = (0..whole.fields.len()).collect();
        if let Some(names) = &self.fields {
            fields.clear();
            for name in names {
                let mut named = fields_named(whole, name)?;
                named.retain(|field| !fields.contains(field));
                fields.extend(named);
            }
        }
        let mut part = whole.clone();
        part.fields = fields.iter().map(|&field| whole.fields[field].clone()).collect();
        part.levels.truncate(self.max_level.unwrap_or(usize::MAX).saturating_add(1));
        Ok((part, fields))
    }
}

/// How to restore. Start from the default and set what differs.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RestoreOptions {
    /// `None` is the format of the original.
    pub format: Option<Format>,
    /// The fields and levels to restore.
    pub selection: Selection,
    /// Replace an existing file or plotfile.
    pub force: bool,
}
