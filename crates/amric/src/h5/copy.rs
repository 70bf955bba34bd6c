//! Copies attributes and members from one file to another, whatever their types.

use super::{c_name, call};
use hdf5::{Attribute, Group, LinkType, Location, Result, from_id};
use hdf5_sys::h5a::{H5Acreate2, H5Aread, H5Awrite};
use hdf5_sys::h5l::H5Lget_val;
use hdf5_sys::h5o::H5Ocopy;
use hdf5_sys::h5p::H5P_DEFAULT as DEFAULT;
use hdf5_sys::h5t::H5Tcopy;

pub fn copy_attributes(from: &Location, to: &Location) -> Result<()> {
    for name in from.attr_names()? {
        let (old, name) = (from.attr(&name)?, c_name(name)?);
        let (stored, space) = (old.dtype()?, old.space()?);
        let mut words = vec![0u64; (stored.size() * old.size()).div_ceil(size_of::<u64>()) + 1];
        // SAFETY: the ids are borrowed from live objects or are ours, the name ends in NUL, and
        // `words` has room for every element in the attribute's own type.
        unsafe {
            let element: hdf5::Datatype = from_id(call!(H5Tcopy(stored.id()))?)?;
            let (element, space) = (element.id(), space.id());
            let new = call!(H5Acreate2(to.id(), name.as_ptr(), element, space, DEFAULT, DEFAULT))?;
            let new: Attribute = from_id(new)?;
            call!(H5Aread(old.id(), element, words.as_mut_ptr().cast()))?;
            call!(H5Awrite(new.id(), element, words.as_ptr().cast()))?;
        }
    }
    Ok(())
}

/// Copies a member with all that is under it, or a soft link as a link.
pub fn copy_link(from: &Group, name: &str, kind: LinkType, to: &Group) -> Result<()> {
    const LONGEST_TARGET: usize = 1 << 16;
    let (link, from) = (c_name(name)?, from.id());
    match kind {
        // SAFETY: the ids are borrowed from live objects, and the name ends in NUL.
        LinkType::Hard => unsafe {
            call!(H5Ocopy(from, link.as_ptr(), to.id(), link.as_ptr(), DEFAULT, DEFAULT)).map(drop)
        },
        LinkType::Soft => {
            let mut target = vec![0u8; LONGEST_TARGET];
            let into = target.as_mut_ptr().cast();
            // SAFETY: as above, and `target` has the length given.
            unsafe { call!(H5Lget_val(from, link.as_ptr(), into, LONGEST_TARGET, DEFAULT))? };
            to.link_soft(String::from_utf8_lossy(&target).trim_end_matches('\0'), name)
        }
        LinkType::External => Err(format!("{name} is a link to another file").into()),
    }
}
