//! Writes a body.

use crate::body::parts::Parts;
use crate::column::{Cells, ColumnEncoder, Outcome, Request, Tolerance};
use crate::entropy::sink::Sink;
use crate::header::{Header, Method};
use crate::ids;
use crate::lanes::{Isa, LANES};
use crate::order::{self, Runs};
use crate::predict::group::{Group, Lattice};
use crate::predict::links::{Links, Strides};
use crate::predict::strides::{self, Points};
use crate::settings::{Geometry, Order};
use crate::table::{Table, in_place};
use amric_core::Range;
use amric_core::wire::Put;

/// The bits of position that the file's order must save to be used. Sorting by id wins back what
/// tiles save, and neighbours by id foretell momenta too.
const FILE_ORDER_MARGIN: f64 = 4.0;

/// What a chunk is made from.
pub struct Input<'a> {
    pub header: &'a Header,
    pub rows: &'a [u8],
    /// One for each real.
    pub tolerances: &'a [Option<Tolerance>],
    pub geometry: Option<&'a Geometry>,
}

/// A body, and what became of each column.
pub struct Body {
    pub method: Method,
    pub bytes: Vec<u8>,
    pub ranges: Vec<Range>,
    /// About how many of the bytes each column takes.
    pub sizes: Vec<usize>,
    pub lossy: Vec<bool>,
}

#[derive(Default)]
pub struct BodyEncoder {
    pub isa: Isa,
    pub columns: ColumnEncoder,
    group: Group,
    table: Table,
    keys: Vec<u64>,
    places: Vec<u32>,
    points: Points,
    links: Links,
    sink: Sink,
}

impl BodyEncoder {
    /// There must be a particle.
    pub fn encode(&mut self, input: &Input<'_>) -> Body {
        let mut parts = Parts::new(input.header, Method::ById);
        let (layout, columns) = (&input.header.layout, input.header.layout.columns());
        let mut body = Body {
            method: Method::ById,
            bytes: Vec::new(),
            ranges: Vec::new(),
            sizes: vec![0; columns],
            lossy: vec![false; columns],
        };
        let strides = self.arrange_by_id(input, &parts, &mut body).unwrap_or_else(|| {
            body.method = Method::InFileOrder;
            parts = Parts::new(input.header, body.method);
            in_place(&parts.spans, &mut self.places);
            self.keys.clear();
            self.keys.extend(0..parts.particles as u64);
            self.arrange(input, &parts, &mut body).strides
        });
        strides.iter().for_each(|&stride| body.bytes.put_varint(stride));
        self.links.find(&parts.spans, &self.keys, strides);
        self.encode_columns(input, &parts, &mut body);
        if parts.has_order {
            let runs = Runs::new(layout, &parts.spans, &self.table);
            order::encode(self.isa, &runs, &self.places, &mut self.sink, &mut body.bytes);
        }
        body
    }

    /// Sorts the particles and writes their ids, unless the file's order is better. It is where the
    /// simulation sorts by cell, and the particles have forgotten where they started.
    fn arrange_by_id(
        &mut self,
        input: &Input<'_>,
        parts: &Parts,
        body: &mut Body,
    ) -> Option<Strides> {
        if !parts.layout.has_ids() {
            return None;
        }
        let spans = &parts.spans;
        let numbering =
            ids::sort(&parts.layout, spans, input.rows, &mut self.keys, &mut self.places);
        let found = self.arrange(input, parts, body);
        if input.header.order == Order::Keep
            && self.points.cost_in_rows(spans, &self.places) + FILE_ORDER_MARGIN < found.cost
        {
            return None;
        }
        ids::encode(self.isa, numbering, spans, &self.keys, &mut self.sink, &mut body.bytes);
        Some(found.strides)
    }

    /// Fills the table by `places`, and looks for a lattice in `keys`.
    fn arrange(&mut self, input: &Input<'_>, parts: &Parts, body: &mut Body) -> strides::Found {
        let layout = &parts.layout;
        self.table.gather(layout, &parts.spans, &self.places, input.rows);
        let range = |column| self.table.range(self.isa, layout.kind(column), column);
        body.ranges = (0..layout.columns()).map(range).collect();
        let cell = input.geometry.and_then(|geometry| geometry.cell_sizes.last());
        self.points.clear();
        for (axis, bits) in self.table.positions(layout).into_iter().enumerate() {
            // With no mesh, a chunk is taken to be some 64 cells across.
            let range = body.ranges[layout.ints + axis];
            let unit = cell.map_or(range.span() / 64.0, |cell| cell[axis]);
            self.points.set(axis, layout.real_kind(), bits, range.min, unit);
        }
        strides::find(&parts.spans, &self.keys, &self.points)
    }

    fn encode_columns(&mut self, input: &Input<'_>, parts: &Parts, body: &mut Body) {
        let (mut groups, mut members) = (Vec::new(), Vec::new());
        for column in parts.columns() {
            let (kind, axis) = (parts.layout.kind(column), parts.axis(column));
            let request = Request {
                isa: self.isa,
                kind,
                range: body.ranges[column],
                tolerance: column
                    .checked_sub(parts.layout.ints)
                    .and_then(|real| input.tolerances[real]),
                cells: axis.and_then(|axis| Cells::new(input.geometry?, axis, kind)),
            };
            let (start, heads) = (body.bytes.len(), &mut self.group.columns[members.len()]);
            let outcome =
                self.columns.encode(&request, self.table.column(column), heads, &mut body.bytes);
            body.sizes[column] = body.bytes.len() - start;
            body.lossy[column] = outcome == Outcome::LossyHeads;
            if body.lossy[column] && axis.is_some() && parts.has_order {
                self.table.column_mut(column).copy_from_slice(self.columns.restored());
            }
            if outcome != Outcome::Stored {
                members.push(column);
            }
            if members.len() == LANES {
                self.encode_group(
                    parts,
                    &std::mem::take(&mut members),
                    &mut body.sizes,
                    &mut groups,
                );
            }
        }
        body.bytes.extend(groups);
        if !members.is_empty() {
            self.encode_group(parts, &members, &mut body.sizes, &mut body.bytes);
        }
    }

    /// Appends the group, and shares its bytes among its columns.
    fn encode_group(
        &mut self,
        parts: &Parts,
        members: &[usize],
        sizes: &mut [usize],
        out: &mut Vec<u8>,
    ) {
        let lattice =
            Lattice { isa: self.isa, spans: &parts.spans, neighbours: &self.links.neighbours };
        let start = out.len();
        let costs = self.group.encode(&lattice, members.len(), &mut self.sink, out);
        let bytes_per_bit = (out.len() - start) as f64 / (costs.iter().sum::<f64>() + 1.0);
        for (&column, cost) in members.iter().zip(costs) {
            sizes[column] += (cost * bytes_per_bit) as usize;
        }
    }
}
