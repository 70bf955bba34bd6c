//! What each fuzz target does with an input, and the valid inputs that it starts from.

mod chunk;
mod metadata;
mod particles;
mod text;

use amric::Preset;
use std::path::{Path, PathBuf};

fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/data").join(name)
}

/// Gives an input to a target's parser, and returns whether it was accepted. It must not panic.
pub fn try_input(target: &str, bytes: &[u8]) -> bool {
    match target {
        "header" => text::try_file("Header", bytes),
        "cell_h" => text::try_file("Level_1/Cell_H", bytes),
        "extra_h" => text::try_file("Level_1/Nu_nd_H", bytes),
        "species_header" => text::try_file("electrons/Header", bytes),
        "particle_h" => text::try_file("electrons/Level_1/Particle_H", bytes),
        "recipe" => text::try_recipe(bytes),
        "metadata" => metadata::read(bytes).is_ok(),
        "particles" => particles::try_chunk(bytes),
        _ => chunk::try_chunk(bytes),
    }
}

fn seeds(target: &str) -> Vec<Vec<u8>> {
    use amric_kernels::Bound::{Abs, Lossless, PwRel, Rate};
    let files = |file: &str| {
        let read = |name| std::fs::read(data(&format!("formats/{name}/{file}"))).expect("a sample");
        ["header-v1", "header-v2", "header-v3", "header-v4", "extra-nu-nd", "nodal"]
            .map(read)
            .into()
    };
    let read = |path: &str| std::fs::read(data(path)).expect("a sample");
    let of_species = |file: &str| {
        let folders = ["formats/warpx-particles/electrons", "nyx32/DM", "nyx16-checkpoint/DM"];
        folders.map(|folder| read(&format!("{folder}/{file}"))).into()
    };
    match target {
        "header" => files("Header"),
        "cell_h" => files("Level_1/Cell_H"),
        "extra_h" => ["formats/extra-nu-nd/Level_1/Nu_nd_H", "formats/header-v4/Level_1/Cell_H"]
            .map(read)
            .into(),
        "species_header" => of_species("Header"),
        "particle_h" => of_species("Level_1/Particle_H"),
        "recipe" => text::recipes(),
        "metadata" => ["formats/warpx-particles", "formats/warpx-1d", "hdf5/amrex-multi.h5"]
            .map(|sample| metadata::seed(&data(sample)))
            .into(),
        "particles" => particles::seeds(),
        "lossless" => chunk::seeds(Lossless, Preset::Fast),
        "zfp" => chunk::seeds(Rate(3.7), Preset::Fast),
        "pwrel" => chunk::seeds(PwRel(0.05), Preset::Fast),
        codec => {
            let preset = Preset::ALL.iter().find(|preset| preset.name() == codec.replace('_', "-"));
            chunk::seeds(Abs(0.01), *preset.expect("a known target"))
        }
    }
}

/// Puts a target's valid inputs into its corpus.
pub fn seed(target: &str) {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    std::fs::create_dir_all(&corpus).expect("room for a corpus");
    for (n, bytes) in seeds(target).iter().enumerate() {
        std::fs::write(corpus.join(format!("seed-{n}")), bytes).expect("room for a seed");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_target_gets_past_its_first_checks() {
        let targets = Path::new(env!("CARGO_MANIFEST_DIR")).join("targets").read_dir().unwrap();
        for path in targets.map(|entry| entry.unwrap().path()) {
            let target = path.file_stem().unwrap().to_str().unwrap();
            let valid = seeds(target).swap_remove(0);
            assert!(try_input(target, &valid), "{target}");
            assert!(!try_input(target, &valid[..valid.len() / 3]), "{target}");
        }
    }
}
