//! The curves of a sweep: each field's ratio against the bound, and its PSNR and its median error
//! against its ratio. A colour stands for a field, and a mark for a kind of bound.

use super::canvas::{Area, Canvas, Colour, Spot};
use super::frame::{Axis, BOTTOM_MARGIN, Frame, HEADING, LEFT_MARGIN, Legend, RIGHT_MARGIN};
use super::scale::Scale;
use amric::{Bound, FieldTrial, Trial};

const FRAME: (f32, f32) = (400.0, 380.0);
/// More curves than this cannot be told apart.
const MOST_FIELDS: usize = 20;

/// Each mark's letter, the corners of its outline, and the share of a turn from the top to its first.
const MARKS: [(char, u8, f32); 5] =
    [('○', 16, 0.0), ('□', 4, 0.125), ('△', 3, 0.0), ('◇', 4, 0.0), ('▽', 3, 0.5)];

/// The two coordinates of a point, if it has them.
type Reading = fn(&FieldTrial) -> Option<(f64, f64)>;

pub fn draw_trials(subject: &str, trials: &[Trial]) -> Canvas {
    let all = trials.first().map_or(&[][..], |trial| &trial.fields);
    let mut fields: Vec<_> = (0..all.len()).collect();
    fields.sort_by_key(|&field| std::cmp::Reverse(all[field].stored_bytes));
    fields.truncate(MOST_FIELDS);
    fields.sort_unstable();
    let heading = match all.len() {
        count if count > MOST_FIELDS => {
            format!("{subject}: the {MOST_FIELDS} largest of {count} fields")
        }
        _ => subject.into(),
    };
    let entry = |(n, &field): (usize, &usize)| (colour(n), all[field].name.clone());
    let legend = Legend(fields.iter().enumerate().map(entry).collect());
    let pitch = LEFT_MARGIN + FRAME.0 + RIGHT_MARGIN;
    let mut canvas = legend.canvas(&heading, (3.0 * pitch, FRAME.1 + BOTTOM_MARGIN));

    let mut kinds: Vec<String> = Vec::new();
    for (kind, _) in trials.iter().filter_map(|trial| parts(trial.bound)) {
        if !kinds.contains(&kind) {
            kinds.push(kind);
        }
    }
    let mark_of = |bound| {
        parts(bound)
            .and_then(|(own, _)| kinds.iter().position(|k| *k == own))
            .unwrap_or(kinds.len())
    };
    let named =
        kinds.iter().enumerate().map(|(n, kind)| format!("{} {kind}", MARKS[n % MARKS.len()].0));
    let bound = format!("bound ({})", named.collect::<Vec<_>>().join("   "));
    let charts: [([&str; 2], bool, Reading); 3] = [
        ([&bound, "ratio"], true, |field| Some((parts(field.bound)?.1, field.ratio))),
        (["ratio", "PSNR (dB)"], false, |field| Some((field.ratio, field.psnr?))),
        (["ratio", "median error / |value|"], true, |field| {
            Some((field.ratio, field.median_relative_error))
        }),
    ];
    for (n, (names, log, reading)) in charts.into_iter().enumerate() {
        let points =
            || trials.iter().flat_map(|t| fields.iter().filter_map(|&f| reading(&t.fields[f])));
        let axis = |name, found: Option<Scale>, log| Axis {
            name,
            scale: found.unwrap_or(Scale { min: 1.0, max: 10.0, log }).padded(0.05),
        };
        let left = LEFT_MARGIN + n as f32 * pitch;
        let frame = Frame {
            area: Area { left, top: HEADING, width: FRAME.0, height: FRAME.1 },
            across: axis(names[0], Scale::around(points().map(|point| point.0), true), true),
            up: axis(names[1], Scale::around(points().map(|point| point.1), log), log),
        };
        frame.draw_ruled(&mut canvas);
        // A line joins only bounds of one kind.
        for run in trials.chunk_by(|a, b| mark_of(a.bound) == mark_of(b.bound)) {
            for (n, &field) in fields.iter().enumerate() {
                let points = run.iter().filter_map(|trial| reading(&trial.fields[field]));
                let spots: Vec<_> = points.filter_map(|(x, y)| frame.spot(x, y)).collect();
                canvas.curve(&spots, colour(n), 1.8);
                spots
                    .iter()
                    .for_each(|&spot| mark(&mut canvas, spot, mark_of(run[0].bound), colour(n)));
            }
        }
    }
    canvas
}

/// The kinds of a bound's terms, and the size of the first.
fn parts(bound: Bound) -> Option<(String, f64)> {
    let text = bound.to_string();
    let terms: Vec<_> = text.split(',').filter_map(|term| term.split_once(':')).collect();
    let kinds: Vec<_> = terms.iter().map(|(kind, _)| *kind).collect();
    Some((kinds.join("+"), terms.first()?.1.parse().ok()?))
}

/// Draws the mark of a kind of bound, as a regular polygon.
fn mark(canvas: &mut Canvas, (x, y): Spot, kind: usize, colour: Colour) {
    const RADIUS: f32 = 4.5;
    let (_, corners, turn) = MARKS[kind % MARKS.len()];
    let corner = |n: u8| {
        let angle = std::f32::consts::TAU * (turn + f32::from(n) / f32::from(corners));
        (x + RADIUS * angle.sin(), y - RADIUS * angle.cos())
    };
    canvas.curve(&(0..=corners).map(corner).collect::<Vec<_>>(), colour, 1.8);
}

/// Ten strong colours, and then the same ten paler.
fn colour(curve: usize) -> Colour {
    let strong = colorous::CATEGORY10[curve % colorous::CATEGORY10.len()];
    let [r, g, b] = strong.into_array().map(|channel| channel / 2 + 128);
    if curve < colorous::CATEGORY10.len() { strong } else { Colour { r, g, b } }
}
