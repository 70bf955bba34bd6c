//! An HDF5 plotfile as one run of bytes: values at known places, and side bytes around them.
//!
//! That picture is true of a file whose values are contiguous. For any other, a sparse twin is
//! made that has the same objects and plain, unwritten datasets for the values. The twin gives the
//! places and the side bytes, and HDF5 reads the values from the original.

use super::hdf5_layout::{self, LevelData, data_name};
use crate::{Error, ErrorKind, Hierarchy, Result};
use amric_archive::ErrorKind::Input;
use amric_archive::chombo::{FileKind, Pluto, is_being_written, level_name};
use amric_archive::format::Origin;
use amric_archive::h5::{self, Context};
use amric_core::Piece;
use amric_plotfile::{Extent, Files, LevelMap, Place, Portion, SideBytes, Storage};
use hdf5::{Dataset, File, Group};
use std::fs::Metadata;
use std::path::{Path, PathBuf};

const UNREADABLE: &str = "is not a readable AMReX or Chombo plotfile";

pub struct Hdf5File {
    path: PathBuf,
    state: Metadata,
    pub hierarchy: Hierarchy,
    /// The places in the file, or in its twin.
    pub storage: Storage,
    twin: Option<Twin>,
    /// What the hierarchy cannot say about the file.
    pub warning: Option<String>,
    /// The path of an object that is no part of the mesh, and that no other format would hold.
    other_member: Option<String>,
}

struct Twin {
    _folder: tempfile::TempDir,
    /// For each level, the original datasets and where each starts in the twin.
    datasets: Vec<Vec<(Dataset, u64)>>,
}

impl Hdf5File {
    pub fn open(path: &Path) -> Result<Self> {
        let refuse = |problem: &str| Error::about(ErrorKind::Input, path, problem);
        let state = path.metadata().map_err(Error::io(path))?;
        if !state.is_file() {
            return Err(refuse("is neither a folder nor a file"));
        }
        check_closed(path)?;
        let not_hdf5 = "is neither a plotfile's folder nor a whole HDF5 file";
        let file = h5::open(path).about(path, Input, not_hdf5)?;
        match FileKind::of_open(&file).about(path, Input, UNREADABLE)? {
            FileKind::Archive => return Err(refuse("is an amric archive, not a plotfile")),
            FileKind::Checkpoint => {
                return Err(refuse(
                    "is an HDF5 checkpoint, which is archived only with the folder of its run",
                ));
            }
            _ => {}
        }
        let (hierarchy, data) = hdf5_layout::read(&file).about(path, Input, UNREADABLE)?;
        hierarchy.validate().map_err(|why| refuse(&format!("is not a valid plotfile: {why}")))?;
        let first = file.group(&level_name(0)).about(path, Input, UNREADABLE)?;
        let warning = Pluto::read(&first).warning(hierarchy.dims);
        let other_member =
            hdf5_layout::other_member(&file, &data).about(path, Input, UNREADABLE)?;
        let starts = |level: &LevelData| level.datasets.iter().map(start).collect::<Option<_>>();
        let (starts, bytes_path, twin) = match data.iter().map(starts).collect() {
            Some(starts) => (starts, path.into(), None),
            None => {
                let folder = tempfile::tempdir().map_err(Error::io(&std::env::temp_dir()))?;
                let twin = folder.path().join("twin.h5");
                let starts = write_twin(&file, &data, &twin).about(path, Input, UNREADABLE)?;
                let pair = |(level, starts): (&LevelData, &Vec<u64>)| {
                    level.datasets.iter().cloned().zip(starts.iter().copied()).collect()
                };
                let datasets = data.iter().zip(&starts).map(pair).collect();
                (starts, twin, Some(Twin { _folder: folder, datasets }))
            }
        };
        let map = |((level, data), starts): ((&amric_core::Level, LevelData), Vec<u64>)| {
            let (base, field_starts) =
                if let [only] = starts[..] { (only, None) } else { (0, Some(starts)) };
            let offset = |first: u64| base + first * level.precision.bytes() as u64;
            let place =
                |&first| Place { file: 0, offset: offset(first), big_endian: data.big_endian };
            LevelMap { boxes: data.firsts.iter().map(place).collect(), field_starts }
        };
        let levels = hierarchy.levels.iter().zip(data).zip(starts).map(map).collect();
        let storage = Storage { files: Files::new(vec![bytes_path]), levels };
        Ok(Self { path: path.into(), state, hierarchy, storage, twin, warning, other_member })
    }

    pub fn bytes(&self) -> u64 {
        self.state.len()
    }

    pub fn other_member(&self) -> Option<String> {
        self.other_member.clone()
    }

