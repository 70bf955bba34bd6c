//! Printing: reports go to standard output as tables or JSON, complaints to standard error.

use crate::failure::{Failure, Outcome};
use std::io::{ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Whether this process leaves the printing to another rank.
static SILENT: AtomicBool = AtomicBool::new(false);

/// Makes this process print nothing from now on.
#[cfg(feature = "mpi")]
pub fn silence() {
    SILENT.store(true, Relaxed);
}

#[derive(clap::Args)]
#[command(next_help_heading = "Report")]
pub struct ReportFlags {
    /// Print the report as JSON
    #[arg(long)]
    pub json: bool,
}

impl ReportFlags {
    /// Prints `value` as JSON, or else the lines of `text`.
    pub fn print(
        &self,
        value: &impl serde::Serialize,
        text: impl FnOnce() -> Vec<String>,
    ) -> Outcome {
        if !self.json {
            return say(&text());
        }
        let json =
            serde_json::to_string_pretty(value).map_err(|why| Failure::new(why.to_string()))?;
        let escape = |c: char| {
            if is_unsafe(c) && c != '\n' { format!("\\u{:04x}", c as u32) } else { c.into() }
        };
        write(&(json.chars().map(escape).collect::<String>() + "\n"))
    }
}

/// Prints lines of text.
pub fn say(lines: &[String]) -> Outcome {
    write(&lines.iter().map(|line| plain(line.trim_end()) + "\n").collect::<String>())
}

/// Prints text as it is.
pub fn write(text: &str) -> Outcome {
    if SILENT.load(Relaxed) {
        return Ok(());
    }
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(why) if why.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::new(format!("the report cannot be printed: {why}")))
        }
        _ => Ok(()),
    }
}

pub fn complain(severity: &str, message: &str) {
    if SILENT.load(Relaxed) {
        return;
    }
    // If standard error is gone there is nobody to tell.
    let _ = writeln!(std::io::stderr(), "amric: {severity}: {}", plain(message));
}

/// Says why the command has failed, and returns its exit status.
pub fn fail(failure: &Failure) -> u8 {
    complain("error", &failure.message);
    failure.status()
}

pub fn warn(warnings: &[String]) {
    warnings.iter().for_each(|warning| complain("warning", warning));
}

/// Whether a character could steer a terminal, or reorder the text around it.
fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text from a file, made safe to show.
pub fn plain(text: &str) -> String {
    text.chars()
        .map(|c| if is_unsafe(c) { c.escape_default().collect() } else { String::from(c) })
        .collect()
}

/// The last part of a path.
pub fn file_name(path: &std::path::Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into()
}

/// Aligned lines: the first column to the left, the others to the right.
pub fn table<const N: usize>(
    heads: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> Vec<String> {
    let body = rows.into_iter().map(|row| row.map(|cell| plain(&cell)));
    let rows: Vec<_> = std::iter::once(heads.map(String::from)).chain(body).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or(0).min(200));
    let line = |row: &[String; N]| {
        let rest = (1..N).map(|column| format!("  {:>1$}", row[column], widths[column]));
        format!("{:1$}", row[0], widths[0]) + &rest.collect::<String>()
    };
    rows.iter().map(line).collect()
}

/// A number of bytes in powers of 1000.
pub fn size(bytes: u64) -> String {
    indicatif::DecimalBytes(bytes).to_string()
}
