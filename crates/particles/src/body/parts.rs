//! What both ends of a body derive from its header.

use crate::header::{Header, Method};
use crate::layout::{ID_COLUMNS, Layout, Span, spans};
use crate::settings::Order;

pub struct Parts {
    pub layout: Layout,
    pub spans: Vec<Span>,
    pub particles: usize,
    pub by_id: bool,
    pub has_order: bool,
}

impl Parts {
    pub fn new(header: &Header, method: Method) -> Self {
        let by_id = method == Method::ById;
        Self {
            layout: header.layout,
            spans: spans(&header.runs),
            particles: header.particles(),
            by_id,
            has_order: by_id && header.order == Order::Keep,
        }
    }

    /// The columns that are stored as such, in their order. Reals come first, so that the position
    /// shares a group with the velocity.
    pub fn columns(&self) -> impl Iterator<Item = usize> + use<> {
        let Layout { ints, reals, .. } = self.layout;
        (ints..ints + reals).chain(if self.by_id { ID_COLUMNS } else { 0 }..ints)
    }

    /// The axis of a column of the position.
    pub fn axis(&self, column: usize) -> Option<usize> {
        column.checked_sub(self.layout.ints).filter(|&axis| axis < self.layout.dims)
    }
}
