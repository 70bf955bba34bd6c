//! The recipe for what is left of a folder when side bytes or particles are lost.

use super::multifab::{MeshLevel, MultiFab};
use super::part::Part;
use super::species::SpeciesFiles;
use super::whole::Recipe;
use crate::outline::Outline;
use crate::side::SideBytes;
use crate::tree::{Kind, Tree};
use amric_core::Hierarchy;
use std::collections::HashSet;

impl Recipe {
    /// The same folder, made whole without the side bytes of the entries that are `lost`. A lost
    /// file that holds nothing else is left out, and a lost index file gets computed tables.
    ///
    /// `was` is this recipe's outline and `now` the part's. They differ at most in the counts of
    /// species, and such a species gets standard files.
    pub fn mended(&self, was: &Outline<'_>, now: &Outline<'_>, lost: &[bool]) -> Part {
        let mut without_side = lost.to_vec();
        let mut meshes = self.meshes.clone();
        for (multifabs, hierarchy) in meshes.iter_mut().zip(now.meshes()) {
            mend_mesh(multifabs, hierarchy, &mut without_side);
        }
        let is_changed = |n: usize| was.species[n] != now.species[n];
        let mut needed = vec![false; self.entries()];
        let unchanged = self.species.iter().enumerate().filter(|(n, _)| !is_changed(*n));
        let of_species = unchanged.flat_map(|(_, files)| files.files());
        let of_meshes = meshes.iter().flatten().flat_map(MultiFab::files);
        for file in self.header.iter().map(|header| header.file).chain(of_meshes).chain(of_species)
        {
            needed[file] = true;
        }

        // The new files of changed species come first, and displace old ones of the same names.
        let mut tree = Tree::default();
        let renew = |n| is_changed(n).then(|| SpeciesFiles::standard(now.species[n], &mut tree));
        let renewed: Vec<_> = (0..self.species.len()).map(renew).collect();
        let displaced: HashSet<_> = tree.entries().iter().map(|e| e.path.clone()).collect();
        let described = self.described();
        let mut numbers = vec![None; self.entries()];
        for (n, entry) in self.tree.entries().iter().enumerate() {
            let is_gone = (self.tree.is_file(n) && lost[n])
                || described[n]
                || displaced.contains(&entry.path);
            if needed[n] || entry.kind == Kind::Folder || !is_gone {
                numbers[n] = Some(tree.add(&entry.path, entry.kind.clone()));
            }
        }

        let number = |file: usize| numbers[file].expect("every needed file is kept");
        let mut header = self.header.clone();
        header.iter_mut().for_each(|header| header.file = number(header.file));
        meshes.iter_mut().flatten().for_each(|multifab| multifab.renumber(number));
        let renumbered = |mut files: SpeciesFiles| {
            files.renumber(number);
            files
        };
        let species = renewed.into_iter().zip(&self.species);
        let species =
            species.map(|(new, old)| new.unwrap_or_else(|| renumbered(old.clone()))).collect();
        let side_file = |n: usize| numbers[n].filter(|_| self.tree.is_file(n) && !without_side[n]);
        Part {
            side_files: (0..self.entries()).map(side_file).collect(),
            recipe: Self { tree, header, meshes, species, side: SideBytes::default() },
        }
    }
}

/// Makes a mesh independent of the side bytes of the files that are `without_side`, and adds to
/// those the files whose side bytes then have no place.
fn mend_mesh(multifabs: &mut [MultiFab], hierarchy: &Hierarchy, without_side: &mut [bool]) {
    // Between boxes a hole does no harm, but the line before a box must be there.
    let mut fabs = multifabs.iter().flat_map(|multifab| &multifab.fabs);
    if fabs.any(|fab| without_side[fab.file] && fab.line_bytes > 0 && !fab.usual_line) {
        let mut ends = vec![0; without_side.len()];
        for (multifab, of) in multifabs.iter_mut().zip(MeshLevel::all(hierarchy)) {
            multifab.repack(of, &mut ends);
            multifab.files().for_each(|file| without_side[file] = true);
        }
    }
    for (multifab, of) in multifabs.iter_mut().zip(MeshLevel::all(hierarchy)) {
        if without_side[multifab.index_file] && multifab.is_exact() {
            multifab.compute_tail(of);
        }
    }
}
