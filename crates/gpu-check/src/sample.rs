//! Real plotfiles as cases: one that this program holds, and any that it is given.

use crate::case::Case;
use crate::outcome::Result;
use amric_backend::{Backend, Cpu};
use amric_core::{Coverage, Range, plan_chunks};
use amric_kernels::{Bound, Layout, Preset, Settings};
use amric_plotfile::{Folder, Portion};
use std::path::Path;
use tempfile::TempDir;

macro_rules! nyx32_files {
    ($($name:literal),*) => {
        [$(($name, &include_bytes!(concat!("../../../tests/data/nyx32/", $name))[..])),*]
    };
}

/// A folder with the fields of a small Nyx run.
pub fn nyx32() -> Result<TempDir> {
    let folder = tempfile::tempdir()?;
    let files = nyx32_files!(
        "Header",
        "Level_0/Cell_H",
        "Level_0/Cell_D_00000",
        "Level_1/Cell_H",
        "Level_1/Cell_D_00000"
    );
    for (name, bytes) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap_or(folder.path()))?;
        std::fs::write(path, bytes)?;
    }
    Ok(folder)
}

/// The chunks of a plotfile, each under the `bound` for the span of its field's range.
pub fn read(path: &Path, preset: Preset, bound: &dyn Fn(f64) -> Bound) -> Result<Vec<Case>> {
    let folder = Folder::open(path)?;
    let mesh = folder.main().ok_or_else(|| format!("{} is not a plotfile", path.display()))?;
    let (hierarchy, mut cpu) = (&mesh.hierarchy, Cpu::new(1)?);
    let (mut cases, mut ranges) = (Vec::new(), vec![Range::EMPTY; hierarchy.fields.len()]);
    for (number, level) in hierarchy.levels.iter().enumerate() {
        let coverage = Coverage::new(hierarchy, number);
        for pieces in plan_chunks(level, 0..level.boxes.len()) {
            let (boxes, covered) =
                pieces.iter().map(|piece| (piece.region, coverage.of(piece))).unzip();
            let layout = Layout::with_covered(boxes, covered)?;
            let bytes = layout.values() * level.precision.bytes();
            for (field, range) in ranges.iter_mut().enumerate() {
                let mut words = vec![0u64; bytes.div_ceil(size_of::<u64>())];
                let values = &mut bytemuck::cast_slice_mut(&mut words)[..bytes];
                mesh.read(Portion { level: number, field, pieces: &pieces }, values)?;
                let case = Case {
                    name: format!("{} on level {number}", hierarchy.fields[field]),
                    layout: layout.clone(),
                    settings: Settings::new(Bound::Lossless, preset),
                    precision: level.precision,
                    ghost: 0,
                    words,
                };
                *range = range.union(cpu.ranges(&[&case.on_host().values])?[0]);
                cases.push((field, case));
            }
        }
    }
    let bounded = |(field, mut case): (usize, Case)| {
        case.settings.bound = bound(ranges[field].span());
        case.settings.exact_counts = true;
        case
    };
    Ok(cases.into_iter().map(bounded).collect())
}
