//! What surrounds the data: axes, titles and the legend.

use super::canvas::{Area, Canvas, Colour, Spot, Type, rgb};
use super::scale::Scale;

/// The room that a frame's labels take to its left and below it, and its title above it.
pub const LEFT_MARGIN: f32 = 92.0;
pub const BOTTOM_MARGIN: f32 = 56.0;
pub const TITLE_MARGIN: f32 = 32.0;
/// The room at the top of a picture for its heading.
pub const HEADING: f32 = 40.0;
/// The room to the right of a frame, into which its last label may reach.
pub const RIGHT_MARGIN: f32 = 32.0;

const TICK: f32 = 5.0;
/// The least distance from label to label, across and upward.
const TICK_SPACING: (f32, f32) = (64.0, 44.0);
const LEGEND_COLUMN: f32 = 170.0;
const LEGEND_ROW: f32 = 24.0;
const GRID: Colour = rgb(0xe4e4e4);

#[derive(Clone, Copy)]
pub struct Axis<'a> {
    pub name: &'a str,
    pub scale: Scale,
}

impl Axis<'_> {
    fn label(&self) -> String {
        match self.scale.offset() {
            Some(offset) if offset < 0.0 => format!("{} + {:e}", self.name, -offset),
            Some(offset) => format!("{} − {offset:e}", self.name),
            None => self.name.into(),
        }
    }

    /// Draws the axis along the bottom of `area`.
    pub fn below(&self, canvas: &mut Canvas, area: Area) {
        for (fraction, label) in self.scale.ticks((area.width / TICK_SPACING.0) as usize) {
            let (x, y) = area.at(fraction, 0.0);
            canvas.rule((x, y), (x, y + TICK));
            canvas.text(&label, (x, y + 17.0), Type::SMALL);
        }
        let (x, y) = area.at(0.5, 0.0);
        canvas.text(&self.label(), (x, y + 39.0), Type::LABEL.within(area.width));
    }

    /// Draws the axis along the left of `area`.
    pub fn beside(&self, canvas: &mut Canvas, area: Area) {
        let (flush, mut widest) = (Type { anchor: 1.0, ..Type::SMALL }, 0f32);
        for (fraction, label) in self.upward_ticks(area) {
            let (x, y) = area.at(0.0, fraction);
            canvas.rule((x - TICK, y), (x, y));
            widest = widest.max(canvas.text(&label, (x - 2.0 * TICK, y), flush));
        }
        let ((x, y), distance) = (area.at(0.0, 0.5), (widest + 26.0).min(LEFT_MARGIN - 10.0));
        let style = Type { upward: true, ..Type::LABEL.within(area.height + BOTTOM_MARGIN) };
        canvas.text(&self.label(), (x - distance, y), style);
    }

    fn upward_ticks(&self, area: Area) -> Vec<(f64, String)> {
        self.scale.ticks((area.height / TICK_SPACING.1) as usize)
    }
}

/// An area with an axis across and one upward.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub area: Area,
    pub across: Axis<'a>,
    pub up: Axis<'a>,
}

impl Frame<'_> {
    pub fn spot(&self, across: f64, up: f64) -> Option<Spot> {
        Some(self.area.at(self.across.scale.fraction(across)?, self.up.scale.fraction(up)?))
    }

    /// Draws the border, both axes, and faint lines to read heights by.
    pub fn draw_ruled(&self, canvas: &mut Canvas) {
        for (fraction, _) in self.up.upward_ticks(self.area) {
            canvas.outline(self.area.at(0.0, fraction), self.area.at(1.0, fraction), GRID);
        }
        border(canvas, self.area);
        self.across.below(canvas, self.area);
        self.up.beside(canvas, self.area);
    }
}

pub fn border(canvas: &mut Canvas, area: Area) {
    canvas.rule(area.at(0.0, 0.0), area.at(1.0, 1.0));
}

pub fn title(canvas: &mut Canvas, area: Area, text: &str) {
    let (x, y) = area.at(0.5, 1.0);
    canvas.text(text, (x, y - TITLE_MARGIN / 2.0), Type::LABEL.within(area.width));
}

/// Names for colours, in rows at the foot of a picture.
pub struct Legend(pub Vec<(Colour, String)>);

impl Legend {
    /// A canvas with this heading, room for a body of this size, and the legend below that.
    pub fn canvas(&self, heading: &str, (width, height): (f32, f32)) -> Canvas {
        let columns = (((width - LEFT_MARGIN) / LEGEND_COLUMN) as usize).max(1);
        let rows = self.0.len().div_ceil(columns) as f32;
        let mut canvas = Canvas::new(width, HEADING + height + (rows + 0.5) * LEGEND_ROW);
        let centre = (canvas.width() / 2.0, HEADING / 2.0 + 2.0);
        canvas.text(heading, centre, Type::TITLE.within(width - RIGHT_MARGIN));
        for (n, (colour, name)) in self.0.iter().enumerate() {
            let left = LEFT_MARGIN + (n % columns) as f32 * LEGEND_COLUMN;
            let top = HEADING + height + (n / columns) as f32 * LEGEND_ROW + 6.0;
            canvas.paint(Area { left, top, width: 12.0, height: 12.0 }, &|_, _| *colour);
            let style = Type { anchor: 0.0, ..Type::SMALL.within(LEGEND_COLUMN - 24.0) };
            canvas.text(name, (left + 18.0, top + 6.0), style);
        }
        canvas
    }
}
