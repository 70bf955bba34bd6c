//! The plotfile that a simulation would have written, which is what its archive restores to.

use super::particles::Dealt;
use crate::error::{Error, ErrorKind, Result};
use crate::operations::compress::Original;
use crate::options::CompressOptions;
use crate::pipeline::Workers;
use crate::ranks::Ranks;
use crate::source::Snapshot;
use amric_archive::format::{Origin, Subject};
use amric_core::Hierarchy;
use amric_core::wire::{Put, Reader};
use amric_plotfile::{Folder, InMemory, Left, Mesh, Outline, Particles, Recipe, Run};
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// The notes from which yt takes periodicity. The first is the one that amric writes.
const JOB_INFO: [&str; 2] = ["job_info", "warpx_job_info"];

type Notes = BTreeMap<PathBuf, Vec<u8>>;

pub struct Unwritten<'a> {
    memory: InMemory<'a>,
    /// What the code has written by itself.
    folder: Option<Folder>,
    /// The number among the recipe's entries of each note, rising.
    note_files: Vec<usize>,
}

impl<'a> Unwritten<'a> {
    /// Collective: shares rank 0's notes, and opens the folder.
    pub fn new(
        workers: &Workers,
        ranks: &Ranks,
        snapshot: &'a Snapshot<'_>,
        species: &'a [Dealt<'_>],
        options: &CompressOptions,
    ) -> Result<Self> {
        let (main, attached) = (snapshot.hierarchy(), &snapshot.attachments);
        let mut notes = broadcast(ranks, &attached.notes);
        let unwritten = ranks.each(workers, || {
            let has = |name: &&str| {
                notes.contains_key(Path::new(name))
                    || attached.folder.as_ref().is_some_and(|folder| folder.join(name).exists())
            };
            if attached.periodic.contains(&true) && !JOB_INFO.iter().any(has) {
                notes.insert(JOB_INFO[0].into(), periodicity(&attached.periodic[..main.dims]));
            }
            let memory = InMemory {
                main,
                header: attached.header.as_ref(),
                species: species.iter().map(|dealt| &dealt.source.species).collect(),
                notes,
            };
            let folder = attached.folder.as_deref().map(Folder::open_without_mesh).transpose()?;
            let mut unwritten = Self { memory, folder, note_files: Vec::new() };
            unwritten.admit(options)?;
            unwritten.note_files = unwritten.recipe(|_| true)?.1;
            Ok(unwritten)
        })?;
        let folder = unwritten.folder.as_ref().map(Folder::total_bytes);
        ranks.check_alike(main, (folder, &unwritten.note_files))?;
        Ok(unwritten)
    }

    fn admit(&self, options: &CompressOptions) -> Result<()> {
        match self.unread().iter().find(|left| left.incomplete && !options.allow_incomplete) {
            Some(left) => Err(Error::new(ErrorKind::Input, left.reason.to_string())),
            None => Ok(()),
        }
    }

    /// The recipe, and the entry of each note. `exact` speaks of the folder's meshes.
    fn recipe(&self, exact: impl Fn(usize) -> bool) -> Result<(Recipe, Vec<usize>)> {
        let written = match &self.folder {
            Some(folder) => folder.recipe(exact)?,
            None => Recipe::standard(Outline::default()),
        };
        written.with(&self.memory).map_err(|name| {
            Error::usage(format!("two things in the plotfile would have the name {name:?}"))
        })
    }

    /// Whether it is AMReX's default plotfile of the mesh, for which an archive needs no recipe.
    pub fn is_plain(&self) -> bool {
        let InMemory { header, species, notes, .. } = &self.memory;
        self.folder.is_none() && header.is_none() && species.is_empty() && notes.is_empty()
    }

    pub fn main(&self) -> &Hierarchy {
        self.memory.main
    }

    /// The folder's MultiFabs.
    pub fn extras(&self) -> &[Mesh] {
        self.folder.as_ref().map_or(&[], Folder::extras)
    }

    /// The folder's species.
    pub fn particles(&self) -> &[Particles] {
        self.folder.as_ref().map_or(&[], Folder::particles)
    }

    /// The folder's species and MultiFabs that cannot be read, and so stay side bytes.
    pub fn unread(&self) -> &[Left] {
        self.folder.as_ref().map_or(&[], Folder::left)
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let warning =
            |left: &Left| format!("{} is stored as it is, since {}", left.name, left.reason);
        self.unread().iter().map(warning)
    }
}

impl Original for Unwritten<'_> {
    fn subject(&self) -> Subject {
        Subject::Plotfile
    }

    /// The text that describes what is in memory is not counted.
    fn total_bytes(&self) -> u64 {
        let InMemory { main, species, notes, .. } = &self.memory;
        main.raw_bytes()
            + species.iter().map(|species| species.raw_bytes()).sum::<u64>()
            + notes.values().map(|note| note.len() as u64).sum::<u64>()
            + self.folder.as_ref().map_or(0, Folder::total_bytes)
    }

    fn origin(&self, exact: &[bool]) -> Result<Origin> {
        Ok(Origin::Folder(self.recipe(|extra| exact[1 + extra])?.0))
    }

    fn read_side(&self, runs: &[Run], bytes: &mut [u8]) -> Result<()> {
        let notes: Vec<_> = self.memory.notes.values().collect();
        let mut on_disk = Vec::new();
        for run in runs {
            let Ok(note) = self.note_files.binary_search(&run.extent.file) else {
                on_disk.push(*run);
                continue;
            };
            let into = &mut bytes[run.span()];
            into.copy_from_slice(&notes[note][run.extent.offset as usize..][..into.len()]);
        }
        Ok(self.folder.iter().try_for_each(|folder| folder.files().read(&on_disk, bytes))?)
    }

    fn check_unchanged(&self) -> Result<()> {
        Ok(self.folder.iter().try_for_each(Folder::check_unchanged)?)
    }
}

/// A note in the form of an inputs file. The last key is the one that yt reads for any code.
fn periodicity(periodic: &[bool]) -> Vec<u8> {
    let flags: String = periodic.iter().map(|&flag| if flag { " 1" } else { " 0" }).collect();
    format!("# An AMReX plotfile\ngeometry.is_periodic ={flags}\nProb.lo_bc ={flags}\n").into()
}

/// Collective: rank 0's notes.
fn broadcast(ranks: &Ranks, own: &Notes) -> Notes {
    let mut stored = Vec::new();
    for (path, bytes) in own {
        stored.put_block(path.as_os_str().as_bytes());
        stored.put_block(bytes);
    }
    let words = ranks.broadcast(bytemuck::pod_collect_to_vec(&stored));
    let mut input = Reader::new(bytemuck::cast_slice(&words));
    // Zeros fill the last word, and no note has an empty path.
    let next = || {
        let path = input.block().ok().filter(|path| !path.is_empty())?;
        Some((OsStr::from_bytes(path).into(), input.block().ok()?.into()))
    };
    std::iter::from_fn(next).collect()
}
