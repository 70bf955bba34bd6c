//! Values on a plane, in panels side by side: as maps, or as graphs if the data is 1D.

use super::Plane;
use super::canvas::{Area, Canvas, Colour, rgb};
use super::frame::{
    Axis, BOTTOM_MARGIN, Frame, HEADING, LEFT_MARGIN, Legend, RIGHT_MARGIN, TITLE_MARGIN, border,
    title,
};
use super::scale::Scale;
use std::collections::BTreeSet;

/// The outlines' colours, level by level. They stand out against both colour maps.
const LEVELS: [Colour; 6] =
    [rgb(0x909090), rgb(0xff9d2e), rgb(0xf0366e), rgb(0x101010), rgb(0x27d3f5), rgb(0xc77dff)];
const NO_DATA: Colour = rgb(0xffffff);
const NOT_FINITE: Colour = rgb(0xff00ff);
const NOT_POSITIVE: Colour = rgb(0xc8c8c8);
const CURVE: Colour = rgb(0x1f5fa8);

const BAR_HEIGHT: f32 = 16.0;
/// The outline of a box with fewer pixels than this along a side would hide it.
const SMALLEST_OUTLINE: f32 = 4.0;
/// The rows of a graph that each level's boxes are drawn in, from the bottom.
const BOX_ROW: f32 = 6.0;
/// A field has both signs if the smaller extreme is this share of the larger.
const BOTH_SIGNS: f64 = 0.1;

pub struct Panel {
    pub title: String,
    /// What the values are.
    pub quantity: String,
    /// The result of [`Plane::sample`].
    pub values: Vec<Option<f64>>,
    /// Errors have a linear scale of their own. All other panels share one.
    pub is_error: bool,
}

pub struct Figure<'a> {
    pub heading: String,
    pub plane: Plane<'a>,
    pub panels: Vec<Panel>,
    pub log: bool,
    /// The ends of the shared scale, if they are not the values' own.
    pub range: Option<[f64; 2]>,
    pub outlines: bool,
}

