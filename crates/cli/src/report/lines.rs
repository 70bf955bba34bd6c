//! The lines that describe fields, particles, extra MultiFabs and their errors.

use super::print::{size, table};
use amric::{Bound, ComponentErrors, CompressReport, DeviceReport, FieldErrors, FieldInfo};
use amric::{MultiFabInfo, NeedInfo, SpeciesInfo, VerifyReport};

/// Each field's bound and ratio.
pub fn field_table(fields: &[FieldInfo]) -> Vec<String> {
    let mut lines = coding_table("field", fields);
    let unbounded = |field: &FieldInfo| matches!(field.bound, Bound::Rate(_)) && !field.exact;
    if fields.iter().any(unbounded) {
        lines.push("a rate bounds no error".into());
    }
    for field in fields.iter().filter(|field| !field.exact) {
        lines.extend(
            field
                .largest_error
                .map(|error| format!("{}: the largest error is {error:.3e}", field.name)),
        );
    }
    lines.extend(need_table(fields.iter().map(|field| (&field.name, &field.needs))));
    lines
}

/// The needs of some fields, after an empty line.
fn need_table<'a>(fields: impl Iterator<Item = (&'a String, &'a Vec<NeedInfo>)>) -> Vec<String> {
    let row = |name: &String, NeedInfo { measure, limit, measured, .. }: &NeedInfo| {
        let verdict = if measured <= limit { "ok" } else { "MISSED" };
        [
            format!("{name}:{measure}"),
            format!("{limit:e}"),
            format!("{measured:.2e}"),
            verdict.into(),
        ]
    };
    let rows = fields.flat_map(|(name, needs)| needs.iter().map(move |need| row(name, need)));
    let lines = filled_table(["kept", "limit", "change", ""], rows);
    lines.first().map(|_| String::new()).into_iter().chain(lines).collect()
}

/// The line on fields that an archive leaves out, if it does.
pub fn omitted_line(names: &[String]) -> Option<String> {
    (!names.is_empty()).then(|| format!("left out of the archive: {}", names.join(", ")))
}

fn coding_table(what: &str, fields: &[FieldInfo]) -> Vec<String> {
    let row = |field: &FieldInfo| {
        let kept =
            if field.exact { "exact".into() } else { format!("{:.3}", field.resolved_bound) };
        let (bytes, ratio) = (size(field.stored_bytes), format!("{:.1}", field.ratio));
        [field.name.clone(), field.bound.to_string(), kept, bytes, ratio]
    };
    filled_table([what, "bound", "kept to", "size", "ratio"], fields.iter().map(row))
}

