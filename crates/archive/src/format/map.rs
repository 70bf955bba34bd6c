//! The map: where each part lies in the file, for a reader that cannot rely on HDF5's structures.
//!
//! The file holds it twice, once near each end, and beside each a copy of the index and the origin.

use super::blob;
use super::catalog::Key;

/// How a map starts.
pub const MAGIC: &[u8; 8] = b"amricMAP";

const OFFSET_BYTES: usize = 6;
const ENTRY_BYTES: usize = OFFSET_BYTES + size_of::<u32>();
/// The entries for the two copies of the map, the origin and the index, which come first.
const OWN_ENTRIES: usize = 6;
/// Enough of a map's start to tell where it claims to lie.
pub const HEAD_BYTES: usize = MAGIC.len() + 2 * ENTRY_BYTES;

/// Some bytes of the file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stretch {
    /// Where they start.
    pub offset: u64,
    /// How many they are.
    pub length: usize,
}

/// The places of all that an archive stores.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Map {
    /// Its own two copies.
    pub maps: [Stretch; 2],
    /// The two of the origin.
    pub origins: [Stretch; 2],
    /// The two of the index.
    pub indexes: [Stretch; 2],
    /// Each part, by its key.
    pub parts: Vec<Stretch>,
}

impl Map {
    /// The size of the stored form, which is known before any place is.
    pub fn stored_bytes(parts: usize) -> usize {
        MAGIC.len() + (OWN_ENTRIES + parts) * ENTRY_BYTES + size_of::<u32>()
    }

    /// The stored form.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = MAGIC.to_vec();
        for stretch in self.maps.iter().chain(&self.origins).chain(&self.indexes).chain(&self.parts)
        {
            out.extend(&stretch.offset.to_le_bytes()[..OFFSET_BYTES]);
            out.extend((stretch.length as u32).to_le_bytes());
        }
        blob::seal(out)
    }

    /// Reads the stored form, if it is intact.
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let mut entries = entries(blob::unseal(bytes).ok()?.strip_prefix(MAGIC)?);
        let mut pair = || Some([entries.next()?, entries.next()?]);
        let (maps, origins, indexes) = (pair()?, pair()?, pair()?);
        Some(Self { maps, origins, indexes, parts: entries.collect() })
    }

    /// The copy of a map that starts with `head`, if it says that one lies at `offset`. Side bytes
    /// may hold another archive, whose maps are not where they say.
    pub fn claimed(head: &[u8; HEAD_BYTES], offset: u64) -> Option<Stretch> {
        entries(head.strip_prefix(MAGIC)?).find(|copy| copy.offset == offset)
    }

    /// The place of a part.
    pub fn part(&self, Key(key): Key) -> Option<Stretch> {
        self.parts.get(key as usize).copied()
    }
}

fn entries(bytes: &[u8]) -> impl Iterator<Item = Stretch> {
    let number = |bytes: &[u8]| bytes.iter().rfold(0, |high, &low| high << 8 | u64::from(low));
    bytes.chunks_exact(ENTRY_BYTES).map(move |entry| Stretch {
        offset: number(&entry[..OFFSET_BYTES]),
        length: number(&entry[OFFSET_BYTES..]) as usize,
    })
}