    /// Whether a restore gives the twin, which has the file's objects but not its bytes.
    pub fn is_repacked(&self) -> bool {
        self.twin.is_some()
    }

    pub fn origin(&self) -> Result<Origin> {
        let (path, fields) = (self.storage.files.path(0), self.hierarchy.fields.len() as u64);
        let size = path.metadata().map_err(Error::io(path))?.len();
        let mut claimed = Vec::new();
        for (level, map) in self.hierarchy.levels.iter().zip(&self.storage.levels) {
            // The boxes of a dataset follow one another.
            let Some(first) = map.boxes.first() else { continue };
            let field_bytes = level.stored_cells() * level.precision.bytes() as u64;
            let extent = |start, length| Extent { file: 0, offset: first.offset + start, length };
            match &map.field_starts {
                Some(starts) => claimed.extend(starts.iter().map(|&s| extent(s, field_bytes))),
                None => claimed.push(extent(0, field_bytes * fields)),
            }
        }
        let side = SideBytes::unclaimed(&[size], claimed).map_err(|_| {
            Error::about(ErrorKind::Input, &self.path, "has values that overlap or pass its end")
        })?;
        Ok(Origin::File { levels: self.storage.levels.clone(), side })
    }

    pub fn check_unchanged(&self) -> Result<()> {
        check_closed(&self.path)?;
        let now = self.path.metadata().map_err(Error::io(&self.path))?;
        if (now.len(), now.modified().ok()) == (self.state.len(), self.state.modified().ok()) {
            return Ok(());
        }
        let problem = "changed while it was read; is it still being written?";
        Err(Error::about(ErrorKind::Input, &self.path, problem))
    }

    pub fn read(
        &self,
        (level, field): (usize, usize),
        pieces: &[Piece],
        bytes: &mut [u8],
    ) -> Result<()> {
        let Some(twin) = &self.twin else {
            let portion = Portion { level, field, pieces };
            return Ok(self.storage.read_values(&self.hierarchy, portion, bytes)?);
        };
        let (dataset, start) = twin.datasets[level].get(field).unwrap_or(&twin.datasets[level][0]);
        let width = self.hierarchy.levels[level].precision.bytes();
        for run in self.storage.runs(&self.hierarchy, level, field, pieces) {
            let first = (run.extent.offset - start) as usize / width;
            let read = h5::read_elements(dataset, first, &mut bytes[run.span()]);
            read.about(&self.path, Input, UNREADABLE)?;
        }
        self.storage.reorder(&self.hierarchy, level, pieces, bytes);
        Ok(())
    }
}

fn check_closed(path: &Path) -> Result<()> {
    if is_being_written(path) {
        let problem = "is still being written: another program has it open and locked";
        return Err(Error::about(ErrorKind::Input, path, problem));
    }
    Ok(())
}

/// Where a dataset starts in its file, if it is contiguous.
fn start(dataset: &Dataset) -> Option<u64> {
    if dataset.size() == 0 { Some(0) } else { dataset.offset() }
}

/// Writes the twin of `file` at `path`, and returns where each level's datasets start in it.
fn write_twin(file: &File, data: &[LevelData], path: &Path) -> hdf5::Result<Vec<Vec<u64>>> {
    if file.userblock() > 0 {
        return Err(
            "its user block would be lost; `h5repack -l CONTI` makes a copy that can be read"
                .into(),
        );
    }
    let twin = h5::create(path)?;
    copy_except(file, &twin, &(0..data.len()).map(level_name).collect::<Vec<_>>())?;
    let level = |(n, data): (usize, &LevelData)| {
        let group = h5::create_group(&twin, &level_name(n))?;
        let names: Vec<_> = (0..data.datasets.len()).map(data_name).collect();
        copy_except(&file.group(&level_name(n))?, &group, &names)?;
        let reserve = |(name, original): (&String, &Dataset)| {
            let plain = h5::create_plain(&group, name, &original.dtype()?, original.size())?;
            h5::copy_attributes(original, &plain)?;
            Ok(start(&plain).ok_or("a dataset has no place in the file")?)
        };
        names.iter().zip(&data.datasets).map(reserve).collect()
    };
    let starts = data.iter().enumerate().map(level).collect::<hdf5::Result<_>>()?;
    twin.flush().and_then(|()| twin.close()).map(|()| starts)
}

fn copy_except(from: &Group, to: &Group, skipped: &[String]) -> hdf5::Result<()> {
    h5::copy_attributes(from, to)?;
    let mut wanted = h5::members(from)?.into_iter().filter(|(name, _)| !skipped.contains(name));
    wanted.try_for_each(|(name, kind)| h5::copy_link(from, &name, kind, to))
}
