//! Finds the values of each box of a MultiFab in its data files.

use super::listing::Listing;
use crate::error::{Error, Result};
use crate::recipe::multifab::{Fab, MeshLevel};
use crate::text::fab::{FabLine, Format, LONGEST_LINE};
use crate::text::index::{FabOnDisk, Index};
use amric_core::Precision;
use rayon::prelude::*;
use std::fs::File;
use std::os::unix::fs::FileExt;

/// The precision of a level's values, unless it has no box to tell by.
pub fn precision(listing: &Listing, of: MeshLevel<'_>, index: &Index) -> Result<Option<Precision>> {
    match (index.format, index.fabs.first()) {
        (Some(format), _) => Ok(Some(format.precision)),
        (None, Some(&first)) => Ok(Some(Prober::new(listing, of).line(0, first)?.format.precision)),
        (None, None) => Ok(None),
    }
}

/// The bytes of each box of a level whose precision is known. All are inside their files.
pub fn locate(listing: &Listing, of: MeshLevel<'_>, index: &Index) -> Result<Vec<Fab>> {
    let fab = |prober: &mut Prober<'_>, (b, &on_disk): (usize, &FabOnDisk)| {
        let line = match index.format {
            Some(format) => Line { format, bytes: 0, is_usual: false },
            None => prober.line(b, on_disk)?,
        };
        if line.format.precision != of.level().precision {
            let problem = format!("has box {b} in another precision than its level's first");
            return Err(Error::content(listing.files.path(on_disk.file), problem));
        }
        let fab = Fab {
            file: on_disk.file,
            offset: on_disk.offset.min(i64::MAX as u64),
            line_bytes: line.bytes,
            usual_line: line.is_usual,
            big_endian: line.format.big_endian,
        };
        listing.require(fab.file, fab.values(of, b).end(), || format!("box {b}"))?;
        Ok(fab)
    };
    let all = index.fabs.par_iter().enumerate().map_init(|| Prober::new(listing, of), fab);
    // Collected first, so that the error is the first box's on any number of threads.
    all.collect::<Vec<_>>().into_iter().collect()
}

/// The line before a box.
struct Line {
    format: Format,
    bytes: usize,
    is_usual: bool,
}

/// Reads the lines before boxes. It keeps the last file open, since the next box is usually in it.
struct Prober<'a> {
    listing: &'a Listing,
    of: MeshLevel<'a>,
    open: Option<(usize, File)>,
}

impl<'a> Prober<'a> {
    fn new(listing: &'a Listing, of: MeshLevel<'a>) -> Self {
        Self { listing, of, open: None }
    }

    fn line(&mut self, b: usize, on_disk: FabOnDisk) -> Result<Line> {
        let FabOnDisk { file, offset } = on_disk;
        let path = self.listing.files.path(file);
        let mut bytes = [0; LONGEST_LINE];
        let left = self.listing.sizes[file].saturating_sub(offset);
        let bytes = &mut bytes[..left.min(LONGEST_LINE as u64) as usize];
        let (_, data) = match self.open.take_if(|(known, _)| *known == file) {
            Some(same) => self.open.insert(same),
            None => self.open.insert((file, File::open(path).map_err(Error::at(path))?)),
        };
        data.read_exact_at(bytes, offset).map_err(Error::at(path))?;
        let usual = self.of.fab_line(b, false);
        let usual_text = usual.render();
        if bytes.starts_with(usual_text.as_bytes()) {
            return Ok(Line { format: usual.format, bytes: usual_text.len(), is_usual: true });
        }
        let problem = |what| format!("{what} at byte {offset}, for box {b}");
        let text = bytes.iter().position(|&byte| byte == b'\n').map(|end| &bytes[..=end]);
        let found = text.and_then(|text| FabLine::parse(text, self.of.hierarchy.dims));
        let Some((text, found)) = text.zip(found) else {
            let end = offset.saturating_add(usual_text.len() as u64);
            let is_other_format = text.is_some_and(|text| text.starts_with(b"FAB"));
            let problem = problem("has no line of a FAB in an IEEE format");
            if is_other_format {
                return Err(Error::content(path, problem));
            }
            self.listing.require(file, end, || format!("box {b}"))?;
            // One rank's share of a file may be a hole, while a later rank's gives it its length.
            return Err(Error::incomplete(path, problem));
        };
        if found != (FabLine { format: found.format, ..usual }) {
            let problem = problem("describes other cells or fields than its index lists");
            return Err(Error::content(path, problem));
        }
        let is_usual = found.render().as_bytes() == text;
        Ok(Line { format: found.format, bytes: text.len(), is_usual })
    }
}
