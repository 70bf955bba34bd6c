//! Reads a body.

use crate::body::parts::Parts;
use crate::column::Column;
use crate::entropy::stream::Tables;
use crate::header::{Header, Method};
use crate::ids;
use crate::order::{self, Positions};
use crate::predict::LANES;
use crate::predict::group::Group;
use crate::predict::links::Links;
use crate::squeeze::Expander;
use crate::table::{Table, in_place};
use amric_core::wire::{Malformed, Reader};

#[derive(Default)]
pub struct BodyDecoder {
    pub expander: Expander,
    pub group: Group,
    table: Table,
    keys: Vec<u64>,
    places: Vec<u32>,
    links: Links,
    tables: Tables,
}

impl BodyDecoder {
    /// Fills `rows`, which has the length of the header's runs.
    pub fn decode(
        &mut self,
        header: &Header,
        method: Method,
        mut input: Reader<'_>,
        rows: &mut [u8],
    ) -> Result<(), Malformed> {
        let parts = Parts::new(header, method);
        let (layout, spans) = (&parts.layout, &parts.spans[..]);
        if parts.particles == 0 || (parts.by_id && !layout.has_ids()) {
            return Err(Malformed("its method does not suit its particles"));
        }
        self.table.resize(layout.columns(), parts.particles);
        if parts.by_id {
            let numbering = ids::decode(&mut input, spans, &mut self.tables, &mut self.keys)?;
            ids::restore(layout, numbering, &self.keys, &mut self.table);
        } else {
            self.keys.clear();
            self.keys.extend(0..parts.particles as u64);
        }
        self.links.find(spans, &self.keys, [input.varint()?, input.varint()?, input.varint()?]);
        self.decode_columns(&parts, &mut input)?;
        in_place(spans, &mut self.places);
        if parts.has_order {
            let positions =
                Positions { kind: layout.real_kind(), axes: self.table.positions(layout) };
            order::decode(&mut input, spans, &positions, &mut self.tables, &mut self.places)?;
        }
        input.finish()?;
        self.table.scatter(layout, spans, &self.places, rows);
        Ok(())
    }

    fn decode_columns(&mut self, parts: &Parts, input: &mut Reader<'_>) -> Result<(), Malformed> {
        let mut with_heads = Vec::new();
        for number in parts.columns() {
            let kind = parts.layout.kind(number);
            let column = Column::read(input, kind)?;
            if column.has_heads() {
                with_heads.push((number, column));
            } else {
                let bits = self.table.column_mut(number);
                column.restore(kind, std::iter::empty(), &mut self.expander, bits)?;
            }
        }
        for members in with_heads.chunks(LANES) {
            self.group.reset(parts.particles);
            self.group.decode(input, members.len(), &parts.spans, &self.links, &mut self.tables)?;
            for (lane, (number, column)) in members.iter().enumerate() {
                let (kind, bits) = (parts.layout.kind(*number), self.table.column_mut(*number));
                column.restore(kind, self.group.lane(lane), &mut self.expander, bits)?;
            }
        }
        Ok(())
    }
}
