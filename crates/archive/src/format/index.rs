//! The index: a version, and then the sections that say what an archive holds.

use super::catalog::Catalog;
use super::member::Member;
use super::mesh::MeshIndex;
use super::provenance::Provenance;
use super::record::StoredBound;
use super::section::{Necessity, Section, Unreadable, list, text};
use super::species::SpeciesIndex;
use amric_core::wire::{Malformed, Put, Reader};
use amric_plotfile::Outline;
use std::sync::Arc;

/// The version of the archive format that this release writes, and the latest that it reads.
pub const VERSION: u64 = 2;

const MESH: &str = "mesh";
const OMITTED: &str = "omitted";
const ORIGINAL_BYTES: &str = "size";
const PROVENANCE: &str = "provenance";
const RUN: &str = "run";
const SPECIES: &str = "species";
const STALE_TABLES: &str = "stale";
const SUBJECT: &str = "subject";

/// What was archived. All but a plotfile have a blank for their own mesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// A plotfile, or the like of one that a simulation handed over.
    Plotfile,
    /// A checkpoint, whose MultiFabs are all extra meshes.
    Checkpoint,
    /// An output with particles and no mesh.
    Particles,
    /// Any other files.
    Files,
}

impl Subject {
    const ALL: [Self; 4] = [Self::Plotfile, Self::Checkpoint, Self::Particles, Self::Files];

    /// Its name, which is also what is stored.
    pub fn name(self) -> &'static str {
        match self {
            Self::Plotfile => "plotfile",
            Self::Checkpoint => "checkpoint",
            Self::Particles => "particles",
            Self::Files => "files",
        }
    }

    fn read(mut input: Reader<'_>) -> Result<Self, Unreadable> {
        let name = text(&mut input)?;
        let known = Self::ALL.into_iter().find(|subject| subject.name() == name);
        known.ok_or_else(|| Unreadable::Newer(format!("the subject {name:?}")))
    }
}

/// What an archive holds, whatever its version.
#[derive(Clone, Debug, PartialEq)]
pub struct Index<B> {
    /// The version that it was read from.
    pub version: u64,
    /// The plotfile's own mesh, and then the extra ones. Readers of each share it.
    pub meshes: Vec<Arc<MeshIndex<B>>>,
    /// The species of particles.
    pub species: Vec<Arc<SpeciesIndex<B>>>,
    /// What was archived.
    pub subject: Subject,
    /// The names of the original's fields that were left out.
    pub omitted: Vec<String>,
    /// The size of all the original's files, if there was one and the archive records it.
    pub original_bytes: Option<u64>,
    /// What wrote it, if it says so.
    pub provenance: Option<Provenance>,
    /// The other archives of a run, if this one holds the rest of its folder.
    pub members: Option<Vec<Member>>,
    /// The meshes that were exact in an earlier archive, and whose tables of extremes among the side
    /// bytes are therefore the original's.
    pub stale_tables: Vec<usize>,
}

impl<B> Index<B> {
    /// The size of the extra meshes' values and of the particles, uncompressed.
    pub fn other_raw_bytes(&self) -> u64 {
        let extras = self.meshes[1..].iter().map(|mesh| mesh.hierarchy.raw_bytes());
        let species = self.species.iter().map(|stored| stored.species.raw_bytes());
        extras.chain(species).fold(0, u64::saturating_add)
    }

    /// The size of their chunks.
    pub fn other_stored_bytes(&self) -> u64 {
        let extras = self.meshes[1..].iter().map(|mesh| mesh.stored_bytes());
        let species = self.species.iter().map(|species| species.stored_bytes());
        extras.chain(species).fold(0, u64::saturating_add)
    }

    /// The meshes and species, as the recipe of a folder needs them.
    pub fn outline(&self) -> Outline<'_> {
        Outline {
            main: (self.subject == Subject::Plotfile).then(|| &self.meshes[0].hierarchy),
            extras: self.meshes[1..].iter().map(|mesh| &mesh.hierarchy).collect(),
            species: self.species.iter().map(|stored| &stored.species).collect(),
        }
    }
}

