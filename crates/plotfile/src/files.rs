//! Moves many stretches of bytes between files and memory, in few system calls.

use crate::error::{Error, Result, UNFINISHED};
use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Neighbouring runs pass through a buffer of at most this size, which stays in the cache.
const JOINED_BYTES: u64 = 128 << 10;

/// One read takes in a gap of up to this many bytes, which is more than the line before a box.
const BRIDGED_GAP: u64 = 320;

/// Consecutive bytes of one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Extent {
    /// The file's place among the [`Files`].
    pub file: usize,
    /// The first byte.
    pub offset: u64,
    /// The number of bytes.
    pub length: u64,
}

impl Extent {
    /// The first `length` bytes of a file.
    pub(crate) fn start_of(file: usize, length: u64) -> Self {
        Self { file, offset: 0, length }
    }

    /// The byte after the last.
    pub fn end(&self) -> u64 {
        self.offset + self.length
    }
}

/// An extent and its place in a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Run {
    /// The bytes in the file.
    pub extent: Extent,
    /// Where they start in the buffer.
    pub at: usize,
}

impl Run {
    /// The bytes in the buffer.
    pub fn span(&self) -> std::ops::Range<usize> {
        self.at..self.at + self.extent.length as usize
    }
}

/// Puts runs in file order, and makes one of those that touch both in the file and in the buffer.
pub(crate) fn join_runs(runs: &mut Vec<Run>) {
    runs.sort_unstable();
    runs.dedup_by(|next, last| {
        let touch = last.extent.file == next.extent.file
            && last.extent.end() == next.extent.offset
            && last.span().end == next.at;
        if touch {
            last.extent.length += next.extent.length;
        }
        touch
    });
}

/// Files known by number. None stays open, since a plotfile may have more than a process can hold.
/// Clones share one list, since every mesh and species of a folder has one.
#[derive(Clone, Debug)]
pub struct Files(Arc<[PathBuf]>);

impl Files {
    /// Numbers the files from 0.
    pub fn new(paths: Vec<PathBuf>) -> Self {
        Self(paths.into())
    }

    /// The file with this number.
    pub fn path(&self, file: usize) -> &Path {
        &self.0[file]
    }

    /// How many numbers there are.
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Fills the runs of `buffer` from the files.
    pub fn read(&self, runs: &[Run], buffer: &mut [u8]) -> Result<()> {
        let mut joined = Vec::new();
        let read = |file: &File, runs: &[Run], all: Extent| {
            if let [run] = runs {
                return file.read_exact_at(&mut buffer[run.span()], all.offset);
            }
            joined.resize(joined.len().max(all.length as usize), 0);
            file.read_exact_at(&mut joined[..all.length as usize], all.offset)?;
            for run in runs {
                let from = &joined[(run.extent.offset - all.offset) as usize..];
                buffer[run.span()].copy_from_slice(&from[..run.span().len()]);
            }
            Ok(())
        };
        self.visit(runs, BRIDGED_GAP, OpenOptions::new().read(true), read)
    }

    /// Writes the runs of `buffer` to the files, which exist.
    pub fn write(&self, runs: &[Run], buffer: &[u8]) -> Result<()> {
        self.write_from(runs, |run| &buffer[run.span()])
    }

    /// Like [`write`](Self::write), with `bytes` giving those of each run.
    pub(crate) fn write_from<'a>(
        &self,
        runs: &[Run],
        bytes: impl Fn(&Run) -> &'a [u8],
    ) -> Result<()> {
        let mut joined = Vec::new();
        let write = |file: &File, runs: &[Run], all: Extent| {
            if let [run] = runs {
                return file.write_all_at(bytes(run), all.offset);
            }
            joined.clear();
            runs.iter().for_each(|run| joined.extend_from_slice(bytes(run)));
            file.write_all_at(&joined, all.offset)
        };
        self.visit(runs, 0, OpenOptions::new().write(true), write)
    }

    /// Waits until a file is on the disk.
    pub fn sync(&self, file: usize) -> Result<()> {
        sync(&self.0[file])
    }

    /// Calls `act` with runs that lie at most `gap` apart, and the extent that spans them.
    fn visit(
        &self,
        runs: &[Run],
        gap: u64,
        how: &OpenOptions,
        mut act: impl FnMut(&File, &[Run], Extent) -> io::Result<()>,
    ) -> Result<()> {
        for mut rest in runs.chunk_by(|a, b| a.extent.file == b.extent.file) {
            let path = &self.0[rest[0].extent.file];
            let file = how.open(path).map_err(Error::at(path))?;
            while let Some(&Run { extent: first, .. }) = rest.first() {
                let joins = |pair: &&[Run]| {
                    let (end, next) = (pair[0].extent.end(), pair[1].extent);
                    (end..=end + gap).contains(&next.offset)
                        && next.end() - first.offset <= JOINED_BYTES
                };
                let near;
                (near, rest) = rest.split_at(1 + rest.windows(2).take_while(joins).count());
                let end = near[near.len() - 1].extent.end();
                let all = Extent { length: end - first.offset, ..first };
                act(&file, near, all).map_err(|cause| match cause.kind() {
                    ErrorKind::UnexpectedEof => {
                        Error::incomplete(path, format!("ends before byte {end}; {UNFINISHED}"))
                    }
                    _ => Error::at(path)(cause),
                })?;
            }
        }
        Ok(())
    }
}

/// Waits until a file or a folder is on the disk.
pub(crate) fn sync(path: &Path) -> Result<()> {
    File::open(path).and_then(|file| file.sync_all()).map_err(Error::at(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_at_any_distance_and_in_any_order_move_their_own_bytes_and_no_others() {
        let folder = tempfile::tempdir().unwrap();
        let files = Files::new(vec![folder.path().join("file")]);
        let (mut runs, mut offset, mut at) = (Vec::new(), 0, 0);
        for n in 0..400 {
            let length = if n == 77 { JOINED_BYTES + 1 } else { n * 37 % 5000 };
            offset += [0, 0, 0, 1, 0, 320, 321][n as usize % 7] * u64::from(n < 200);
            runs.push(Run { extent: Extent { file: 0, offset, length }, at });
            (offset, at) = (offset + length, at + length as usize);
        }
        runs[20..40].reverse();
        let buffer: Vec<u8> = (0..at).map(|i| (i % 251) as u8).collect();
        let mut expected = vec![0xff; offset as usize];
        std::fs::write(&files.0[0], &expected).unwrap();
        for run in &runs {
            let place = run.extent.offset as usize..run.extent.end() as usize;
            expected[place].copy_from_slice(&buffer[run.span()]);
        }
        files.write(&runs, &buffer).unwrap();
        assert!(std::fs::read(&files.0[0]).unwrap() == expected);
        let mut back = vec![0; at];
        files.read(&runs, &mut back).unwrap();
        assert!(back == buffer);
    }
}
