//! An uncompressed file in Chombo's layout, with room for values that are written straight to it.

use super::describe::{Audience, DATA, describe, obstacle};
use super::pluto::Pluto;
use crate::error::{Error, Result};
use crate::h5::{self, Context};
use amric_core::{Hierarchy, with_real};
use hdf5::{Datatype, Group};
use std::path::Path;

/// Creates and closes the file, and returns the byte at which each level's values start. Levels
/// keep the attributes that they had in a file from `pluto`.
pub fn create_plain(path: &Path, hierarchy: &Hierarchy, pluto: &[Pluto]) -> Result<Vec<u64>> {
    if let Some(why) = obstacle(hierarchy) {
        let message = format!("Chombo's layout cannot hold this data: {why}; use --to plotfile");
        return Err(Error::usage(message));
    }
    let (file, fields) = (h5::create(path).writing(path)?, hierarchy.fields.len());
    let mut starts = Vec::new();
    let reserve = |n: usize, group: &Group| {
        let level = &hierarchy.levels[n];
        let element = with_real!(level.precision, T => Datatype::from_type::<T>())?;
        let data = h5::create_plain(group, DATA, &element, level.stored_cells() as usize * fields)?;
        pluto.get(n).map(|attributes| attributes.write(group)).transpose()?;
        h5::address(&data).map(|start| starts.push(start))
    };
    describe(&file, hierarchy, Audience::Anyone, reserve).writing(path)?;
    file.flush().and_then(|()| file.close()).map(|()| starts).writing(path)
}
