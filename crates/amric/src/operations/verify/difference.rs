//! Whether an archive and a plotfile hold the same things, short of comparing values and bytes.

use crate::archive::Archive;
use crate::error::Result;
use crate::options::Format;
use crate::source::Plotfile;
use amric_archive::format::Origin;
use amric_core::Hierarchy;
use amric_plotfile::DifferenceKind;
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

/// The first thing whose name, size or text differs; one that only the archive holds comes before
/// any other. Of a plotfile in another format than the archive's original, it is the first thing
/// that the archive lacks.
pub fn difference(
    plotfile: &Plotfile,
    archive: &Archive,
    origin: &Origin,
) -> Result<Option<Difference>> {
    let root = plotfile.path();
    if Format::of(origin) != Some(plotfile.format()) {
        let lacking = first_lacking(plotfile, archive)?;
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

/// Something that a plotfile holds beside its own mesh and the species of the archive.
fn first_lacking(plotfile: &Plotfile, archive: &Archive) -> Result<Option<PathBuf>> {
    let root = plotfile.path();
    if let Some(file) = plotfile.hdf5_file() {
        return Ok(file.other_member().map(|name| root.join(name.trim_start_matches('/'))));
    }
    let stored = archive.index.outline().species;
    let species = plotfile.all_particles().iter().map(|particles| &particles.species);
    let species = species.filter(|species| !stored.contains(species)).map(|species| &species.name);
    if let Some(name) = species.chain(plotfile.extras().iter().map(|extra| &extra.name)).next() {
        return Ok(Some(root.join(name)));
    }
    let origin = plotfile.origin(|_| false)?;
    Ok(origin.side().runs(0).first().map(|run| plotfile.file_name(run.extent.file).into()))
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
