//! Pixels, lines and text, and the PNG that they become.

use crate::report::plain;
use ab_glyph::{Font, FontRef, OutlineCurve, ScaleFont};
use tiny_skia::{ColorU8, FillRule, LineJoin, Paint, PathBuilder, Pixmap, Stroke, Transform};

pub type Colour = colorous::Color;
/// Pixels to the right of and below the top left corner.
pub type Spot = (f32, f32);

pub const fn rgb(hex: u32) -> Colour {
    Colour { r: (hex >> 16) as u8, g: (hex >> 8) as u8, b: hex as u8 }
}

const INK: Colour = rgb(0x202020);
const PAPER: Colour = rgb(0xffffff);

/// No picture has room for a longer text, so none is laid out.
const MAX_CHARACTERS: usize = 400;

#[derive(Clone, Copy)]
pub struct Area {
    pub left: f32,
    pub top: f32,
    pub width: f32,
    pub height: f32,
}

impl Area {
    /// The spot at these fractions of the area, from its bottom left corner.
    pub fn at(&self, across: f64, up: f64) -> Spot {
        (self.left + self.width * across as f32, self.top + self.height * (1.0 - up as f32))
    }
}

/// How a text is set around its spot.
#[derive(Clone, Copy)]
pub struct Type {
    pub size: f32,
    /// The share of the text that comes before the spot.
    pub anchor: f32,
    /// Whether it reads from the bottom to the top.
    pub upward: bool,
    /// A text that is longer than this loses its middle.
    pub room: f32,
}

impl Type {
    pub const SMALL: Self = Self { size: 15.0, anchor: 0.5, upward: false, room: 240.0 };
    pub const LABEL: Self = Self { size: 17.0, ..Self::SMALL };
    pub const TITLE: Self = Self { size: 20.0, ..Self::SMALL };

    pub fn within(self, room: f32) -> Self {
        Self { room, ..self }
    }
}

pub struct Canvas {
    pixels: Pixmap,
    font: FontRef<'static>,
}

impl Canvas {
    pub fn new(width: f32, height: f32) -> Self {
        let mut pixels = Pixmap::new(width as u32, height as u32).expect("a modest size");
        pixels.fill(tiny_skia::Color::from_rgba8(PAPER.r, PAPER.g, PAPER.b, u8::MAX));
        Self {
            pixels,
            font: FontRef::try_from_slice(dejavu::sans::regular()).expect("a sound font"),
        }
    }

    pub fn width(&self) -> f32 {
        self.pixels.width() as f32
    }

    /// Colours each pixel of `area` by its column and its row, which counts from the bottom.
    pub fn paint(&mut self, area: Area, colour: &dyn Fn(usize, usize) -> Colour) {
        let (stride, rows) = (self.pixels.width() as usize, area.height as usize);
        let lines = self.pixels.pixels_mut().chunks_mut(stride).skip(area.top as usize);
        for (line, row) in lines.zip((0..rows).rev()) {
            let pixels = line.iter_mut().skip(area.left as usize).take(area.width as usize);
            for (column, pixel) in pixels.enumerate() {
                let Colour { r, g, b } = colour(column, row);
                *pixel = ColorU8::from_rgba(r, g, b, u8::MAX).premultiply();
            }
        }
    }

    /// A smooth line through `spots`.
    pub fn curve(&mut self, spots: &[Spot], colour: Colour, width: f32) {
        let mut path = PathBuilder::new();
        for (n, &(x, y)) in spots.iter().enumerate() {
            if n == 0 { path.move_to(x, y) } else { path.line_to(x, y) }
        }
        let stroke = Stroke { width, line_join: LineJoin::Round, ..Stroke::default() };
        if let Some(path) = path.finish() {
            self.pixels.stroke_path(&path, &solid(colour), &stroke, Transform::identity(), None);
        }
    }

    /// A sharp rectangle with these corners, one pixel wide. It may be as flat as a line.
    pub fn outline(&mut self, (x0, y0): Spot, (x1, y1): Spot, colour: Colour) {
        let (left, right) = (x0.min(x1).round(), x0.max(x1).round());
        let (top, bottom) = (y0.min(y1).round(), y0.max(y1).round());
        let (width, height) = (right - left + 1.0, bottom - top + 1.0);
        let across = [top, bottom].map(|top| Area { left, top, width, height: 1.0 });
        let down = [left, right].map(|left| Area { left, top, width: 1.0, height });
        across.into_iter().chain(down).for_each(|side| self.paint(side, &|_, _| colour));
    }

    pub fn rule(&mut self, from: Spot, to: Spot) {
        self.outline(from, to, INK);
    }

    fn fill(&mut self, path: Option<tiny_skia::Path>, colour: Colour, place: Transform) {
        if let Some(path) = path {
            self.pixels.fill_path(&path, &solid(colour), FillRule::Winding, place, None);
        }
    }

    /// Sets one line of plain text, centred on its spot in height. Returns its length.
    pub fn text(&mut self, text: &str, (x, y): Spot, style: Type) -> f32 {
        let font = self.font.clone().into_scaled(style.size);
        let advance = |c: &char| font.h_advance(font.glyph_id(*c));
        let mut line: Vec<_> = plain(text).chars().take(MAX_CHARACTERS).collect();
        while line.len() > 1 && line.iter().map(advance).sum::<f32>() > style.room {
            let middle = line.len() / 2;
            line.splice(middle - 1..=middle, ['…']);
        }
        let length: f32 = line.iter().map(advance).sum();
        let origin = Transform::from_translate(x.round(), y.round());
        let origin = if style.upward { origin.pre_rotate(-90.0) } else { origin };
        let (mut pen, scale) = ((-style.anchor * length).round(), font.h_scale_factor());
        for c in &line {
            let place = origin.pre_translate(pen, (0.3 * style.size).round());
            let shape = font.font.outline(font.glyph_id(*c)).and_then(|o| contours(&o.curves));
            self.fill(shape, INK, place.pre_scale(scale, -scale));
            pen += advance(c);
        }
        length
    }

    pub fn write_png(&self, to: impl std::io::Write) -> std::io::Result<()> {
        let mut encoder = png::Encoder::new(to, self.pixels.width(), self.pixels.height());
        encoder.set_color(png::ColorType::Rgb);
        let colours = self.pixels.pixels().iter().flat_map(|p| [p.red(), p.green(), p.blue()]);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&colours.collect::<Vec<_>>())?;
        Ok(writer.finish()?)
    }
}

fn solid(Colour { r, g, b }: Colour) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(r, g, b, u8::MAX);
    paint
}

/// Joins the curves of a glyph.
fn contours(curves: &[OutlineCurve]) -> Option<tiny_skia::Path> {
    let mut path = PathBuilder::new();
    for curve in curves {
        let (OutlineCurve::Line(from, ..)
        | OutlineCurve::Quad(from, ..)
        | OutlineCurve::Cubic(from, ..)) = curve;
        if path.last_point().is_none_or(|last| (last.x, last.y) != (from.x, from.y)) {
            path.move_to(from.x, from.y);
        }
        match curve {
            OutlineCurve::Line(_, a) => path.line_to(a.x, a.y),
            OutlineCurve::Quad(_, a, b) => path.quad_to(a.x, a.y, b.x, b.y),
            OutlineCurve::Cubic(_, a, b, c) => path.cubic_to(a.x, a.y, b.x, b.y, c.x, c.y),
        }
    }
    path.finish()
}
