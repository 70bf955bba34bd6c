//! Reads a body.

use crate::body::parts::Parts;
use crate::column::Column;
use crate::entropy::source::Stream;
use crate::header::{Header, Method};
use crate::ids;
use crate::lanes::{Isa, LANES};
use crate::order::{self, Runs};
use crate::predict::group::{Group, Lattice};
use crate::predict::links::Links;
use crate::squeeze::Expander;
use crate::table::{Table, in_place};
use amric_core::wire::{Malformed, Reader};

#[derive(Default)]
pub struct BodyDecoder {
    pub isa: Isa,
    pub expander: Expander,
    group: Group,
    table: Table,
    keys: Vec<u64>,
    places: Vec<u32>,
    links: Links,
    stream: Stream,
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
            let numbering =
                ids::decode(self.isa, spans, &mut input, &mut self.stream, &mut self.keys)?;
            ids::restore(layout, numbering, &self.keys, &mut self.table);
        } else {
            self.keys.clear();
            self.keys.extend(0..parts.particles as u64);
        }
        self.links.find(spans, &self.keys, [input.varint()?, input.varint()?, input.varint()?]);
        self.decode_columns(&parts, &mut input)?;
        in_place(spans, &mut self.places);
        if parts.has_order {
            let runs = Runs::new(layout, spans, &self.table);
            order::decode(self.isa, &runs, &mut input, &mut self.stream, &mut self.places)?;
        }
        input.finish()?;
        self.table.scatter(layout, spans, &self.places, rows);
        Ok(())
    }

    fn decode_columns(&mut self, parts: &Parts, input: &mut Reader<'_>) -> Result<(), Malformed> {
        let mut with_heads = Vec::new();
        for number in parts.columns() {
            let column = Column::read(input, parts.layout.kind(number))?;
            if column.has_heads() {
                with_heads.push((number, column));
            } else {
                column.restore(self.isa, &[], &mut self.expander, self.table.column_mut(number))?;
            }
        }
        let lattice =
            Lattice { isa: self.isa, spans: &parts.spans, neighbours: &self.links.neighbours };
        for members in with_heads.chunks(LANES) {
            self.group.decode(&lattice, members.len(), input, &mut self.stream)?;
            for ((number, column), heads) in members.iter().zip(&self.group.columns) {
                column.restore(
                    self.isa,
                    heads,
                    &mut self.expander,
                    self.table.column_mut(*number),
                )?;
            }
        }
        Ok(())
    }
}
