//! The attributes in which the PLUTO code keeps its geometry, beside Chombo's one cell size.
//!
//! Along axis N, index 0 lies at `domBegN`, and a cell is `dx` times `g_xNstretch` wide. With `logr`,
//! cell i of the first axis starts at `domBeg1` times exp(i dx) instead.

use super::describe::level_name;
use crate::h5::{self, Context, put_scalar};
use hdf5::{H5Type, Location, Result};
use std::path::Path;

const ORIGIN: [&str; 3] = ["domBeg1", "domBeg2", "domBeg3"];
const STRETCH: [&str; 3] = ["g_x1stretch", "g_x2stretch", "g_x3stretch"];
const GEOMETRY: &str = "geometry";
const LOGARITHMIC: &str = "logr";

/// PLUTO's numbers for its coordinates.
const CARTESIAN: i32 = 1;
const CYLINDRICAL: i32 = 2;
const POLAR: i32 = 3;
const SPHERICAL: i32 = 4;

/// What the group of one level says. Other codes write none of it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pluto {
    origin: [Option<f64>; 3],
    stretch: [Option<f64>; 3],
    geometry: Option<i32>,
    logarithmic: Option<i32>,
}

impl Pluto {
    /// Reads a level's group.
    pub fn read(level: &Location) -> Self {
        let origin = ORIGIN.map(|name| number(level, name));
        if origin[0].is_none() {
            return Self::default();
        }
        Self {
            origin,
            stretch: STRETCH.map(|name| number(level, name)),
            geometry: number(level, GEOMETRY),
            logarithmic: number(level, LOGARITHMIC),
        }
    }

    /// Reads the first `levels` of the plotfile at `path`.
    pub fn of_file(path: &Path, levels: usize) -> crate::error::Result<Vec<Self>> {
        let file = h5::open(path).reading_archive(path)?;
        let level = |number| file.group(&level_name(number)).map(|group| Self::read(&group));
        (0..levels).map(level).collect::<Result<_>>().reading_archive(path)
    }

    /// Gives a level's group the attributes that were read.
    pub(super) fn write(&self, level: &Location) -> Result<()> {
        let reals = ORIGIN.iter().zip(self.origin).chain(STRETCH.iter().zip(self.stretch));
        for (name, value) in reals {
            value.map(|value| put_scalar(level, name, value)).transpose()?;
        }
        for (name, value) in [(GEOMETRY, self.geometry), (LOGARITHMIC, self.logarithmic)] {
            value.map(|value| put_scalar(level, name, value)).transpose()?;
        }
        Ok(())
    }

    /// The position of index 0.
    pub fn origin(&self) -> [f64; 3] {
        self.origin.map(|start| start.unwrap_or(0.0))
    }

    /// The sides of a cell on a level with this `dx`.
    pub fn cell_size(&self, dx: f64) -> [f64; 3] {
        self.stretch.map(|factor| dx * factor.unwrap_or(1.0))
    }

    /// AMReX's number for the coordinates, if it has one.
    pub fn coordinate_system(&self, dims: usize) -> Option<i32> {
        match (self.geometry.unwrap_or(CARTESIAN), dims) {
            (CARTESIAN, _) => Some(0),
            (CYLINDRICAL, 1 | 2) | (POLAR, 1) => Some(1),
            (SPHERICAL, 1 | 2) => Some(2),
            _ => None,
        }
    }

    /// What to tell the user if levels of equal cells in AMReX's coordinates misplace the values.
    pub fn warning(&self, dims: usize) -> Option<String> {
        let logarithmic = self.logarithmic.is_some_and(|flag| flag != 0);
        let what = match (logarithmic, self.coordinate_system(dims), self.geometry) {
            (true, ..) => "logarithmic radius".into(),
            (_, Some(_), _) => return None,
            (.., Some(POLAR)) => "polar geometry".into(),
            (.., Some(SPHERICAL)) => "spherical geometry in three dimensions".into(),
            (.., number) => format!("geometry number {}", number.unwrap_or_default()),
        };
        Some(format!(
            "PLUTO's {what} cannot be expressed: the values are right, but positions and volumes \
             are wrong in the archive, its views and native plotfiles; a restored HDF5 file keeps \
             PLUTO's own attributes"
        ))
    }
}

/// Another code may use one of these names for something that is no number.
fn number<T: H5Type>(at: &Location, name: &str) -> Option<T> {
    at.attr(name).and_then(|attribute| attribute.read_raw()).ok()?.into_iter().next()
}
