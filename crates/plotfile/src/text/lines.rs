//! Reads a text file line by line, with errors that say where.

use crate::error::{Error, Result, UNFINISHED};
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::str::FromStr;

/// The longest line: a row of extremes for the most fields, with room to spare.
pub const LONGEST_LINE: u64 = 1 << 22;

/// A text file being read. It remembers the lines so far, until they are taken.
pub struct Lines<'a> {
    path: &'a Path,
    input: BufReader<File>,
    text: Vec<u8>,
    /// Where the current line starts in `text`.
    start: usize,
    number: usize,
}

impl<'a> Lines<'a> {
    pub fn open(path: &'a Path) -> Result<Self> {
        let input = BufReader::with_capacity(1 << 16, File::open(path).map_err(Error::at(path))?);
        Ok(Self { path, input, text: Vec::new(), start: 0, number: 0 })
    }

    /// Moves to byte `offset`. Lines are then numbered from there.
    pub fn skip_to(&mut self, offset: u64) -> Result<()> {
        self.input.seek(SeekFrom::Start(offset)).map(drop).map_err(Error::at(self.path))
    }

    /// The next line without its ending. `what` says what it should hold.
    pub fn next(&mut self, what: &str) -> Result<&[u8]> {
        (self.start, self.number) = (self.text.len(), self.number + 1);
        let read = (&mut self.input).take(LONGEST_LINE).read_until(b'\n', &mut self.text);
        match read.map_err(Error::at(self.path))? as u64 {
            0 => Err(Error::incomplete(self.path, format!("ends before {what}; {UNFINISHED}"))),
            LONGEST_LINE => Err(self.unexpected(what)),
            _ => Ok(self.current()),
        }
    }

    /// The line last read, without its ending.
    pub fn current(&self) -> &[u8] {
        let line = &self.text[self.start..];
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        line.strip_suffix(b"\r").unwrap_or(line)
    }

    /// Moves to the next line that is not blank, and returns it trimmed.
    pub fn filled(&mut self, what: &str) -> Result<&[u8]> {
        while self.next(what)?.trim_ascii().is_empty() {}
        Ok(self.current().trim_ascii())
    }

    /// Parses the next line that is not blank.
    pub fn parse<T>(&mut self, what: &str, parse: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        let parsed = str::from_utf8(self.filled(what)?).ok().and_then(parse);
        parsed.ok_or_else(|| self.unexpected(what))
    }

    /// A line that holds one number.
    pub fn number<T: FromStr>(&mut self, what: &str) -> Result<T> {
        self.parse(what, |line| line.parse().ok())
    }

    /// A line that holds a count of `things`, which is at most `limit`.
    pub fn count(&mut self, things: &str, limit: usize) -> Result<usize> {
        let count = self.number(&format!("the number of {things}"))?;
        self.limited(count, things, limit)
    }

    /// A line that holds the number of dimensions.
    pub fn dims(&mut self) -> Result<usize> {
        self.parse("1, 2 or 3 dimensions", |line| line.parse().ok().filter(|d| (1..=3).contains(d)))
    }

    /// The next `count` lines, each of which is a name.
    pub fn names(&mut self, count: usize, what: &str) -> Result<Vec<String>> {
        (0..count).map(|_| Ok(String::from_utf8_lossy(self.next(what)?).into_owned())).collect()
    }

    /// Passes a count that is at most `limit`.
    pub fn limited(&self, count: usize, what: &str, limit: usize) -> Result<usize> {
        let problem = || format!("lists {count} {what}, more than the limit of {limit}");
        if count <= limit { Ok(count) } else { Err(self.error(problem())) }
    }

    /// The error for a current line that does not hold `what`.
    pub fn unexpected(&self, what: &str) -> Error {
        let found = String::from_utf8_lossy(&self.current()[..self.current().len().min(40)]);
        let problem = format!("has {found:?} on line {}, not {what}", self.number);
        if self.line_ended() { self.error(problem) } else { self.cut(&problem) }
    }

    /// Whether the current line has its ending. The last line of a file that was cut has none.
    pub fn line_ended(&self) -> bool {
        self.text.ends_with(b"\n")
    }

    /// The error for a file that seems to have been cut short.
    pub fn cut(&self, problem: &str) -> Error {
        Error::incomplete(self.path, format!("{problem}; {UNFINISHED}"))
    }

    pub fn error(&self, problem: impl Into<String>) -> Error {
        Error::content(self.path, problem)
    }

    /// The lines read since the last call, with their endings.
    pub fn take_text(&mut self) -> Vec<u8> {
        self.start = 0;
        std::mem::take(&mut self.text)
    }

    /// Drops the lines read so far, and keeps their room.
    pub fn forget(&mut self) {
        self.start = 0;
        self.text.clear();
    }

    /// The rest of the file, which should be short.
    pub fn rest(&mut self) -> Result<Vec<u8>> {
        let mut rest = Vec::new();
        let read = (&mut self.input).take(LONGEST_LINE).read_to_end(&mut rest);
        if read.map_err(Error::at(self.path))? as u64 == LONGEST_LINE {
            return Err(self.error(format!("goes on for megabytes after line {}", self.number)));
        }
        Ok(rest)
    }
}
