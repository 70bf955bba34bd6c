//! Compiled kernels on disk, since compiling takes as long as coding gigabytes.
//!
//! A file holds the compiled image, its whole key, and a checksum of both, so a stale or damaged
//! one is never used. It gets its name by a rename, so any number of processes may start together.
//! The cache is only a saving: where it cannot be written, each start compiles.

use std::io::{self, Write};
use std::path::PathBuf;

/// The place of one image in the cache.
pub(crate) struct Entry {
    folder: PathBuf,
    name: String,
    key: String,
}

impl Entry {
    /// The entry in the user's cache for an image that follows from `key` alone.
    pub(crate) fn new(name: &str, key: String) -> Option<Self> {
        let chosen = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
        let usual = || Some(std::env::home_dir()?.join(".cache"));
        let folder = chosen.filter(|folder| folder.is_absolute()).or_else(usual)?.join("amric");
        Some(Self { folder, name: format!("{name}-{:08x}", crc32fast::hash(key.as_bytes())), key })
    }

    pub(crate) fn read(&self) -> Option<Vec<u8>> {
        let file = std::fs::read(self.folder.join(&self.name)).ok()?;
        let (content, sum) = file.split_last_chunk()?;
        let image = content.strip_suffix(self.key.as_bytes())?;
        (crc32fast::hash(content) == u32::from_le_bytes(*sum)).then(|| image.to_vec())
    }

    pub(crate) fn write(&self, image: &[u8]) -> io::Result<()> {
        let mut content = [image, self.key.as_bytes()].concat();
        content.extend(crc32fast::hash(&content).to_le_bytes());
        std::fs::create_dir_all(&self.folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&content)?;
        file.persist(self.folder.join(&self.name))?;
        Ok(())
    }
}
