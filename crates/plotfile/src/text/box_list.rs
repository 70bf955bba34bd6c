//! AMReX's BoxArray as text: `(count 0`, a box on each line, and `)`.

use super::lines::Lines;
use super::words::{BoxText, numbers};
use crate::error::Result;
use amric_core::IndexBox;
use amric_core::limits::MAX_BOXES;

/// Boxes of one index type.
pub struct BoxList {
    pub boxes: Vec<IndexBox>,
    pub nodal: [bool; 3],
    /// Unknown only if there are no boxes and the caller did not know.
    pub dims: Option<usize>,
}

/// Reads a list. If `dims` is not given, the first box decides it.
pub fn parse(lines: &mut Lines<'_>, dims: Option<usize>) -> Result<BoxList> {
    let mut list = BoxList { boxes: Vec::new(), nodal: [false; 3], dims };
    let count = lines.parse("the number of boxes", |line| numbers(line)?.first().copied())?;
    for n in 0..lines.limited(count, "boxes", MAX_BOXES)? {
        let read = lines.parse("a box", |line| {
            let numbers = numbers(line)?;
            BoxText::from_numbers(&numbers, list.dims.unwrap_or((numbers.len() / 3).clamp(1, 3)))
        })?;
        if n > 0 && read.nodal != list.nodal {
            return Err(lines.unexpected("a box of the same index type as the first"));
        }
        list.dims = Some(read.dims);
        list.nodal = read.nodal;
        list.boxes.push(read.region);
    }
    lines.parse("the end of the boxes", |line| (line == ")").then_some(()))?;
    Ok(list)
}

/// Appends a list and a line ending.
pub fn put(text: &mut String, boxes: &[IndexBox], nodal: [bool; 3], dims: usize) {
    *text += &format!("({} 0\n", boxes.len());
    for &region in boxes {
        BoxText { region, nodal, dims }.put(text);
        text.push('\n');
    }
    *text += ")\n";
}
