//! Buffers that are reused from chunk to chunk, and so are neither cleared nor freed.

use amric_core::Real;

/// The first `length` items of a buffer that never shrinks. They hold whatever was left there.
#[inline]
pub fn room<T: Copy + Default>(buffer: &mut Vec<T>, length: usize) -> &mut [T] {
    if buffer.len() < length {
        buffer.resize(length, T::default());
    }
    &mut buffer[..length]
}

/// A reused buffer for values of either precision.
#[derive(Default)]
pub struct Reals(Vec<f64>);

impl Reals {
    /// See [`room`].
    #[inline]
    pub fn room<T: Real>(&mut self, length: usize) -> &mut [T] {
        let words = room(&mut self.0, (length * size_of::<T>()).div_ceil(size_of::<f64>()));
        &mut bytemuck::cast_slice_mut(words)[..length]
    }
}
