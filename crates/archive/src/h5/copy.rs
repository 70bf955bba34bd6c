//! Copies attributes and members from one file to another, whatever their types.

use super::raw::{c_name, call};
use hdf5::{Attribute, Group, LinkType, Location, Result, from_id};
use hdf5_sys::h5a::{H5Acreate2, H5Aread, H5Awrite};
use hdf5_sys::h5l::{H5Lcreate_external, H5Lcreate_soft, H5Lget_val};
use hdf5_sys::h5o::H5Ocopy;
use hdf5_sys::h5p::H5P_DEFAULT as DEFAULT;
use hdf5_sys::h5t::H5Tcopy;

/// Copies every attribute.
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

/// Copies a member with all that is under it, or any other link as a link, without following it.
pub fn copy_link(from: &Group, name: &str, kind: LinkType, to: &Group) -> Result<()> {
    let (name, from, to) = (c_name(name)?, from.id(), to.id());
    let link = name.as_ptr();
    if kind == LinkType::Hard {
        // SAFETY: the ids are borrowed from live objects, and the name ends in NUL.
        return unsafe { call!(H5Ocopy(from, link, to, link, DEFAULT, DEFAULT)).map(drop) };
    }
    // A link's value has at most 2^16 - 1 bytes, so zeros follow it here.
    let mut value = vec![0u8; 1 << 16];
    // SAFETY: as above, and `value` has the length given.
    unsafe { call!(H5Lget_val(from, link, value.as_mut_ptr().cast(), value.len() - 1, DEFAULT))? };
    if kind == LinkType::Soft {
        // SAFETY: as above, and `value` ends in NUL.
        let made =
            unsafe { call!(H5Lcreate_soft(value.as_ptr().cast(), to, link, DEFAULT, DEFAULT)) };
        return made.map(drop);
    }
    // An external link is a byte of flags and two strings: a file, and a path in it.
    let mut strings = value[1..].split(|&byte| byte == 0);
    let mut next = || c_name(strings.next().unwrap_or_default());
    let (file, path) = (next()?, next()?);
    // SAFETY: as above.
    unsafe {
        call!(H5Lcreate_external(file.as_ptr(), path.as_ptr(), to, link, DEFAULT, DEFAULT))
            .map(drop)
    }
}
