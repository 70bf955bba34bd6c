//! What an archive holds of one mesh: its hierarchy, each field's bound, and the boxes of each chunk.

use super::geometry::{read_hierarchy, write_hierarchy};
use super::plan::Plan;
use super::record::{Record, StoredBound, stored_bytes};
use super::section::{Unreadable, text};
use amric_core::Hierarchy;
use amric_core::wire::{Put, Reader};

/// One mesh of an archive.
#[derive(Clone, Debug, PartialEq)]
pub struct MeshIndex<B> {
    /// The path of its MultiFab in the original; empty for the plotfile's own mesh.
    pub name: String,
    /// The levels, fields and geometry.
    pub hierarchy: Hierarchy,
    /// The name of the preset that was asked for. Each chunk names its own codec.
    pub preset: String,
    /// Whether covered cells were asked to be dropped. Each chunk says whether they were.
    pub dropped: bool,
    /// A record for each field.
    pub fields: Vec<Record<B>>,
    /// The boxes of each chunk.
    pub plan: Plan,
}

impl<B> MeshIndex<B> {
    /// The size of its chunks.
    pub fn stored_bytes(&self) -> u64 {
        stored_bytes(&self.fields)
    }
}

impl<B: StoredBound> MeshIndex<B> {
    pub(super) fn write(&self, out: &mut Vec<u8>) {
        out.put_block(self.name.as_bytes());
        write_hierarchy(&self.hierarchy, out);
        out.put_block(self.preset.as_bytes());
        out.push(self.dropped.into());
        self.fields.iter().for_each(|field| field.write(out));
        self.plan.write(&self.hierarchy, out);
    }

    /// Reads all of `input`.
    pub(super) fn read(mut input: Reader<'_>, version: u64) -> Result<Self, Unreadable> {
        let name = if version == 1 { String::new() } else { text(&mut input)? };
        let hierarchy = read_hierarchy(&mut input)?;
        let preset = text(&mut input)?;
        let dropped = input.at_most(1)? == 1;
        let fields = hierarchy.fields.iter().map(|_| Record::read(&mut input, version));
        let fields = fields.collect::<Result<_, _>>()?;
        let plan = Plan::read(&mut input, &hierarchy)?;
        input.finish()?;
        Ok(Self { name, hierarchy, preset, dropped, fields, plan })
    }
}
