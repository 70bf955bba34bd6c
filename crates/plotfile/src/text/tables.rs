//! The two tables of extremes in a MultiFab's index file: the minima, and then the maxima.

use super::lines::Lines;
use super::words::{numbers, put_scientific};
use crate::error::Result;
use amric_core::Range;
use rayon::prelude::*;

/// The decimals that AMReX prints in its tables today.
pub const DECIMALS: usize = 17;
/// The most decimals that a table is written with.
pub const MAX_DECIMALS: usize = 40;

/// The size of each table.
#[derive(Clone, Copy)]
pub struct TableShape {
    /// Whether there is a row for each box, and not one for all.
    pub per_box: bool,
    pub boxes: usize,
    pub fields: usize,
}

/// What the tables come to.
pub struct Tables {
    /// The extremes of each field.
    pub ranges: Vec<Range>,
    /// How many decimals they are printed with.
    pub decimals: Option<usize>,
}

#[derive(Clone, Copy)]
enum Table {
    Minima,
    Maxima,
}

const BOTH: [Table; 2] = [Table::Minima, Table::Maxima];

pub fn parse(lines: &mut Lines<'_>, shape: TableShape) -> Result<Tables> {
    let TableShape { per_box, boxes, fields } = shape;
    let mut tables = Tables { ranges: vec![Range::EMPTY; fields], decimals: None };
    for table in BOTH {
        if per_box {
            let size = |line: &str| (numbers::<usize>(line)? == [boxes, fields]).then_some(());
            lines.parse("the size of a table of extremes", size)?;
        }
        for _ in 0..if per_box { boxes } else { 1 } {
            let mut field = 0;
            while field < fields {
                field +=
                    lines.parse("a row of extremes", |line| tables.take(line, table, field))?;
                lines.forget();
            }
        }
    }
    Ok(tables)
}

impl Tables {
    /// Takes in a line whose first number is of field `first`, and returns how many it has. C++
    /// writes a whole row on a line, and Fortran BoxLib a single number.
    fn take(&mut self, line: &str, table: Table, first: usize) -> Option<usize> {
        let words = line.split(',').take_while(|word| !word.is_empty()).map(str::trim);
        let mut taken = 0;
        for (range, word) in self.ranges[first..].iter_mut().zip(words) {
            let decimals = || Some(word.split_once('.')?.1.find('e')?.clamp(16, MAX_DECIMALS));
            self.decimals = self.decimals.or_else(decimals);
            // The tables are only a hint, so a word that is no number is passed over.
            let value = word.parse().unwrap_or(f64::NAN);
            match table {
                Table::Minima => range.min = range.min.min(value),
                Table::Maxima => range.max = range.max.max(value),
            }
            taken += 1;
        }
        (taken == 1 || taken == self.ranges.len()).then_some(taken)
    }
}

/// The tables for `extremes`, which lists every field of each box in turn.
pub fn render(shape: TableShape, extremes: &[Range], decimals: usize) -> String {
    // A box of nothing but NaN keeps the values that AMReX starts its search from.
    const UNSEEN: Range = Range { min: f64::MAX, max: f64::MIN };
    let TableShape { per_box, boxes, fields } = shape;
    let add_row = |mut text: String, ranges: &[Range], table: Table| {
        for range in ranges.iter().map(|&range| if range.is_empty() { UNSEEN } else { range }) {
            let value = match table {
                Table::Minima => range.min,
                Table::Maxima => range.max,
            };
            put_scientific(&mut text, value, decimals);
            text.push(',');
        }
        text + "\n"
    };
    if !per_box {
        let of_field = |field| extremes.iter().skip(field).step_by(fields).copied();
        let over_boxes = |field| of_field(field).fold(Range::EMPTY, Range::union);
        let ranges: Vec<_> = (0..fields).map(over_boxes).collect();
        return BOTH.into_iter().fold("\n".into(), |text, table| add_row(text, &ranges, table));
    }
    let whole = |table| {
        let rows = (0..boxes).into_par_iter().map(|b| &extremes[b * fields..][..fields]);
        let rows = rows.fold(String::new, |text, ranges| add_row(text, ranges, table));
        format!("\n{boxes},{fields}\n") + &rows.collect::<String>()
    };
    BOTH.map(whole).concat()
}