/// A table, or nothing if it would have no rows.
fn filled_table<const N: usize>(
    heads: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> Vec<String> {
    Some(table(heads, rows)).filter(|lines| lines.len() > 1).unwrap_or_default()
}

/// The components of each species, and the extra MultiFabs. An empty line comes before each table.
pub fn other_tables(species: &[SpeciesInfo], extras: &[MultiFabInfo]) -> Vec<String> {
    let mut lines = Vec::new();
    for SpeciesInfo {
        name,
        particles,
        names,
        raw_bytes,
        stored_bytes,
        components,
        order_kept,
        ..
    } in species
    {
        lines.push(String::new());
        let before = format!("{name}: {particles} particles, {}", size(*raw_bytes));
        if components.is_empty() || *particles == 0 {
            lines.push(format!("{before}: {}", names.join(", ")));
            continue;
        }
        let (after, each) = (size(*stored_bytes), *stored_bytes as f64 / *particles as f64);
        let order = if *order_kept { "kept" } else { "dropped" };
        lines.push(format!("{before} -> {after}, {each:.2} bytes each, order {order}"));
        lines.extend(coding_table("component", components));
    }
    if !extras.is_empty() {
        let row = |extra: &MultiFabInfo| {
            let bound = extra.fields.first().map(|field| field.bound.to_string());
            let stored = bound.as_ref().map(|_| size(extra.stored_bytes));
            [
                extra.name.clone(),
                size(extra.raw_bytes),
                bound.unwrap_or_default(),
                stored.unwrap_or_default(),
            ]
        };
        let compressed = extras.iter().any(|extra| !extra.fields.is_empty());
        let [bound, stored] = if compressed { ["bound", "size"] } else { [""; 2] };
        lines.push(String::new());
        lines.extend(table(["extra MultiFab", "values", bound, stored], extras.iter().map(row)));
    }
    lines
}

/// All that `compress` says of one archive, but its last line.
pub fn archive_lines(report: &CompressReport) -> Vec<String> {
    let mut lines = field_table(&report.fields);
    lines.extend(omitted_line(&report.omitted));
    lines.extend(other_tables(&report.species, &report.extras));
    if let Some(verification) = &report.verification {
        lines.push(String::new());
        lines.extend(verification_lines(verification));
    }
    lines.push(String::new());
    if report.raw_bytes > 0 {
        let (before, ratio) = (size(report.raw_bytes), report.field_ratio);
        let after = size(report.fields.iter().map(|field| field.stored_bytes).sum());
        lines.push(format!("fields: {before} -> {after}, field ratio {ratio:.1}"));
    }
    if report.side_bytes > 0 {
        let (before, after) = (size(report.side_bytes), size(report.stored_side_bytes));
        lines.push(format!("particles and other side files: {before} -> {after}"));
    }
    if let Some(bytes) = report.bytes_with_bounded_particles {
        let (bytes, ratio) = (size(bytes), report.input_bytes as f64 / bytes as f64);
        lines.push(format!(
            "exact particles fill the archive; --positions cells:1e-2 --particles rel:1e-3 would \
             make it about {bytes}, whole ratio {ratio:.0}"
        ));
    }
    lines
}

/// The errors that a comparison with the original measured. Of extra MultiFabs and components of
/// particles, only those with a bound or an error are listed.
pub fn verification_lines(report: &VerifyReport) -> Vec<String> {
    let lossy = |bound, breaches| bound != Bound::Lossless || breaches > 0;
    let extras = report.extras.iter().filter(|extra| lossy(extra.bound, extra.breaches));
    let heads =
        ["field", "bound", "allowed", "largest error", "PSNR", "mean error", "integral", ""];
    let mut lines = filled_table(heads, report.fields.iter().chain(extras).map(field_errors));
    let components = report.components.iter().filter(|c| lossy(c.bound, c.breaches));
    let heads = ["component", "bound", "allowed", "largest error", ""];
    lines.extend(filled_table(heads, components.map(component_errors)));
    lines.extend(need_table(report.fields.iter().map(|field| (&field.name, &field.needs))));
    for field in report.fields.iter().filter(|field| field.dropped_cells > 0) {
        let FieldErrors { name, dropped_cells, dropped_max_error, .. } = field;
        lines.push(format!(
            "{name}: {dropped_cells} dropped cells, which have no bound, are off by up to \
             {dropped_max_error:.3e}"
        ));
    }
    lines
}

fn field_errors(field: &FieldErrors) -> [String; 8] {
    [
        field.name.clone(),
        field.bound.to_string(),
        if field.allowed_error.is_finite() {
            format!("{:.3e}", field.allowed_error)
        } else {
            "any".into()
        },
        format!("{:.3e}", field.max_error),
        field.psnr.map_or("exact".into(), |decibels| format!("{decibels:.1}")),
        format!("{:+.2e}", field.mean_error),
        format!("{:+.4}%", 100.0 * field.integral_change),
        verdict(field.breaches),
    ]
}

fn component_errors(component: &ComponentErrors) -> [String; 5] {
    [
        component.name.clone(),
        component.bound.to_string(),
        format!("{:.3e}", component.allowed_error),
        format!("{:.3e}", component.max_error),
        verdict(component.breaches),
    ]
}

fn verdict(breaches: u64) -> String {
    if breaches == 0 { "ok".into() } else { format!("{breaches} BROKEN") }
}

pub fn device_line(device: &DeviceReport) -> String {
    let DeviceReport { name, chunks, cpu_chunks, .. } = device;
    format!("{name}: {} chunks on the GPU, {cpu_chunks} on the CPU", chunks - cpu_chunks)
}

/// A ratio of sizes in words. The archive of a few bytes is larger than they are.
pub fn gain(ratio: f64) -> String {
    if ratio >= 1.0 { format!("{ratio:.1} times smaller") } else { "no smaller".into() }
}

/// One line on a whole archive.
pub fn summary(result: &CompressReport) -> String {
    let (before, after) = (result.input_bytes, result.archive_bytes);
    let (gain, verified) =
        (gain(result.whole_ratio), if result.verified { ", verified" } else { "" });
    format!(
        "{} -> {}, {gain} (whole ratio), preset {}{verified}",
        size(before),
        size(after),
        result.preset
    )
}