impl Figure<'_> {
    pub fn draw(&self) -> Canvas {
        let ([width, height], line) = (self.plane.size.map(|n| n as f32), self.plane.is_line());
        let pitch = width + RIGHT_MARGIN + if line { LEFT_MARGIN } else { 0.0 };
        let bar = if line { 0.0 } else { BAR_HEIGHT + BOTTOM_MARGIN };
        let left = |n: usize| LEFT_MARGIN + n as f32 * pitch;
        let right = left(self.panels.len() - 1) + width + RIGHT_MARGIN;
        let body = (right, TITLE_MARGIN + height + BOTTOM_MARGIN + bar);
        let mut canvas = self.legend().canvas(&self.heading, body);
        for (n, panel) in self.panels.iter().enumerate() {
            let area = Area { left: left(n), top: HEADING + TITLE_MARGIN, width, height };
            let values = Axis { name: &panel.quantity, scale: self.scale(panel) };
            title(&mut canvas, area, &panel.title);
            if line {
                self.graph(&mut canvas, area, panel, values);
            } else {
                self.map(&mut canvas, area, panel, values);
            }
            if n == 0 && !line {
                self.plane.axis(1).beside(&mut canvas, area);
            }
        }
        canvas
    }

    fn values(&self, of_errors: bool) -> impl Iterator<Item = f64> {
        let panels = self.panels.iter().filter(move |panel| panel.is_error == of_errors);
        panels.flat_map(|panel| panel.values.iter().flatten().copied())
    }

    fn scale(&self, panel: &Panel) -> Scale {
        let log = self.log && !panel.is_error;
        if let (Some([min, max]), false) = (self.range, panel.is_error) {
            return Scale { min, max, log };
        }
        let found = Scale::around(self.values(panel.is_error), log);
        let scale = found.unwrap_or(Scale { min: 1.0, max: 10.0, log });
        let both_signs = (-scale.min).min(scale.max) > BOTH_SIGNS * (-scale.min).max(scale.max);
        if panel.is_error || both_signs { scale.centred() } else { scale }
    }

    fn legend(&self) -> Legend {
        let levels: BTreeSet<_> = self.boxes().map(|(level, _)| level).collect();
        let entry = |level| (level_colour(level), format!("boxes of level {level}"));
        let mut entries: Vec<_> = levels.into_iter().map(entry).collect();
        if self.values(false).chain(self.values(true)).any(|value| !value.is_finite()) {
            entries.push((NOT_FINITE, "NaN or infinite".into()));
        }
        if self.log && self.values(false).any(|value| value.is_finite() && value <= 0.0) {
            entries.push((NOT_POSITIVE, "zero or negative".into()));
        }
        Legend(entries)
    }

    fn boxes(&self) -> impl Iterator<Item = (usize, [[f64; 2]; 2])> {
        self.plane.outlines().filter(|_| self.outlines)
    }

    fn map(&self, canvas: &mut Canvas, area: Area, panel: &Panel, values: Axis<'_>) {
        let Scale { min, max, .. } = values.scale;
        let shade = |fraction: f64| {
            if min == -max {
                colorous::RED_BLUE.eval_continuous(1.0 - fraction)
            } else {
                colorous::VIRIDIS.eval_continuous(fraction)
            }
        };
        canvas.paint(area, &|column, row| {
            let Some(value) = panel.values[row * self.plane.size[0] + column] else {
                return NO_DATA;
            };
            values.scale.fraction(value).map_or(off_scale(value), shade)
        });
        for (level, [from, to]) in self.boxes().filter(|_| !panel.is_error) {
            let (from, to) = (area.at(from[0], from[1]), area.at(to[0], to[1]));
            if (to.0 - from.0).min(from.1 - to.1) >= SMALLEST_OUTLINE {
                canvas.outline(from, to, level_colour(level));
            }
        }
        border(canvas, area);
        self.plane.axis(0).below(canvas, area);

        let bar = Area { top: area.top + area.height + BOTTOM_MARGIN, height: BAR_HEIGHT, ..area };
        let fraction = |column| if min < max { column as f64 / f64::from(bar.width) } else { 0.5 };
        canvas.paint(bar, &|column, _| shade(fraction(column)));
        border(canvas, bar);
        values.below(canvas, bar);
    }

    fn graph(&self, canvas: &mut Canvas, area: Area, panel: &Panel, values: Axis<'_>) {
        let up = Axis { scale: values.scale.padded(0.08), ..values };
        let x = |column: usize| area.left + column as f32;
        for (column, value) in panel.values.iter().enumerate() {
            if let Some(value) = value.filter(|&value| up.scale.fraction(value).is_none()) {
                canvas
                    .paint(Area { left: x(column), width: 1.0, ..area }, &|_, _| off_scale(value));
            }
        }
        Frame { area, across: self.plane.axis(0), up }.draw_ruled(canvas);
        for (level, [from, to]) in self.boxes() {
            let floor = area.top + area.height - (level as f32 + 0.5) * BOX_ROW;
            let [left, right] = [from, to].map(|corner| area.at(corner[0], 0.0).0);
            if floor - BOX_ROW > area.top {
                canvas.outline((left, floor), (right, floor - BOX_ROW + 2.0), level_colour(level));
            }
        }
        let spot = |(column, value): (usize, &Option<f64>)| {
            let y = area.at(0.0, up.scale.fraction((*value)?)?).1;
            Some([(x(column), y), (x(column + 1), y)])
        };
        let steps: Vec<_> = panel.values.iter().enumerate().map(spot).collect();
        for run in steps.split(Option::is_none) {
            canvas.curve(&run.iter().flatten().flatten().copied().collect::<Vec<_>>(), CURVE, 1.5);
        }
    }
}

fn level_colour(level: usize) -> Colour {
    LEVELS[level % LEVELS.len()]
}

/// The colour of a value that has no place on a scale.
fn off_scale(value: f64) -> Colour {
    if value.is_finite() { NOT_POSITIVE } else { NOT_FINITE }
}
