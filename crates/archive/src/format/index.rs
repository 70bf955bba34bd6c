//! The index: a version, and then the sections that say what an archive holds.

use super::catalog::Catalog;
use super::mesh::MeshIndex;
use super::record::StoredBound;
use super::section::{Necessity, Section, Unreadable};
use amric_core::wire::{Malformed, Put, Reader};
use std::sync::Arc;

/// The version of the archive format that this release writes, and the latest that it reads.
pub const VERSION: u64 = 2;

const MESH: &str = "mesh";

/// What an archive holds, whatever its version.
#[derive(Clone, Debug, PartialEq)]
pub struct Index<B> {
    /// The version that it was read from.
    pub version: u64,
    /// The plotfile's own mesh, and then the extra ones. Readers of each share it.
    pub meshes: Vec<Arc<MeshIndex<B>>>,
}

impl<B: StoredBound> Index<B> {
    /// The index of a new archive with no more than its own mesh.
    pub fn new(mesh: MeshIndex<B>) -> Self {
        Self { version: VERSION, meshes: vec![mesh.into()] }
    }

    /// The keys of all that it lists.
    pub fn catalog(&self) -> Catalog {
        let mut catalog = Catalog::default();
        self.meshes.iter().for_each(|mesh| catalog.add_mesh(&mesh.hierarchy, &mesh.plan));
        catalog
    }

    /// The stored form, in the latest version.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Vec::new();
        out.put_varint(VERSION);
        for mesh in &self.meshes {
            Section::write(&mut out, MESH, Necessity::Required, |body| mesh.write(body));
        }
        out
    }

    /// Reads the stored form of any version.
    pub fn read(bytes: &[u8]) -> Result<Self, Unreadable> {
        let mut input = Reader::new(bytes);
        match input.varint()? {
            1 => Ok(Self { version: 1, ..Self::new(MeshIndex::read(input, 1)?) }),
            VERSION => Self::read_sections(input),
            other => Err(Unreadable::Newer(format!("format version {other}"))),
        }
    }

    fn read_sections(mut input: Reader<'_>) -> Result<Self, Unreadable> {
        let mut meshes = Vec::new();
        while !input.rest().is_empty() {
            let Section { tag, necessity, body } = Section::read(&mut input)?;
            match (tag.as_str(), necessity) {
                (MESH, _) => meshes.push(MeshIndex::read(body, VERSION)?.into()),
                (_, Necessity::Ignorable) => {}
                (_, Necessity::Required) => {
                    return Err(Unreadable::Newer(format!("the section {tag:?}")));
                }
            }
        }
        if meshes.is_empty() {
            return Err(Malformed("it has no mesh").into());
        }
        Ok(Self { version: VERSION, meshes })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::{Plan, Record};
    use amric_core::{Hierarchy, IndexBox, Level, Precision, Range};

    fn sample() -> Index<String> {
        let domain = IndexBox::new([0; 3], [7; 3]);
        let level = Level {
            domain,
            boxes: vec![domain],
            ghost: [0; 3],
            nodal: [false; 3],
            precision: Precision::F32,
            cell_size: [0.125; 3],
            step: 3,
        };
        let hierarchy = Hierarchy {
            dims: 3,
            fields: vec!["density".into()],
            time: 0.5,
            prob_lo: [0.0; 3],
            prob_hi: [1.0; 3],
            coordinate_system: 0,
            levels: vec![level],
        };
        let record = Record {
            bound: "rel:1e-3".into(),
            resolved: "abs:2e-3".into(),
            range: Range { min: 1.0, max: 3.0 },
            stored_bytes: 99,
            exact: false,
        };
        Index::new(MeshIndex {
            name: String::new(),
            plan: Plan::of(&hierarchy),
            hierarchy,
            preset: "fast".into(),
            dropped: false,
            fields: vec![record],
        })
    }

    fn with_later_section(necessity: Necessity) -> Result<Index<String>, Unreadable> {
        let mut bytes = sample().to_bytes();
        Section::write(&mut bytes, "later", necessity, |body| body.extend([1, 2, 3]));
        Index::read(&bytes)
    }

    #[test]
    fn an_unknown_section_is_skipped_if_it_is_ignorable() {
        assert_eq!(with_later_section(Necessity::Ignorable), Ok(sample()));
    }

    #[test]
    fn an_unknown_section_is_named_if_it_is_required() {
        let expected = Unreadable::Newer("the section \"later\"".into());
        assert_eq!(with_later_section(Necessity::Required), Err(expected));
    }

    #[test]
    fn a_later_version_is_named() {
        let expected = Unreadable::Newer("format version 3".into());
        assert_eq!(Index::<String>::read(&[3]), Err(expected));
    }

    #[test]
    fn no_beginning_of_an_index_reads_as_one() {
        let bytes = sample().to_bytes();
        assert!((0..bytes.len()).all(|cut| Index::<String>::read(&bytes[..cut]).is_err()));
    }
}
