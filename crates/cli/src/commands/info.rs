//! `amric info`.

use crate::failure::Outcome;
use crate::report::{
    ReportFlags, field_table, omitted_line, other_tables, parity_line, size, table,
};
use amric::{ArchiveInfo, Format, Info, LevelInfo, Provenance};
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
        let subject = match (info.kind.as_str(), info.format) {
            ("checkpoint", _) => "a checkpoint",
            ("particles", _) => "an output of particles",
            ("files", _) => "other files",
            (_, Some(Format::Hdf5)) => "an HDF5 plotfile",
            _ => "a native plotfile",
        };
        let what = match (&info.archive, info.format) {
            (None, _) => subject.into(),
            (Some(_), Some(_)) => format!("an archive of {subject}"),
            (Some(_), None) => "an archive written in situ".into(),
        };
        let (values, side) = (size(info.raw_bytes), size(info.side_bytes));
        let mut lines = vec![
            format!("{}: {what}, {}", self.path.display(), size(info.bytes)),
            format!("uncompressed: {values} of values, {side} of particles and other side files"),
        ];
        if info.kind == "plotfile" {
            lines.extend(mesh_lines(info));
        }
        lines.extend(info.archive.as_ref().and_then(|archive| omitted_line(&archive.omitted)));
        lines.extend(other_tables(&info.species, &info.extras));
        if let Some(archive) = &info.archive {
            lines.extend(archive_lines(archive));
            lines.extend(archive.provenance.iter().map(provenance_line));
            lines.push(archive.parity.as_ref().map_or("no parity".into(), parity_line));
        }
        lines
    }
}

fn mesh_lines(info: &Info) -> Vec<String> {
    let Info { dims, prob_lo, prob_hi, time, .. } = info;
    let mut lines =
        vec![format!("{dims}D, from {prob_lo:?} to {prob_hi:?}, at time {time:?}"), String::new()];
    let heads = ["level", "domain", "boxes", "cells", "step", "values"];
    lines.extend(table(heads, info.levels.iter().enumerate().map(level_row)));
    lines.push(String::new());
    lines.extend(match &info.archive {
        Some(archive) => field_table(&archive.fields),
        None => table(["field"], info.fields.iter().map(|name| [name.clone()])),
    });
    lines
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
    let ArchiveInfo { version, preset, whole_ratio, field_ratio, chunks, .. } = archive;
    let covered = match &archive.covered[..] {
        "keep" => "covered cells are kept",
        _ => "covered cells are dropped, except in exact fields, and restored as the finer average",
    };
    let view = if archive.view {
        "it holds the Chombo view"
    } else {
        "it holds no Chombo view; see `amric view`"
    };
    let format = format!("format {version}, preset {preset}, {chunks} chunks");
    let whole = format!("{format}, whole ratio {whole_ratio:.1}");
    if archive.fields.is_empty() {
        return vec![String::new(), whole];
    }
    vec![
        String::new(),
        format!("{whole}, field ratio {field_ratio:.1}"),
        covered.into(),
        view.into(),
    ]
}

fn provenance_line(Provenance { version, source, options, .. }: &Provenance) -> String {
    let source = source.as_ref().map_or("in situ".into(), |name| format!("from {name}"));
    format!("written by amric {version} {source} with {options}")
}
