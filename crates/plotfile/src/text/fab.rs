//! How values are written, and the line of text that version 1 puts before each box.

use super::words::{BoxText, numbers, put_integer};
use amric_core::{Hierarchy, Precision};

/// A FAB line is shorter than this.
pub const LONGEST_LINE: usize = 320;

/// A way to write floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub precision: Precision,
    pub big_endian: bool,
}

impl Format {
    /// AMReX's real descriptor: the bit fields, then the size and order of the bytes.
    pub fn descriptor(self) -> &'static str {
        match (self.precision, self.big_endian) {
            (Precision::F64, false) => "((8, (64 11 52 0 1 12 0 1023)),(8, (8 7 6 5 4 3 2 1)))",
            (Precision::F64, true) => "((8, (64 11 52 0 1 12 0 1023)),(8, (1 2 3 4 5 6 7 8)))",
            (Precision::F32, false) => "((8, (32 8 23 0 1 9 0 127)),(4, (4 3 2 1)))",
            (Precision::F32, true) => "((8, (32 8 23 0 1 9 0 127)),(4, (1 2 3 4)))",
        }
    }

    /// The format whose descriptor starts `text`, and the numbers that follow it.
    pub fn parse(text: &str) -> Option<(Self, Vec<i32>)> {
        let found = numbers::<i32>(text)?;
        let orders = |precision| [false, true].map(|big_endian| Self { precision, big_endian });
        [Precision::F64, Precision::F32].into_iter().flat_map(orders).find_map(|format| {
            let rest = found.strip_prefix(&numbers::<i32>(format.descriptor())?[..])?;
            Some((format, rest.to_vec()))
        })
    }
}

/// What a FAB line says.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FabLine {
    pub format: Format,
    pub stored: BoxText,
    pub fields: usize,
}

impl FabLine {
    /// The line of one box of a hierarchy.
    pub fn of(hierarchy: &Hierarchy, level: usize, box_index: usize, big_endian: bool) -> Self {
        let level = &hierarchy.levels[level];
        let (region, nodal, dims) = (level.stored_box(box_index), level.nodal, hierarchy.dims);
        let format = Format { precision: level.precision, big_endian };
        Self { format, stored: BoxText { region, nodal, dims }, fields: hierarchy.fields.len() }
    }

    pub fn parse(line: &[u8], dims: usize) -> Option<Self> {
        let (format, rest) = Format::parse(str::from_utf8(line).ok()?.trim().strip_prefix("FAB")?)?;
        let (&fields, stored) = rest.split_last()?;
        let stored = BoxText::from_numbers(stored, dims)?;
        Some(Self { format, stored, fields: fields.try_into().ok()? })
    }

    pub fn render(&self) -> String {
        let mut text = String::with_capacity(LONGEST_LINE);
        text.extend(["FAB ", self.format.descriptor()]);
        self.stored.put(&mut text);
        text.push(' ');
        put_integer(&mut text, self.fields);
        text + "\n"
    }
}
