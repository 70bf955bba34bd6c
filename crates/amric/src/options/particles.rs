//! What the options ask of each component of each species, and of each extra mesh.

use super::compress::{CompressOptions, ParticleOrder};
use super::names::matching;
use crate::bound::{Bound, Target};
use crate::error::{Error, Result};
use amric_core::{Identity, Species};

/// Sums over particles rest on these components, so they are exact unless they are named.
const EXACT_BY_DEFAULT: [&str; 2] = ["mass", "weight"];

/// What one species is asked to keep to.
#[derive(Clone, Debug, PartialEq)]
pub struct SpeciesRequest {
    /// The bound of each column.
    pub bounds: Vec<Bound>,
    pub order: ParticleOrder,
}

/// The name of each column: id, cpu and the other integers, then the position and the other reals.
pub fn component_names(species: &Species) -> Vec<String> {
    let identity: &[&str] = if species.identity == Identity::Absent { &[] } else { &["id", "cpu"] };
    let axes = &["x", "y", "z"][..species.dims];
    let owned = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
    [owned(identity), species.integers.clone(), owned(axes), species.reals.clone()].concat()
}

/// What a column holds.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Integer,
    Position,
    Weight,
    Other,
}

/// One column of one species.
struct Column {
    species: usize,
    place: usize,
    name: String,
    role: Role,
}

fn columns((number, species): (usize, &&Species)) -> Vec<Column> {
    let column = |(place, name): (usize, String)| {
        let role = match place.checked_sub(species.integer_columns()) {
            None => Role::Integer,
            Some(real) if real < species.dims => Role::Position,
            Some(_) if EXACT_BY_DEFAULT.contains(&name.trim()) => Role::Weight,
            Some(_) => Role::Other,
        };
        Column { species: number, place, name, role }
    };
    component_names(species).into_iter().enumerate().map(column).collect()
}

impl CompressOptions {
    /// The request of each of the `species`. Those that are `unread` are kept as they are, and a
    /// pattern may be meant for them.
    pub(crate) fn species_requests(
        &self,
        species: &[&Species],
        unread: bool,
    ) -> Result<Vec<SpeciesRequest>> {
        let (positions, others) = (
            self.positions.checked_for(Target::Position)?,
            self.particles.checked_for(Target::Component)?,
        );
        let columns: Vec<_> = species.iter().enumerate().flat_map(columns).collect();
        let empty = SpeciesRequest { bounds: Vec::new(), order: self.particle_order };
        let mut requests = vec![empty; species.len()];
        for column in &columns {
            requests[column.species].bounds.push(match column.role {
                Role::Integer | Role::Weight => Bound::Lossless,
                Role::Position => positions,
                Role::Other => others,
            });
        }
        let path = |column: &Column| format!("{}/{}", species[column.species].name, column.name);
        let paths: Vec<_> = columns.iter().map(path).collect();
        for (pattern, bound) in &self.components {
            let found = match matching("component", &paths, pattern) {
                Err(_) if unread => continue,
                found => found?,
            };
            for (column, path) in found.into_iter().map(|n| (&columns[n], &paths[n])) {
                let named = pattern.trim().ends_with(&format!("/{}", column.name.trim()));
                requests[column.species].bounds[column.place] = match column.role {
                    Role::Integer if named && !bound.is_lossless() => {
                        return Err(Error::usage(format!("{path} is an integer, so it is exact")));
                    }
                    Role::Position if named => bound.checked_for(Target::Position)?,
                    Role::Weight if named => bound.checked_for(Target::Component)?,
                    Role::Other => bound.checked_for(Target::Component)?,
                    Role::Integer | Role::Position | Role::Weight => continue,
                };
            }
        }
        Ok(requests)
    }

    /// The bound of each extra mesh that has one of these `names`.
    pub(crate) fn extra_bounds(&self, names: &[String]) -> Result<Vec<Bound>> {
        let mut bounds = vec![Bound::Lossless; names.len()];
        for (pattern, bound) in &self.extras {
            for extra in matching("extra MultiFab", names, pattern)? {
                bounds[extra] = bound.checked_for(Target::Mesh)?;
            }
        }
        Ok(bounds)
    }
}
