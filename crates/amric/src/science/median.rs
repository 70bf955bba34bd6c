//! The error of a typical cell as a fraction of its value, which a PSNR hides.

use super::boxes::BoxPair;
use super::meter::{Meter, Reading};

/// A positive float's bits rise with it, and those above this many say which of 16 steps of an
/// octave it is in.
const LOW_BITS: u32 = 48;
/// The bins reach from 2^-64, below which an error counts as none, to 2^16.
const FIRST: u64 = (1023 - 64) << (52 - LOW_BITS);
const BINS: usize = 80 << (52 - LOW_BITS);

/// The median over the volume, where the original is not 0. Its table is the volume in each bin.
pub struct MedianError;

impl Meter for MedianError {
    fn table_length(&self) -> usize {
        BINS
    }

    fn read(&self, boxes: &[BoxPair]) -> Reading {
        let mut table = vec![0.0; BINS];
        for leaf in boxes.iter().flat_map(BoxPair::leaves).filter(|leaf| leaf.original != 0.0) {
            let error = ((leaf.restored - leaf.original) / leaf.original).abs();
            let bin = (error.to_bits() >> LOW_BITS).saturating_sub(FIRST) as usize;
            table[bin.min(BINS - 1)] += leaf.volume;
        }
        vec![(0, table)]
    }

    fn change(&self, table: &[f64]) -> f64 {
        let (half, mut below) = (table.iter().sum::<f64>() / 2.0, 0.0);
        let reaches_half = |volume: &f64| {
            below += volume;
            below >= half
        };
        match table.iter().position(reaches_half) {
            None | Some(0) => 0.0,
            Some(bin) => f64::from_bits((FIRST + bin as u64) << LOW_BITS | 1 << (LOW_BITS - 1)),
        }
    }
}
