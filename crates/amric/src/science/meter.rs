//! What every measure has in common: a table of sums.

use super::boxes::BoxPair;

/// What some boxes add to a table: runs of numbers, each with the place of its first.
pub type Reading = Vec<(usize, Vec<f64>)>;

/// Measures how much something about a field has changed.
pub trait Meter: Send + Sync {
    /// The length of its table.
    fn table_length(&self) -> usize;

    fn read(&self, boxes: &[BoxPair]) -> Reading;

    /// The change, from the table of all boxes.
    fn change(&self, table: &[f64]) -> f64;
}

/// A meter's table, as it fills.
pub struct Gauge<'a> {
    meter: &'a dyn Meter,
    pub table: Vec<f64>,
}

impl<'a> Gauge<'a> {
    pub fn new(meter: &'a dyn Meter) -> Self {
        Self { meter, table: vec![0.0; meter.table_length()] }
    }

    pub fn add(&mut self, reading: Reading) {
        for (first, run) in reading {
            self.table[first..].iter_mut().zip(run).for_each(|(sum, more)| *sum += more);
        }
    }

    pub fn change(&self) -> f64 {
        self.meter.change(&self.table)
    }
}

/// How far `after` is from `before`, as a share of that. Nothing that stays nothing has not changed.
pub fn relative_change(before: f64, after: f64) -> f64 {
    if before == after { 0.0 } else { ((after - before) / before).abs() }
}
