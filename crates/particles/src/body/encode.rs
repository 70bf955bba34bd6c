//! Writes a body.

use crate::body::parts::Parts;
use crate::column::{Cells, ColumnEncoder, Outcome, Request, Tolerance};
use crate::entropy::bits::zigzag;
use crate::entropy::stream::Sink;
use crate::entropy::token::mean_cost;
use crate::header::{Header, Method};
use crate::ids;
use crate::layout::{Kind, widened};
use crate::order::{self, Positions};
use crate::predict::LANES;
use crate::predict::group::Group;
use crate::predict::links::Links;
use crate::predict::strides::{self, Points};
use crate::sample::sample;
use crate::settings::Geometry;
use crate::table::{Table, in_place};
use amric_core::Range;
use amric_core::wire::Put;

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
    /// Whether an estimate says that the file's order would do better than that of the ids.
    pub file_order_promises: bool,
}

#[derive(Default)]
pub struct BodyEncoder {
    pub columns: ColumnEncoder,
    pub group: Group,
    table: Table,
    keys: Vec<u64>,
    places: Vec<u32>,
    points: Points,
    links: Links,
    sink: Sink,
}

impl BodyEncoder {
    /// There must be a particle, and for `Method::ById` ids.
    pub fn encode(&mut self, input: &Input<'_>, method: Method) -> Body {
        let parts = Parts::new(input.header, method);
        let (layout, spans) = (&parts.layout, &parts.spans[..]);
        let mut bytes = Vec::new();
        if parts.by_id {
            let numbering = ids::sort(layout, spans, input.rows, &mut self.keys, &mut self.places);
            ids::encode(numbering, spans, &self.keys, &mut self.sink, &mut bytes);
        } else {
            in_place(spans, &mut self.places);
            self.keys.clear();
            self.keys.extend(0..parts.particles as u64);
        }
        let id_bytes = bytes.len();
        self.table.gather(layout, spans, &self.places, input.rows);
        let range = |column| range(layout.kind(column), self.table.column(column));
        let mut body = Body {
            method,
            bytes,
            ranges: (0..layout.columns()).map(range).collect(),
            sizes: vec![0; layout.columns()],
            lossy: vec![false; layout.columns()],
            file_order_promises: false,
        };
        self.link(input, &parts, &mut body);
        let particles =
            if parts.has_order { order::by_row(spans, &self.places) } else { Vec::new() };
        let first_group = self.encode_columns(input, &parts, &particles, &mut body);
        if parts.has_order {
            let start = body.bytes.len();
            let positions =
                Positions { kind: layout.real_kind(), axes: self.table.positions(layout) };
            order::encode(
                spans,
                &positions,
                &particles,
                &self.places,
                &mut self.sink,
                &mut body.bytes,
            );
            // Sorting by id is a loss where ids say little and the file is sorted by place.
            let by_id = 8 * (id_bytes + first_group.bytes + body.bytes.len() - start);
            let in_file = first_group.bits_in_file + self.key_cost(&particles);
            body.file_order_promises = in_file * (parts.particles as f64) < 0.98 * by_id as f64;
        }
        body
    }

    /// Finds the strides, writes them, and links the particles along them.
    fn link(&mut self, input: &Input<'_>, parts: &Parts, body: &mut Body) {
        let layout = &parts.layout;
        let cell = input.geometry.and_then(|geometry| geometry.cell_sizes.last());
        for axis in 0..3 {
            if axis >= layout.dims {
                self.points.set(axis, layout.real_kind(), &[], 0.0, 1.0);
                continue;
            }
            // With no mesh, a chunk is taken to be some 64 cells across.
            let (bits, range) =
                (self.table.column(layout.ints + axis), body.ranges[layout.ints + axis]);
            let unit = cell.map_or(range.span() / 64.0, |cell| cell[axis]);
            self.points.set(axis, layout.real_kind(), bits, range.min, unit);
        }
        let strides = strides::find(&parts.spans, &self.keys, &self.points);
        strides.iter().for_each(|&stride| body.bytes.put_varint(stride));
        self.links.find(&parts.spans, &self.keys, strides);
    }

    /// `in_file` has the particles in the file's order, or none if that is of no interest.
    fn encode_columns(
        &mut self,
        input: &Input<'_>,
        parts: &Parts,
        in_file: &[u32],
        body: &mut Body,
    ) -> GroupCost {
        let (mut groups, mut members, mut first) = (Vec::new(), Vec::new(), None);
        let mut columns = parts.columns().peekable();
        while let Some(column) = columns.next() {
            let kind = parts.layout.kind(column);
            let request = Request {
                kind,
                range: body.ranges[column],
                tolerance: column
                    .checked_sub(parts.layout.ints)
                    .and_then(|real| input.tolerances[real]),
                cells: parts.axis(column).and_then(|axis| Cells::new(input.geometry?, axis, kind)),
            };
            let start = body.bytes.len();
            let outcome =
                self.columns.encode(&request, self.table.column_mut(column), &mut body.bytes);
            body.sizes[column] = body.bytes.len() - start;
            body.lossy[column] = outcome == Outcome::LossyHeads;
            if outcome != Outcome::Stored {
                if members.is_empty() {
                    self.group.reset(parts.particles);
                }
                self.group.push(&self.columns.heads);
                members.push(column);
            }
            if members.len() == LANES || (columns.peek().is_none() && !members.is_empty()) {
                let bytes = self.encode_group(parts, &members, &mut body.sizes, &mut groups);
                if first.is_none() && !in_file.is_empty() {
                    first =
                        Some(GroupCost { bytes, bits_in_file: self.group.cost_in_order(in_file) });
                }
                members.clear();
            }
        }
        body.bytes.extend(groups);
        first.unwrap_or_default()
    }

    /// Appends the group, shares its bytes among its columns, and returns their number.
    fn encode_group(
        &mut self,
        parts: &Parts,
        members: &[usize],
        sizes: &mut [usize],
        out: &mut Vec<u8>,
    ) -> usize {
        let start = out.len();
        let costs = self.group.encode(&parts.spans, &self.links, &mut self.sink, out);
        let bytes = out.len() - start;
        let total = costs.iter().sum::<f64>() + 1.0;
        for (&column, cost) in members.iter().zip(costs) {
            sizes[column] += (bytes as f64 * cost / total) as usize;
        }
        bytes
    }

    /// About how many bits an id would take if particles came in this order.
    fn key_cost(&self, particles: &[u32]) -> f64 {
        let key = |at: usize| self.keys[particles[at] as usize] as i64;
        mean_cost(
            sample(particles.len() - 1, 1024).map(|at| zigzag(key(at + 1).wrapping_sub(key(at)))),
        )
    }
}

#[derive(Default)]
struct GroupCost {
    bytes: usize,
    /// An estimate for one particle, in the file's order.
    bits_in_file: f64,
}

fn range(kind: Kind, bits: &[u64]) -> Range {
    // Several ranges at once do not wait for one another.
    const WAYS: usize = 4;
    let mut ranges = [Range::EMPTY; WAYS];
    let (whole, rest) = bits.as_chunks::<WAYS>();
    for bits in whole {
        ranges = std::array::from_fn(|way| widened(ranges[way], kind.value(bits[way])));
    }
    let ends = ranges.into_iter().flat_map(|range| [range.min, range.max]);
    ends.chain(rest.iter().map(|&bits| kind.value(bits))).fold(Range::EMPTY, widened)
}
