//! Whether an archive and a plotfile hold the same things, short of comparing values and bytes.

use crate::archive::Archive;
use crate::error::{Error, Result};
use crate::options::Format;
use crate::source::Plotfile;
use amric_archive::format::Origin;
use amric_core::Hierarchy;
use amric_plotfile::{DifferenceKind, Mesh};
use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

/// A file, or an object in one, that an archive and a plotfile do not have alike.
#[derive(Clone, Debug)]
pub struct Difference {
    pub path: PathBuf,
    pub kind: DifferenceKind,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = self.path.display();
        match self.kind {
            DifferenceKind::OnlyInRecipe => {
                write!(f, "{path} is gone, and only the archive holds it")
            }
            DifferenceKind::OnlyInFolder => write!(f, "{path} is not in the archive"),
            DifferenceKind::Changed => {
                write!(f, "{path} is not as it was when the archive was made")
            }
        }
    }
}

/// Whether the archive was made from a plotfile of this one's format, whose files it then lists.
pub fn has_same_files(plotfile: &Plotfile, archive: &Archive, origin: &Origin) -> bool {
    let in_situ = archive.index.provenance.as_ref().is_some_and(|made| made.source.is_empty());
    !in_situ && Format::of(origin) == Some(plotfile.format())
}

/// The first thing whose name, size or text differs; one that only the archive holds comes before
/// any other. Unless the two [have the same files](has_same_files), it is the first thing that the
/// archive lacks.
pub fn difference(
    plotfile: &Plotfile,
    archive: &Archive,
    origin: &Origin,
) -> Result<Option<Difference>> {
    let root = plotfile.path();
    if !has_same_files(plotfile, archive, origin) {
        let lacking = first_lacking(plotfile, archive, origin)?;
        return Ok(lacking.map(|path| Difference { path, kind: DifferenceKind::OnlyInFolder }));
    }
    Ok(match (origin, plotfile.folder()) {
        (Origin::Folder(recipe), Some(folder)) => folder
            .difference(recipe, archive.index.outline())?
            .map(|found| Difference { path: root.join(found.path), kind: found.kind }),
        _ => (*origin != plotfile.origin(|_| true)?)
            .then(|| Difference { path: root.into(), kind: DifferenceKind::Changed }),
    })
}

/// Something that a plotfile holds beside its own mesh, and that the archive does not hold alike.
fn first_lacking(
    plotfile: &Plotfile,
    archive: &Archive,
    origin: &Origin,
) -> Result<Option<PathBuf>> {
    let root = plotfile.path();
    if let Some(file) = plotfile.hdf5_file() {
        return Ok(file.other_member().map(|name| root.join(name.trim_start_matches('/'))));
    }
    let stored = archive.index.outline().species;
    let species = plotfile.all_particles().iter().map(|particles| &particles.species);
    let species = species.filter(|species| !stored.contains(species)).map(|species| &species.name);
    let is_stored = |extra: &&Mesh| {
        let mut stored = archive.extras.iter().map(|contents| &contents.index);
        stored.any(|index| index.name == extra.name && index.hierarchy == extra.hierarchy)
    };
    let extras =
        plotfile.extras().iter().filter(|extra| !is_stored(extra)).map(|extra| &extra.name);
    if let Some(name) = species.chain(extras).next() {
        return Ok(Some(root.join(name)));
    }
    let own = plotfile.origin(|_| false)?;
    let runs = (0..own.side().blocks()).flat_map(|block| own.side().runs(block));
    let files: BTreeSet<_> = runs.map(|run| run.extent.file).collect();
    for path in files.into_iter().map(|file| plotfile.file_name(file)) {
        let Origin::Folder(recipe) = origin else { return Ok(Some(path.into())) };
        let side_block = |block| archive.store.side_block(recipe.side(), block);
        let name = path.strip_prefix(root).unwrap_or(path);
        let stored = recipe.read_file(archive.index.outline(), name, side_block)?;
        if stored.is_none() || stored != Some(std::fs::read(path).map_err(Error::io(path))?) {
            return Ok(Some(path.into()));
        }
    }
    Ok(None)
}

/// What keeps the values of two hierarchies from being compared, if anything.
pub fn misfit(a: &Hierarchy, b: &Hierarchy) -> Option<&'static str> {
    let mut levels = a.levels.iter().zip(&b.levels);
    if a.fields != b.fields {
        Some("fields")
    } else if a.levels.len() != b.levels.len() {
        Some("levels")
    } else if levels
        .clone()
        .any(|(a, b)| (&a.boxes, a.ghost, a.nodal) != (&b.boxes, b.ghost, b.nodal))
    {
        Some("boxes")
    } else if levels.any(|(a, b)| a.precision != b.precision && !a.boxes.is_empty()) {
        Some("precisions")
    } else {
        (a.time.to_bits() != b.time.to_bits()).then_some("times")
    }
}
