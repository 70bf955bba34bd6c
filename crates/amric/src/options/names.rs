//! How names and patterns become fields.

use crate::error::{Error, Result};
use amric_core::Hierarchy;
use wildmatch::WildMatch;

/// The fields that bear a name. There is at least one.
pub fn fields_named(hierarchy: &Hierarchy, name: &str) -> Result<Vec<usize>> {
    let all = &hierarchy.fields;
    let found: Vec<_> = (0..all.len()).filter(|&f| all[f].trim() == name.trim()).collect();
    if found.is_empty() {
        return Err(Error::usage(format!("there is no field {name:?}; the fields are {all:?}")));
    }
    Ok(found)
}

/// The places of those `names` that a pattern stands for, of which there is at least one. Only `*`
/// and `?` are special, and not even they in a pattern that is itself one of the names. `what` says
/// what they are names of.
pub fn matching(what: &str, names: &[String], pattern: &str) -> Result<Vec<usize>> {
    let places = |test: &dyn Fn(&str) -> bool| -> Vec<usize> {
        (0..names.len()).filter(|&place| test(names[place].trim())).collect()
    };
    let mut found = places(&|name| name == pattern.trim());
    if found.is_empty() {
        let wild = WildMatch::new(pattern.trim());
        found = places(&|name| wild.matches(name));
    }
    if found.is_empty() {
        let message = format!("there is no {what} {pattern:?}; the {what}s are {names:?}");
        return Err(Error::usage(message));
    }
    Ok(found)
}
