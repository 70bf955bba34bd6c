//! NaN and infinities. They are listed apart, and prediction takes their cells to be missing.

use super::grid::Grid;
use super::side::{Lengths, Odds, Side};
use super::simd::LANES;
use amr_core::wire::Malformed;
use amr_core::{Real, View};

/// Successive values of a chunk that have the same bits.
#[derive(Clone, Copy, Default)]
struct Run {
    start: usize,
    length: usize,
    bits: u64,
}

/// The values that are not finite, in order.
#[derive(Default)]
pub struct Specials(Vec<Run>);

impl Specials {
    pub fn find<T: Real>(boxes: &[View<'_, T>]) -> Self {
        let mut runs: Vec<Run> = Vec::new();
        let values = boxes.iter().flat_map(View::rows).flatten().enumerate();
        values.filter(|(_, value)| !value.to_f64().is_finite()).for_each(|(start, value)| {
            let mut bytes = [0; size_of::<u64>()];
            bytes[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(value));
            let bits = u64::from_le_bytes(bytes);
            match runs.last_mut() {
                Some(run) if run.start + run.length == start && run.bits == bits => run.length += 1,
                _ => runs.push(Run { start, length: 1, bits }),
            }
        });
        Self(runs)
    }

    /// Writes these or reads others, for a chunk of `values` values of `width` bytes.
    pub fn exchange(
        &self,
        side: &mut impl Side,
        values: usize,
        width: usize,
    ) -> Result<Self, Malformed> {
        let [mut counts, mut gaps, mut lengths] = [Lengths::default(); 3];
        let mut changes = Odds::default();
        let (mut runs, mut last) = (Vec::new(), Run::default());
        for i in 0..side.number(&mut counts, self.0.len() as u32) as usize {
            let (given, end) =
                (self.0.get(i).copied().unwrap_or_default(), last.start + last.length);
            last.start =
                end + side.number(&mut gaps, given.start.saturating_sub(end) as u32) as usize;
            last.length =
                1 + side.number(&mut lengths, given.length.saturating_sub(1) as u32) as usize;
            if side.bit(&mut changes, given.bits != last.bits) {
                last.bits = side.bits(8 * width as u32, given.bits);
            }
            if last.start + last.length > values {
                return Err(Malformed("a special value lies outside the chunk"));
            }
            runs.push(last);
        }
        Ok(Self(runs))
    }

    /// Takes their cells out of the grid.
    pub fn remove_from(&self, grid: &mut Grid) {
        let (mut number, mut first, cells) = (0, 0, grid.cells());
        for index in self.0.iter().flat_map(|run| run.start..run.start + run.length) {
            while index - first >= grid.boxes[number].cells() {
                first += grid.boxes[number].cells();
                number += 1;
            }
            let (slot, cell) = grid.locate(&grid.boxes[number], index - first);
            grid.present[slot / LANES * cells + cell] &= !(1 << (slot % LANES));
        }
    }

    pub fn restore<T: Real>(&self, out: &mut [T]) {
        for run in &self.0 {
            let value = bytemuck::pod_read_unaligned(&run.bits.to_le_bytes()[..size_of::<T>()]);
            out[run.start..][..run.length].fill(value);
        }
    }
}
