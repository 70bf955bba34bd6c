//! The stored form of a hierarchy.

use super::section::{Parsed, text};
use amric_core::limits::{MAX_FIELDS, MAX_GHOST, MAX_LEVELS};
use amric_core::wire::{Malformed, Put, Reader};
use amric_core::{Hierarchy, Level, Precision};

fn triple<T>(mut read: impl FnMut() -> Parsed<T>) -> Parsed<[T; 3]> {
    Ok([read()?, read()?, read()?])
}

pub fn write_hierarchy(hierarchy: &Hierarchy, out: &mut Vec<u8>) {
    out.put_varint(hierarchy.dims as u64);
    out.put_varint(hierarchy.fields.len() as u64);
    hierarchy.fields.iter().for_each(|name| out.put_block(name.as_bytes()));
    out.put_real(hierarchy.time);
    hierarchy.prob_lo.iter().chain(&hierarchy.prob_hi).for_each(|&x| out.put_real(x));
    out.put_signed(hierarchy.coordinate_system.into());
    out.put_varint(hierarchy.levels.len() as u64);
    for level in &hierarchy.levels {
        out.put_boxes(&[level.domain]);
        level.ghost.iter().for_each(|&width| out.put_varint(width as u64));
        out.extend(level.nodal.map(u8::from));
        out.push(level.precision.bytes() as u8);
        level.cell_size.iter().for_each(|&size| out.put_real(size));
        out.put_signed(level.step);
        out.put_boxes(&level.boxes);
    }
}

/// Reads a hierarchy that is within the limits.
pub fn read_hierarchy(input: &mut Reader<'_>) -> Parsed<Hierarchy> {
    let hierarchy = Hierarchy {
        dims: input.at_most(3)?,
        fields: (0..input.at_most(MAX_FIELDS)?).map(|_| text(input)).collect::<Parsed<_>>()?,
        time: input.real()?,
        prob_lo: triple(|| input.real())?,
        prob_hi: triple(|| input.real())?,
        coordinate_system: input.signed()? as i32,
        levels: (0..input.at_most(MAX_LEVELS)?)
            .map(|_| read_level(input))
            .collect::<Parsed<_>>()?,
    };
    hierarchy.validate().map_err(|_| Malformed("its hierarchy is beyond the limits"))?;
    Ok(hierarchy)
}

fn read_level(input: &mut Reader<'_>) -> Parsed<Level> {
    let [domain] = input.boxes()?[..] else { return Err(Malformed("a level has no domain")) };
    Ok(Level {
        domain,
        ghost: triple(|| Ok(input.at_most(MAX_GHOST as usize)? as i64))?,
        nodal: triple(|| Ok(input.at_most(1)? == 1))?,
        precision: match input.byte()? {
            4 => Precision::F32,
            8 => Precision::F64,
            _ => return Err(Malformed("a level has no known precision")),
        },
        cell_size: triple(|| input.real())?,
        step: input.signed()?,
        boxes: input.boxes()?,
    })
}
