//! Every variant of a particle folder.

use crate::copy::{comes_back, copy_whole};
use crate::made::{Dice, VERSIONS, Variant};
use amric_core::GridSpan;
use amric_plotfile::{Folder, Particles, Recipe};
use std::fs;
use std::os::unix::fs::FileExt;

fn variants(big_endian: bool) -> impl Iterator<Item = Variant> {
    let of = move |version| {
        let variant = |flag, has_integers| Variant { version, flag, has_integers, big_endian };
        [variant(true, true), variant(false, true), variant(false, false)]
    };
    VERSIONS.into_iter().flat_map(of)
}

fn grids_of(particles: &Particles) -> Vec<Vec<u8>> {
    let Particles { species, storage, .. } = particles;
    let mut grids = Vec::new();
    for (level, own) in species.levels.iter().enumerate() {
        for (grid, &count) in own.counts.iter().enumerate() {
            let mut rows = vec![0; species.bytes_of(count) as usize];
            let span = GridSpan { level, grid, first: 0, count: count as usize };
            storage.read(species, &[span], &mut rows).unwrap();
            grids.push(rows);
        }
    }
    grids
}

#[test]
fn every_variant_is_read_and_comes_back() {
    let mut dice = Dice(1);
    for variant in variants(false).flat_map(|variant| [variant; 3]) {
        let root = tempfile::tempdir().unwrap();
        let made = variant.write(&root.path().join("deep/ions"), &mut dice);
        let folder = Folder::open(root.path()).unwrap();
        let [particles] = folder.particles() else { panic!("{variant:?} {:?}", folder.left()) };
        let species = &particles.species;
        assert_eq!((&*species.name, species.dims), ("deep/ions", made.dims));
        assert_eq!(species.identity, variant.identity(), "{variant:?}");
        assert_eq!(species.precision, variant.precision());
        assert_eq!(species.integer_columns(), made.integer_columns);
        assert_eq!(species.real_columns(), made.real_columns);
        assert!(species.levels.iter().map(|level| &level.counts).eq(&made.counts));
        assert_eq!(species.levels[0].boxes.is_empty(), !made.has_boxes);
        assert!(grids_of(particles) == made.grids, "{variant:?}");
        assert_eq!(folder.recipe(|_| true).unwrap().side().bytes(), made.other_bytes);
        assert!(comes_back(root.path(), true), "{variant:?}");

        let fresh = copy_whole(&folder, &Recipe::standard(folder.outline()));
        let fresh = Folder::open(fresh.path()).unwrap();
        assert_eq!(fresh.particles()[0].species, *species);
        assert!(grids_of(&fresh.particles()[0]) == made.grids, "{variant:?}");
    }
}

#[test]
fn big_endian_particles_stay_side_bytes() {
    let mut dice = Dice(2);
    for variant in variants(true) {
        let root = tempfile::tempdir().unwrap();
        variant.write(root.path(), &mut dice);
        let folder = Folder::open(root.path()).unwrap();
        let [left] = folder.left() else { panic!("{variant:?}") };
        assert!(!left.incomplete && left.reason.to_string().contains("big-endian"), "{left:?}");
        assert_eq!(folder.recipe(|_| true).unwrap().side().bytes(), folder.total_bytes());
    }
}

#[test]
fn an_empty_species_is_a_header_alone() {
    let root = tempfile::tempdir().unwrap();
    let text = "Version_Two_Dot_Zero_double\n3\n0\n0\n1\n0\n1\n1\n2\n0\n0 0 0\n0 0 0\n";
    fs::write(root.path().join("Header"), text).unwrap();
    let folder = Folder::open(root.path()).unwrap();
    assert_eq!(folder.particles()[0].species.particles(), 0);
    assert_eq!(folder.recipe(|_| true).unwrap().side().bytes(), 0);
    assert!(comes_back(root.path(), true));
}

#[test]
fn a_span_of_a_huge_grid_is_read_by_its_offset() {
    const PARTICLES: u64 = 300_000_000;
    let root = tempfile::tempdir().unwrap();
    let text = format!("{}\n1\n0\n0\n1\n{PARTICLES}\n1\n0\n1\n0 {PARTICLES} 0\n", VERSIONS[1]);
    fs::write(root.path().join("Header"), text).unwrap();
    fs::create_dir(root.path().join("Level_0")).unwrap();
    // The file is a hole but for the last particle's two rows.
    let data = fs::File::create(root.path().join("Level_0/DATA_00000")).unwrap();
    data.write_all_at(b"integers", 8 * PARTICLES - 8).unwrap();
    data.write_all_at(b"position", 16 * PARTICLES - 8).unwrap();
    let folder = Folder::open(root.path()).unwrap();
    let Particles { species, storage, .. } = &folder.particles()[0];
    let mut rows = [0; 16];
    let last = GridSpan { level: 0, grid: 0, first: PARTICLES - 1, count: 1 };
    storage.read(species, &[last], &mut rows).unwrap();
    assert_eq!(&rows, b"integersposition");
}
