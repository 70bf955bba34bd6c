//! `amric extract`.

use crate::failure::{Failure, Outcome};
use crate::report::say;
use amric::internal::Staging;
use amric::{Archive, IndexBox, Precision, Real};
use std::io::Write;
use std::path::PathBuf;

/// Write one field on a box or a region as a NumPy array, decoding only the chunks it touches
///
/// The axes are z, y, x. Without --box or --lo and --hi it takes the level's whole domain. Cells
/// that no box of the level holds are NaN.
#[derive(clap::Args)]
pub struct Extract {
    /// The archive
    archive: PathBuf,
    /// The .npy file to write
    #[arg(short, long)]
    output: PathBuf,
    /// The field's name
    #[arg(long, value_name = "NAME")]
    field: String,
    /// The level
    #[arg(long, value_name = "L", default_value_t = 0)]
    level: usize,
    /// One box of the level, by its number, with its ghost cells
    #[arg(long = "box", value_name = "N", conflicts_with = "lo")]
    box_index: Option<usize>,
    /// The region's first cell, in the level's indices
    #[arg(
        long,
        value_name = "X,Y,Z",
        value_delimiter = ',',
        allow_hyphen_values = true,
        requires = "hi"
    )]
    lo: Vec<i32>,
    /// The region's last cell
    #[arg(
        long,
        value_name = "X,Y,Z",
        value_delimiter = ',',
        allow_hyphen_values = true,
        requires = "lo"
    )]
    hi: Vec<i32>,
    /// Replace an existing file
    #[arg(long)]
    force: bool,
}

impl Extract {
    pub fn run(self) -> Outcome {
        let archive = Archive::open(&self.archive)?;
        match archive.hierarchy().levels.get(self.level).map(|level| level.precision) {
            Some(Precision::F32) => self.extract::<f32>(&archive),
            _ => self.extract::<f64>(&archive),
        }
    }

    fn region(&self, archive: &Archive) -> Outcome<IndexBox> {
        let (dims, levels) = (archive.hierarchy().dims, &archive.hierarchy().levels);
        let point = |given: &[i32]| std::array::from_fn(|a| given.get(a).map_or(0, |&i| i.into()));
        if self.lo.is_empty() {
            let level = &levels[self.level.min(levels.len() - 1)];
            let hi = std::array::from_fn(|a| level.domain.hi[a] + i64::from(level.nodal[a]));
            Ok(IndexBox { hi, ..level.domain })
        } else if self.lo.len() == dims && self.hi.len() == dims {
            Ok(IndexBox::new(point(&self.lo), point(&self.hi)))
        } else {
            Err(Failure::usage(format!("--lo and --hi each take {dims} indices for this archive")))
        }
    }

    fn extract<T: Real>(&self, archive: &Archive) -> Outcome {
        let field = archive.field(&self.field)?;
        let array = match self.box_index {
            Some(index) => archive.read_box::<T>(field, self.level, index)?,
            None => archive.read_region::<T>(field, self.level, self.region(archive)?)?,
        };
        let shape = array.shape()[3 - archive.hierarchy().dims..].to_vec();
        let (values, _) = array.into_raw_vec_and_offset();
        Staging::write_file(&self.output, Some(&self.archive), self.force, |file| {
            file.write_all(&npy_header(size_of::<T>(), &shape))?;
            file.write_all(bytemuck::cast_slice(&values))
        })?;
        say(&[format!("{}: shape {shape:?}", self.output.display())])
    }
}

/// The start of a file in version 1 of NumPy's format, padded so that the values are aligned.
fn npy_header(width: usize, shape: &[usize]) -> Vec<u8> {
    const MAGIC: &[u8] = b"\x93NUMPY\x01\x00";
    const TEXT_BYTES: u16 = 192 - 10;
    let shape: String = shape.iter().map(|side| format!("{side},")).collect();
    let text = format!("{{'descr': '<f{width}', 'fortran_order': False, 'shape': ({shape})}}");
    let text = format!("{text:0$}\n", usize::from(TEXT_BYTES) - 1);
    [MAGIC, &TEXT_BYTES.to_le_bytes(), text.as_bytes()].concat()
}
