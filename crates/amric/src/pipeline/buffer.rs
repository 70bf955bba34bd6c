//! Reusable room for values of either precision.

use amric_core::{Precision, Real};

const CACHE_LINE: usize = 64;

/// Bytes that start on a cache line. Growing it loses the contents.
#[derive(Default)]
pub struct Buffer {
    memory: Vec<u8>,
    start: usize,
    length: usize,
}

impl Buffer {
    /// Makes it `length` bytes long. Their values are arbitrary.
    pub fn resize(&mut self, length: usize) -> &mut [u8] {
        if self.memory.len() < length + CACHE_LINE {
            self.memory = vec![0; length + CACHE_LINE];
            self.start = self.memory.as_ptr().align_offset(CACHE_LINE);
        }
        self.length = length;
        self.bytes_mut()
    }

    /// Makes room for `count` values.
    pub fn resize_for(&mut self, count: usize, precision: Precision) -> &mut [u8] {
        self.resize(count * precision.bytes())
    }

    pub fn bytes(&self) -> &[u8] {
        &self.memory[self.start..][..self.length]
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.memory[self.start..][..self.length]
    }

    pub fn values<T: Real>(&self) -> &[T] {
        bytemuck::cast_slice(self.bytes())
    }

    pub fn values_mut<T: Real>(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(self.bytes_mut())
    }
}
