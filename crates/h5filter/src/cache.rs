//! The most recently decoded chunks. Viewers reopen a dataset for every box, which empties HDF5's
//! own chunk cache, so without this one a chunk would be decoded once per box.

use crate::error::Error;
use amric_core::Precision;
use std::collections::VecDeque;

/// Room for 15 full-size chunks of an archive, since some viewers read every field of a box in turn.
const MAX_BYTES: usize = 128 << 20;
/// Bounds the search when chunks are tiny.
const MAX_ENTRIES: usize = 256;

/// Values of either precision, in this machine's byte order, aligned for both.
pub(crate) struct Values {
    words: Vec<u64>,
    bytes: usize,
    pub precision: Precision,
}

impl Values {
    pub fn zeroed(precision: Precision, count: usize) -> Result<Self, Error> {
        let bytes = count * precision.bytes();
        let words = bytemuck::try_zeroed_vec(bytes.div_ceil(size_of::<u64>()));
        Ok(Self { words: words.map_err(|()| Error::Memory(bytes))?, bytes, precision })
    }

    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.bytes]
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[..self.bytes]
    }
}

/// Chunks with their values, the most recently used first. The key is the whole chunk and not a
/// hash of it, so neither damage nor a collision can pass for a hit.
#[derive(Default)]
pub(crate) struct Cache {
    entries: VecDeque<(Vec<u8>, Values)>,
}

impl Cache {
    /// The values of `chunk`, if they are here.
    pub fn get(&mut self, chunk: &[u8]) -> Option<&Values> {
        let place = self.entries.iter().position(|(key, _)| key == chunk)?;
        let entry = self.entries.remove(place)?;
        self.entries.push_front(entry);
        self.entries.front().map(|(_, values)| values)
    }

    /// Keeps `values` in place of the least recently used, unless they alone exceed the limit.
    pub fn insert(&mut self, chunk: &[u8], values: Values) {
        let Some(mut room) = MAX_BYTES.checked_sub(chunk.len() + values.bytes) else { return };
        let fits = |(key, values): &&(Vec<u8>, Values)| {
            room.checked_sub(key.len() + values.bytes).map(|left| room = left).is_some()
        };
        let kept = self.entries.iter().take(MAX_ENTRIES - 1).take_while(fits).count();
        self.entries.truncate(kept);
        self.entries.push_front((chunk.to_vec(), values));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(bytes: usize) -> Values {
        Values::zeroed(Precision::F32, bytes / 4).unwrap()
    }

    #[test]
    fn the_least_recently_used_chunk_makes_room() {
        let mut cache = Cache::default();
        cache.insert(b"a", values(MAX_BYTES / 5 * 2));
        cache.insert(b"b", values(MAX_BYTES / 5 * 2));
        assert!(cache.get(b"a").is_some());
        cache.insert(b"c", values(MAX_BYTES / 5 * 2));
        cache.insert(b"d", values(MAX_BYTES));
        let held = [b"a", b"b", b"c", b"d"].map(|key| cache.get(key).is_some());
        assert_eq!(held, [true, false, true, false]);
    }

    #[test]
    fn tiny_chunks_are_bounded_in_number() {
        let mut cache = Cache::default();
        (0..2 * MAX_ENTRIES).for_each(|i| cache.insert(&i.to_le_bytes(), values(4)));
        assert_eq!(cache.entries.len(), MAX_ENTRIES);
    }
}
