//! How a text differs from the one that amric would write, so that only the difference is stored.

use crate::tree::Tree;
use amric_core::wire::{Malformed, Put, Reader};
use std::ops::Range;

/// The default patch changes nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Patch {
    /// Whether predicted lines end in CR LF.
    crlf: bool,
    /// Predicted lines that the text lacks at its end.
    removed: usize,
    /// The number of each line that differs or lies past the predicted ones, and its place in
    /// `changed`. A writer that prints its floats otherwise has three for each box.
    changes: Vec<(usize, Range<usize>)>,
    changed: Vec<u8>,
}

/// A file that starts with a patched text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextFile {
    pub file: usize,
    pub patch: Patch,
}

/// The bytes that a file starts with.
pub struct Text {
    pub file: usize,
    pub bytes: Vec<u8>,
}

impl TextFile {
    pub fn text(&self, predicted: String) -> Text {
        Text { file: self.file, bytes: self.patch.apply(predicted) }
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        out.put_varint(self.file as u64);
        self.patch.write(out);
    }

    pub fn read(input: &mut Reader<'_>, tree: &Tree) -> Result<Self, Malformed> {
        Ok(Self { file: tree.read_file(input)?, patch: Patch::read(input)? })
    }
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
}

impl Patch {
    /// The patch that turns `predicted` into `actual`.
    pub fn between(predicted: String, actual: &[u8]) -> Self {
        let crlf = lines(actual).next().is_some_and(|line| line.ends_with(b"\r\n"));
        let mut patch = Self { crlf, ..Self::default() };
        let predicted = patch.with_endings(predicted);
        if predicted == actual {
            return patch;
        }
        let mut predicted = lines(&predicted);
        let changed = lines(actual).enumerate().filter(|(_, line)| predicted.next() != Some(line));
        changed.for_each(|(number, line)| patch.change(number, line));
        patch.removed = predicted.count();
        patch
    }

    fn change(&mut self, number: usize, line: &[u8]) {
        self.changes.push((number, self.changed.len()..self.changed.len() + line.len()));
        self.changed.extend(line);
    }

    fn changes(&self) -> impl Iterator<Item = (usize, &[u8])> {
        self.changes.iter().map(|(number, place)| (*number, &self.changed[place.clone()]))
    }

    /// The patch that gives another text the same line endings, and changes nothing else.
    pub fn endings_only(&self) -> Self {
        Self { crlf: self.crlf, ..Self::default() }
    }

    /// The first line with its ending, if that is not the predicted one.
    pub fn first_line(&self) -> Option<&[u8]> {
        self.changes().next().filter(|(number, _)| *number == 0).map(|(_, line)| line)
    }

    /// `text` with the line endings of the patched file.
    pub fn with_endings(&self, text: String) -> Vec<u8> {
        if self.crlf { text.replace('\n', "\r\n") } else { text }.into_bytes()
    }

    /// The text that `predicted` stands for.
    pub fn apply(&self, predicted: String) -> Vec<u8> {
        let predicted = self.with_endings(predicted);
        if self.removed == 0 && self.changes.is_empty() {
            return predicted;
        }
        let kept = lines(&predicted).count().saturating_sub(self.removed);
        let mut changes = self.changes().peekable();
        let mut text = Vec::with_capacity(predicted.len());
        for (number, line) in lines(&predicted).take(kept).enumerate() {
            text.extend(changes.next_if(|change| change.0 == number).map_or(line, |c| c.1));
        }
        text.extend(changes.flat_map(|change| change.1));
        text
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        out.push(self.crlf.into());
        out.put_varint(self.removed as u64);
        out.put_varint(self.changes.len() as u64);
        let mut next = 0;
        for (number, line) in self.changes() {
            out.put_varint((number - next) as u64);
            out.put_block(line);
            next = number + 1;
        }
    }

    pub fn read(input: &mut Reader<'_>) -> Result<Self, Malformed> {
        const MOST_LINES: usize = 1 << 40;
        let (crlf, removed) = (input.at_most(1)? == 1, input.at_most(MOST_LINES)?);
        let (mut patch, mut next) = (Self { crlf, removed, ..Self::default() }, 0);
        for _ in 0..input.count()? {
            let number = next + input.at_most(MOST_LINES.saturating_sub(next))?;
            patch.change(number, input.block()?);
            next = number + 1;
        }
        Ok(patch)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_comes_back() {
        let texts = ["", "a\nb\n", "a\nb", "a\r\nb\r\n", "a\r\nb\n", "a\n", "x\na\nb\nc\n", "\n\n"];
        for actual in texts.map(str::as_bytes) {
            let mut stored = Vec::new();
            Patch::between("a\nb\n".into(), actual).write(&mut stored);
            let patch = Patch::read(&mut Reader::new(&stored)).unwrap();
            assert_eq!(patch.apply("a\nb\n".into()), actual);
        }
    }
}
