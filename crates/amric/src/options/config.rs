//! Options from a TOML file.

use crate::error::{Error, Result};
use std::path::Path;
use toml::{Table, Value};

/// The keys and values that a file gives, in its order, as the command line would have them. An
/// array repeats its key, and so does a table, with `NAME=VALUE` for each entry.
pub fn read(path: &Path) -> Result<Vec<(String, String)>> {
    let text = std::fs::read_to_string(path).map_err(Error::io(path))?;
    let table = text.parse::<Table>().map_err(|why| {
        let before = why.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        about(path, format_args!("line {}: {}", 1 + before.matches('\n').count(), why.message()))
    })?;
    let mut settings = Vec::new();
    for (key, value) in &table {
        let word = |value: &Value| {
            word(value).ok_or_else(|| about(path, format_args!("{key} is nested too deeply")))
        };
        let entry = |(name, value)| Ok(format!("{name}={}", word(value)?));
        let words: Vec<_> = match value {
            Value::Array(items) => items.iter().map(word).collect::<Result<_>>()?,
            Value::Table(entries) => entries.iter().map(entry).collect::<Result<_>>()?,
            single => vec![word(single)?],
        };
        settings.extend(words.into_iter().map(|word| (key.clone(), word)));
    }
    Ok(settings)
}

/// A mistake in the file at `path`.
pub fn about(path: &Path, problem: impl std::fmt::Display) -> Error {
    Error::usage(format!("{}: {problem}", path.display()))
}

fn word(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Integer(number) => Some(number.to_string()),
        Value::Float(number) => Some(format!("{number:e}")),
        Value::Boolean(flag) => Some(flag.to_string()),
        Value::Datetime(time) => Some(time.to_string()),
        Value::Array(_) | Value::Table(_) => None,
    }
}
