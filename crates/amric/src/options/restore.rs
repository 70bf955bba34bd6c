//! What a caller chooses to restore, and in which form.

use super::names::fields_named;
use crate::error::Result;
use amric_archive::format::Origin;
use amric_core::Hierarchy;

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

    /// The format of an archive's original, if it had one.
    pub(crate) fn of(origin: &Origin) -> Option<Self> {
        match origin {
            Origin::Memory => None,
            Origin::Folder(_) => Some(Self::Plotfile),
            Origin::File { .. } => Some(Self::Hdf5),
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
    /// Only the species of particles with these names or patterns. `None` is all of them if nothing
    /// else is left out, and otherwise none.
    pub species: Option<Vec<String>>,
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