impl<B: StoredBound> Index<B> {
    /// The index of a new archive with no more than its own mesh.
    pub fn new(mesh: MeshIndex<B>) -> Self {
        Self::with_meshes(vec![mesh.into()])
    }

    fn with_meshes(meshes: Vec<Arc<MeshIndex<B>>>) -> Self {
        Self {
            version: VERSION,
            meshes,
            species: Vec::new(),
            subject: Subject::Plotfile,
            omitted: Vec::new(),
            original_bytes: None,
            provenance: None,
            members: None,
            stale_tables: Vec::new(),
        }
    }

    /// The keys of all that it lists.
    pub fn catalog(&self) -> Catalog {
        let mut catalog = Catalog::default();
        for mesh in &self.meshes {
            catalog.add_mesh(&mesh.hierarchy, &mesh.plan);
        }
        for species in &self.species {
            catalog.add_species(species.chunks.len());
        }
        catalog
    }

    /// The stored form, in the latest version.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Vec::new();
        out.put_varint(VERSION);
        for mesh in &self.meshes {
            Section::write(&mut out, MESH, Necessity::Required, |body| mesh.write(body));
        }
        for species in &self.species {
            Section::write(&mut out, SPECIES, Necessity::Required, |body| species.write(body));
        }
        if !self.omitted.is_empty() {
            Section::write(&mut out, OMITTED, Necessity::Required, |body| {
                self.omitted.iter().for_each(|name| body.put_block(name.as_bytes()));
            });
        }
        if let Some(bytes) = self.original_bytes {
            Section::write(&mut out, ORIGINAL_BYTES, Necessity::Ignorable, |b| b.put_varint(bytes));
        }
        if let Some(provenance) = &self.provenance {
            Section::write(&mut out, PROVENANCE, Necessity::Ignorable, |b| provenance.write(b));
        }
        if let Some(members) = &self.members {
            Section::write(&mut out, RUN, Necessity::Ignorable, |b| Member::write_all(members, b));
        }
        for &mesh in &self.stale_tables {
            Section::write(&mut out, STALE_TABLES, Necessity::Ignorable, |body| {
                body.put_varint(mesh as u64);
            });
        }
        if self.subject != Subject::Plotfile {
            let name = self.subject.name().as_bytes();
            Section::write(&mut out, SUBJECT, Necessity::Required, |body| body.put_block(name));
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
        let mut index = Self::with_meshes(Vec::new());
        while !input.rest().is_empty() {
            let Section { tag, necessity, mut body } = Section::read(&mut input)?;
            match (tag.as_str(), necessity) {
                (MESH, _) => index.meshes.push(MeshIndex::read(body, VERSION)?.into()),
                (SPECIES, _) => index.species.push(SpeciesIndex::read(body, VERSION)?.into()),
                (OMITTED, _) => index.omitted = list(body, text)?,
                (ORIGINAL_BYTES, _) => index.original_bytes = Some(body.varint()?),
                (SUBJECT, _) => index.subject = Subject::read(body)?,
                (PROVENANCE, _) => index.provenance = Some(Provenance::read(body)?),
                (RUN, _) => index.members = Some(Member::read_all(body)?),
                (STALE_TABLES, _) => {
                    let last = index.meshes.len().saturating_sub(1);
                    index.stale_tables.push(body.at_most(last)?);
                }
                (_, Necessity::Ignorable) => {}
                (_, Necessity::Required) => {
                    return Err(Unreadable::Newer(format!("the section {tag:?}")));
                }
            }
        }
        if index.meshes.is_empty() {
            return Err(Malformed("it has no mesh").into());
        }
        Ok(index)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::{NeedRecord, Plan, Record};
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
            largest_error: Some(1e-3),
            needs: vec![NeedRecord { measure: "integral".into(), limit: 1e-6, measured: 2e-9 }],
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
