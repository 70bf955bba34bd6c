//! All of the original that is not values or particles, as far as a restore can have it.

use crate::archive::Archive;
use crate::error::{Error, Result};
use amric_archive::chombo::Pluto;
use amric_archive::format::Origin;
use amric_plotfile::{Files, Outline, Part, Recipe, SideBytes};

/// What a restore puts around the values.
pub struct Shell {
    /// The original, or what it has been mended to.
    pub origin: Origin,
    /// The archive's side bytes.
    pub side: SideBytes,
    /// For each file that those speak of, the file of `origin` that takes them.
    pub side_files: Vec<Option<usize>>,
}

impl Shell {
    /// The shell of a sound archive.
    pub fn of(archive: &Archive) -> Result<Self> {
        Ok(match archive.origin()? {
            Origin::Folder(recipe) if !archive.index.stale_tables.is_empty() => {
                let lost = vec![false; recipe.entries()];
                Self::mended(archive, &recipe, &archive.index.outline(), lost)
            }
            origin => Self::whole(origin),
        })
    }

    pub fn whole(origin: Origin) -> Self {
        let files = match &origin {
            Origin::Memory => 0,
            Origin::Folder(recipe) => recipe.entries(),
            Origin::File { .. } => 1,
        };
        Self { side: origin.side().clone(), side_files: (0..files).map(Some).collect(), origin }
    }

    /// The archive's folder with the particles of `now`, and without the side bytes of the files
    /// that are `lost`. Stale tables of extremes are left out too, and so computed afresh.
    pub fn mended(
        archive: &Archive,
        recipe: &Recipe,
        now: &Outline<'_>,
        mut lost: Vec<bool>,
    ) -> Self {
        let was = archive.index.outline();
        let blanks = usize::from(was.main.is_none());
        let stale = archive.index.stale_tables.iter().filter_map(|mesh| mesh.checked_sub(blanks));
        stale.flat_map(|mesh| recipe.index_files(mesh)).for_each(|file| lost[file] = true);
        let Part { recipe: mended, side_files } = recipe.mended(&was, now, &lost);
        Self { origin: Origin::Folder(mended), side: recipe.side().clone(), side_files }
    }
}

/// PLUTO's attributes on each level of an HDF5 original. They are among its `side` bytes, which are
/// put into a sparse file for HDF5 to read.
pub fn pluto_levels(archive: &Archive, side: &SideBytes) -> Result<Vec<Pluto>> {
    let scratch = tempfile::NamedTempFile::new().map_err(Error::io(&std::env::temp_dir()))?;
    let (path, hierarchy) = (scratch.path(), archive.hierarchy());
    scratch.as_file().set_len(side.bytes() + hierarchy.raw_bytes()).map_err(Error::io(path))?;
    let files = Files::new(vec![path.into()]);
    for block in 0..side.blocks() {
        files.write(&side.runs(block), &archive.store.side_block(side, block)?)?;
    }
    Ok(Pluto::of_file(path, hierarchy.levels.len())?)
}
