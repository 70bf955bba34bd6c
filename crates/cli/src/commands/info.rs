//! `amric info`.

use crate::failure::Outcome;
use crate::report::{ReportFlags, field_table, size, table};
use amric::{ArchiveInfo, Format, Info, LevelInfo};
use std::path::PathBuf;

/// Describe a plotfile or an archive
#[derive(clap::Args)]
pub struct Describe {
    /// A plotfile or an archive
    path: PathBuf,
    #[command(flatten)]
    report: ReportFlags,
}

impl Describe {
    pub fn run(self) -> Outcome {
        let info = Info::of(&self.path)?;
        self.report.print(&info, || self.text(&info))
    }

    fn text(&self, info: &Info) -> Vec<String> {
        let what = match (&info.archive, info.format) {
            (None, Some(Format::Hdf5)) => "an HDF5 plotfile",
            (None, _) => "a native plotfile",
            (Some(_), Some(Format::Hdf5)) => "an archive of an HDF5 plotfile",
            (Some(_), Some(_)) => "an archive of a native plotfile",
            (Some(_), None) => "an archive written in situ",
        };
        let (values, side) = (size(info.raw_bytes), size(info.side_bytes));
        let mut lines = vec![
            format!("{}: {what}, {}", self.path.display(), size(info.bytes)),
            format!("uncompressed: {values} of values, {side} of particles and other side files"),
            format!(
                "{}D, from {:?} to {:?}, at time {:?}",
                info.dims, info.prob_lo, info.prob_hi, info.time
            ),
            String::new(),
        ];
        let heads = ["level", "domain", "boxes", "cells", "step", "values"];
        lines.extend(table(heads, info.levels.iter().enumerate().map(level_row)));
        lines.push(String::new());
        match &info.archive {
            Some(archive) => lines.extend(archive_lines(archive)),
            None => lines.extend(table(["field"], info.fields.iter().map(|name| [name.clone()]))),
        }
        lines
    }
}

fn level_row((number, level): (usize, &LevelInfo)) -> [String; 6] {
    let sides =
        level.domain_lo.iter().zip(&level.domain_hi).map(|(lo, hi)| (hi - lo + 1).to_string());
    let mut values = format!("f{}", level.bits);
    if level.nodal.contains(&true) {
        values += &format!(", nodal {:?}", level.nodal);
    }
    if level.ghost.iter().any(|&width| width > 0) {
        values += &format!(", ghosts {:?}", level.ghost);
    }
    let domain = sides.collect::<Vec<_>>().join("x");
    [
        number.to_string(),
        domain,
        level.boxes.to_string(),
        level.cells.to_string(),
        level.step.to_string(),
        values,
    ]
}

fn archive_lines(archive: &ArchiveInfo) -> Vec<String> {
    let ArchiveInfo { version, preset, ratio, chunks, .. } = archive;
    let covered = match &archive.covered[..] {
        "keep" => "covered cells are kept",
        _ => "covered cells are dropped, except in exact fields, and restored as the finer average",
    };
    let view = if archive.view {
        "it holds the Chombo view"
    } else {
        "it holds no Chombo view; see `amric view`"
    };
    let summary = format!("format {version}, preset {preset}, {chunks} chunks, ratio {ratio:.1}");
    [field_table(&archive.fields), vec![String::new(), summary, covered.into(), view.into()]]
        .concat()
}
