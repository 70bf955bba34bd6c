//! The curves of a sweep: each field's ratio against the bound, and its PSNR against its ratio.

use super::canvas::{Area, Canvas, Colour};
use super::frame::{Axis, BOTTOM_MARGIN, Frame, HEADING, LEFT_MARGIN, Legend, RIGHT_MARGIN};
use super::scale::Scale;
use amric::{Bound, FieldTrial, Trial};
use std::mem::discriminant;

const FRAME: (f32, f32) = (460.0, 380.0);
/// More curves than this cannot be told apart.
const MOST_FIELDS: usize = 20;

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
    let mut canvas = legend.canvas(&heading, (2.0 * pitch, FRAME.1 + BOTTOM_MARGIN));

    let mut kinds: Vec<_> = trials.iter().filter_map(|t| Some(parts(t.bound)?.0)).collect();
    kinds.dedup();
    let bound = format!("bound ({})", kinds.join(", "));
    let charts: [([&str; 2], bool, Reading); 2] = [
        ([&bound, "ratio"], true, |field| Some((parts(field.bound)?.1, field.ratio))),
        (["ratio", "PSNR (dB)"], false, |field| Some((field.ratio, field.psnr?))),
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
        for run in trials.chunk_by(|a, b| discriminant(&a.bound) == discriminant(&b.bound)) {
            for (n, &field) in fields.iter().enumerate() {
                let points = run.iter().filter_map(|trial| reading(&trial.fields[field]));
                let spots: Vec<_> = points.filter_map(|(x, y)| frame.spot(x, y)).collect();
                canvas.curve(&spots, colour(n), 1.8);
                spots.iter().for_each(|&spot| canvas.dot(spot, 3.5, colour(n)));
            }
        }
    }
    canvas
}

fn parts(bound: Bound) -> Option<(&'static str, f64)> {
    match bound {
        Bound::Rel(size) => Some(("rel", size)),
        Bound::Abs(size) => Some(("abs", size)),
        Bound::PwRel(size) => Some(("pwrel", size)),
        _ => None,
    }
}

/// Ten strong colours, and then the same ten paler.
fn colour(curve: usize) -> Colour {
    let strong = colorous::CATEGORY10[curve % colorous::CATEGORY10.len()];
    let [r, g, b] = strong.into_array().map(|channel| channel / 2 + 128);
    if curve < colorous::CATEGORY10.len() { strong } else { Colour { r, g, b } }
}
