//! What the original was, and how to write it again around its values.

use amric_core::limits::MAX_RAW_BYTES;
use amric_core::wire::{Malformed, Put, Reader};
use amric_plotfile::{LevelMap, Outline, Place, Recipe, SideBytes};

/// What an archive was made from.
#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    /// A simulation wrote the archive, so there was no original.
    Memory,
    /// A native plotfile, or any other folder.
    Folder(Recipe),
    /// An HDF5 plotfile.
    File {
        /// Where its values lie.
        levels: Vec<LevelMap>,
        /// All its other bytes.
        side: SideBytes,
    },
}

impl Origin {
    /// The bytes of the original that are stored as they are.
    pub fn side(&self) -> &SideBytes {
        match self {
            Self::Memory => SideBytes::NONE,
            Self::Folder(recipe) => recipe.side(),
            Self::File { side, .. } => side,
        }
    }

    /// The stored form.
    pub fn to_bytes(&self, outline: Outline<'_>) -> Vec<u8> {
        let mut out = Vec::new();
        match self {
            Self::Memory => out.push(0),
            Self::Folder(recipe) => {
                out.push(1);
                recipe.write(outline, &mut out);
            }
            Self::File { levels, side } => {
                out.push(2);
                levels.iter().for_each(|map| write_map(map, &mut out));
                side.write(&mut out);
            }
        }
        out
    }

    /// Reads the stored form.
    pub fn read(mut input: Reader<'_>, outline: Outline<'_>) -> Result<Self, Malformed> {
        let origin = match input.byte()? {
            0 => Self::Memory,
            1 => Self::Folder(Recipe::read(&mut input, outline)?),
            2 => {
                let hierarchy = outline.main.ok_or(Malformed("an HDF5 plotfile has no mesh"))?;
                let map = |boxes| read_map(&mut input, boxes, hierarchy.fields.len());
                let levels = hierarchy.levels.iter().map(|level| level.boxes.len()).map(map);
                let levels = levels.collect::<Result<_, _>>()?;
                Self::File { levels, side: SideBytes::read(&mut input, |file| file == 0)? }
            }
            _ => return Err(Malformed("the original is of no known kind")),
        };
        input.finish().map(|()| origin)
    }
}

fn write_map(map: &LevelMap, out: &mut Vec<u8>) {
    out.push(map.boxes.first().is_some_and(|place| place.big_endian).into());
    out.push(map.field_starts.is_some().into());
    let offsets = map.boxes.iter().map(|place| place.offset);
    let mut last = 0;
    for offset in offsets.chain(map.field_starts.iter().flatten().copied()) {
        out.put_signed(offset as i64 - std::mem::replace(&mut last, offset) as i64);
    }
}

fn read_map(input: &mut Reader<'_>, boxes: usize, fields: usize) -> Result<LevelMap, Malformed> {
    let (big_endian, apart) = (input.at_most(1)? == 1, input.at_most(1)? == 1);
    let mut last = 0u64;
    let mut offset = || {
        let next = last.checked_add_signed(input.signed()?).filter(|&next| next <= MAX_RAW_BYTES);
        last = next.ok_or(Malformed("a box lies outside its file"))?;
        Ok(last)
    };
    let place = |_| Ok(Place { file: 0, offset: offset()?, big_endian });
    let boxes = (0..boxes).map(place).collect::<Result<_, _>>()?;
    let field_starts = apart.then(|| (0..fields).map(|_| offset()).collect()).transpose()?;
    Ok(LevelMap { boxes, field_starts })
}
