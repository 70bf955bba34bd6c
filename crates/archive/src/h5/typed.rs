//! Attributes and small tables whose types are known only at run time.

use super::data;
use super::raw::call;
use hdf5::dataset::DatasetCreate;
use hdf5::types::{CompoundField, CompoundType, TypeDescriptor, VarLenAscii, VarLenUnicode};
use hdf5::{Attribute, Dataset, Datatype, Group, H5Type, Location, Result};
use hdf5_sys::h5a::{H5Aread, H5Awrite};
use hdf5_sys::h5d::{H5Dread, H5Dwrite};
use hdf5_sys::h5p::H5P_DEFAULT;
use hdf5_sys::h5s::H5S_ALL;

/// A table shorter than this stays in its header, whose checksum covers it.
const COMPACT_BYTES: usize = 512;

/// A number that a record's members can be.
pub trait Member: H5Type + bytemuck::Pod {}
impl<T: H5Type + bytemuck::Pod> Member for T {}

/// The names of a compound's members, all of one type. No names stand for a plain number.
pub struct Record(pub Vec<String>);

impl Record {
    fn width(&self) -> usize {
        self.0.len().max(1)
    }

    fn descriptor<T: Member>(&self) -> TypeDescriptor {
        let member =
            |(n, name): (usize, &String)| CompoundField::typed::<T>(name, n * size_of::<T>(), n);
        match self.0.iter().enumerate().map(member).collect::<Vec<_>>() {
            fields if fields.is_empty() => T::type_descriptor(),
            fields => TypeDescriptor::Compound(CompoundType {
                size: fields.len() * size_of::<T>(),
                fields,
            }),
        }
    }

    /// The type to read `stored` as. HDF5 would pass over a member that is missing.
    fn reading<T: Member>(&self, stored: &Datatype) -> Result<Datatype> {
        let has =
            |name: &String, found: &CompoundType| found.fields.iter().any(|f| f.name == *name);
        match stored.to_descriptor()? {
            TypeDescriptor::Compound(found) if self.0.iter().all(|name| has(name, &found)) => {
                Datatype::from_descriptor(&self.descriptor::<T>())
            }
            _ => Err(format!("a record lacks one of {:?}", self.0).into()),
        }
    }
}

fn put(at: &Location, name: &str, descriptor: &TypeDescriptor, bytes: &[u8]) -> Result<()> {
    let attribute = at.new_attr_builder().empty_as(descriptor).create(name)?;
    let element = attribute.dtype()?;
    assert_eq!(element.size(), bytes.len());
    // SAFETY: the attribute is one element, which `bytes` holds.
    unsafe { call!(H5Awrite(attribute.id(), element.id(), bytes.as_ptr().cast())).map(drop) }
}

pub fn put_scalar<T: Member>(at: &Location, name: &str, value: T) -> Result<()> {
    put(at, name, &T::type_descriptor(), bytemuck::bytes_of(&value))
}

pub fn put_record<T: Member>(
    at: &Location,
    name: &str,
    shape: &Record,
    values: &[T],
) -> Result<()> {
    put(at, name, &shape.descriptor::<T>(), bytemuck::cast_slice(&values[..shape.width()]))
}

/// Writes a string of fixed length.
pub fn put_text(at: &Location, name: &str, text: &str) -> Result<()> {
    let bytes = if text.is_empty() { b"\0" } else { text.as_bytes() };
    put(at, name, &TypeDescriptor::FixedAscii(bytes.len()), bytes)
}

/// Writes a dataset of records under a checksum, deflated if that can pay.
pub fn put_table<T: Member>(group: &Group, name: &str, shape: &Record, values: &[T]) -> Result<()> {
    const CHUNK_ROWS: usize = 1 << 16;
    let (element, rows) =
        (Datatype::from_descriptor(&shape.descriptor::<T>())?, values.len() / shape.width());
    let mut how = DatasetCreate::build();
    how.obj_track_times(false);
    if size_of_val(values) < COMPACT_BYTES {
        how.layout(hdf5::dataset::Layout::Compact);
    } else {
        how.chunk(rows.min(CHUNK_ROWS)).shuffle().deflate(6).fletcher32();
    }
    let dataset = data::create(group, name, &element, rows, &how.finish()?)?;
    let from = values.as_ptr().cast();
    // SAFETY: `values` holds all of the dataset's rows.
    unsafe {
        call!(H5Dwrite(dataset.id(), element.id(), H5S_ALL, H5S_ALL, H5P_DEFAULT, from)).map(drop)
    }
}

fn get(attribute: &Attribute, element: &Datatype, bytes: &mut [u8]) -> Result<()> {
    if attribute.size() != 1 || element.size() != bytes.len() {
        return Err(format!("the attribute {} is not one value", attribute.name()).into());
    }
    // SAFETY: the attribute is one element, which `bytes` has room for.
    unsafe { call!(H5Aread(attribute.id(), element.id(), bytes.as_mut_ptr().cast())).map(drop) }
}

/// Reads an attribute that is one record.
pub fn record<T: Member>(attribute: &Attribute, shape: &Record) -> Result<Vec<T>> {
    let mut values = vec![T::zeroed(); shape.width()];
    get(
        attribute,
        &shape.reading::<T>(&attribute.dtype()?)?,
        bytemuck::cast_slice_mut(&mut values),
    )?;
    Ok(values)
}

/// Reads a string of fixed or variable length.
pub fn text(attribute: &Attribute) -> Result<String> {
    let element = attribute.dtype()?;
    let bytes = match element.to_descriptor()? {
        TypeDescriptor::FixedAscii(length) | TypeDescriptor::FixedUnicode(length) => {
            let mut bytes = vec![0; length];
            get(attribute, &element, &mut bytes).map(|()| bytes)?
        }
        TypeDescriptor::VarLenAscii => attribute.read_scalar::<VarLenAscii>()?.as_bytes().into(),
        TypeDescriptor::VarLenUnicode => {
            attribute.read_scalar::<VarLenUnicode>()?.as_bytes().into()
        }
        _ => return Err(format!("the attribute {} is not text", attribute.name()).into()),
    };
    Ok(String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into())
}

/// Reads a dataset of at most `limit` records.
pub fn table<T: Member>(dataset: &Dataset, shape: &Record, limit: usize) -> Result<Vec<T>> {
    if dataset.size() > limit {
        return Err(format!("{} has more rows than the limit of {limit}", dataset.name()).into());
    }
    let element = shape.reading::<T>(&dataset.dtype()?)?;
    let mut values = vec![T::zeroed(); dataset.size() * shape.width()];
    let into = values.as_mut_ptr().cast();
    // SAFETY: `values` has room for all of the dataset's rows.
    unsafe { call!(H5Dread(dataset.id(), element.id(), H5S_ALL, H5S_ALL, H5P_DEFAULT, into))? };
    Ok(values)
}
