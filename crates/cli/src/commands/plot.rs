//! `amric plot`.

use crate::failure::{Failure, Outcome};
use crate::options::choice;
use crate::picture::{AXIS_NAMES, Cut, Figure, Panel, Plane, short};
use crate::report::{file_name, say};
use amric::internal::{Probe, Staging};
use amric::{Bound, Hierarchy};
use std::path::PathBuf;

/// The pixels along the longer side of a single panel, and of each of three.
const SINGLE_SIZE: u16 = 768;
const TRIPLE_SIZE: u16 = 512;

/// Draw a slice through all levels as a PNG; with the original, beside it and their difference
///
/// Each pixel shows the cell at its centre, from the finest level there. 1D data is drawn as a
/// graph.
#[derive(clap::Args)]
#[command(allow_missing_positional = true)]
pub struct Plot {
    /// The plotfile to compare it with
    original: Option<PathBuf>,
    /// An archive or a plotfile
    input: PathBuf,
    /// The PNG file to write
    #[arg(short, long)]
    output: PathBuf,
    /// The field's name [default: the first]
    #[arg(long, value_name = "NAME")]
    field: Option<String>,
    /// The axis that the slice cuts [default: the one with the fewest cells]
    #[arg(long, value_parser = choice(&[0, 1, 2], |axis: usize| AXIS_NAMES[axis]))]
    axis: Option<usize>,
    /// The coordinate at which it cuts [default: where the finest level has the most cells]
    #[arg(long, value_name = "X", allow_hyphen_values = true)]
    at: Option<f64>,
    /// Zoom: the lower corner of the part to show, with a coordinate for each dimension
    #[arg(long, value_name = "X,Y,Z", value_delimiter = ',', allow_hyphen_values = true)]
    lo: Vec<f64>,
    /// Its upper corner
    #[arg(long, value_name = "X,Y,Z", value_delimiter = ',', allow_hyphen_values = true)]
    hi: Vec<f64>,
    /// Use a logarithmic scale. Values that are not positive are grey
    #[arg(long)]
    log: bool,
    /// The ends of the scale [default: those of the slice's values]
    #[arg(long, value_name = "MIN,MAX", allow_hyphen_values = true, value_parser = range)]
    range: Option<[f64; 2]>,
    /// Leave out the outlines of the boxes
    #[arg(long)]
    no_boxes: bool,
    /// The pixels along the longer side of each panel [default: 768, or 512 for three]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(256..=4096))]
    size: Option<u16>,
    /// Replace an existing file
    #[arg(long)]
    force: bool,
}

fn range(text: &str) -> Result<[f64; 2], &'static str> {
    let number = |word: &str| word.trim().parse().ok().filter(|value: &f64| value.is_finite());
    let ends = text.split_once(',').and_then(|(min, max)| Some([number(min)?, number(max)?]));
    ends.filter(|[min, max]| min < max).ok_or("write two finite numbers, the smaller one first")
}

impl Plot {
    pub fn run(self) -> Outcome {
        if self.log && self.range.is_some_and(|[min, _]| min <= 0.0) {
            return Err(Failure::usage("with --log, --range must be positive"));
        }
        let input = Probe::open(&self.input)?;
        // Neither input may be harmed, and a refusal should come before the work.
        for path in self.original.iter().chain([&self.input]) {
            Staging::new(&self.output, Some(path), self.force)?;
        }
        let no_fields = || Failure::new(format!("{} has no fields", self.input.display()));
        let name =
            self.field.as_ref().or(input.hierarchy().fields.first()).ok_or_else(no_fields)?;
        let size =
            self.size.unwrap_or(if self.original.is_some() { TRIPLE_SIZE } else { SINGLE_SIZE });
        let cut = Cut { normal: self.axis, position: self.at, lo: &self.lo, hi: &self.hi };
        let plane = Plane::new(input.hierarchy(), &cut, size.into())?;
        let panels = self.panels(&input, name, &plane)?;
        let heading = format!("{name} at {}", plane.describe());
        let Self { log, range, .. } = self;
        let figure = Figure { heading, plane, panels, log, range, outlines: !self.no_boxes };
        let canvas = figure.draw();
        Staging::write_file(&self.output, Some(&self.input), self.force, |f| canvas.write_png(f))?;
        say(&[format!("{}: {}", self.output.display(), figure.heading)])
    }

    fn panels(&self, input: &Probe, name: &str, plane: &Plane<'_>) -> Outcome<Vec<Panel>> {
        let panel = |title, values| Panel { title, quantity: name.into(), values, is_error: false };
        let field = input.field(name)?;
        let coding = input.coding(field);
        let mut title = file_name(&self.input);
        if let Some(coding) = &coding {
            title += &format!(" ({}, ratio {:.1})", coding.bound, coding.ratio);
        }
        let Some(path) = &self.original else {
            return Ok(vec![panel(title, plane.sample(input, field)?)]);
        };
        let original = Probe::open(path)?;
        if !same_cells(original.hierarchy(), input.hierarchy()) {
            let (path, input) = (path.display(), self.input.display());
            return Err(Failure::new(format!(
                "{input} was not made from {path}: their boxes differ"
            )));
        }
        let (was, is) =
            (plane.sample(&original, original.field(name)?)?, plane.sample(input, field)?);
        let relative = coding.is_some_and(|coding| matches!(coding.bound, Bound::PwRel(_)));
        let error = |(&was, &is): (&Option<f64>, &Option<f64>)| Some(error(was?, is?, relative));
        let values: Vec<_> = was.iter().zip(&is).map(error).collect();
        let largest = values.iter().flatten().map(|error| error.abs()).fold(0.0, f64::max);
        let errors = Panel {
            title: format!("error: up to {}", short(largest)),
            quantity: if relative {
                "(restored − original) / |original|"
            } else {
                "restored − original"
            }
            .into(),
            values,
            is_error: true,
        };
        let first = panel(format!("original: {}", file_name(path)), was);
        Ok(vec![first, panel(format!("restored: {title}"), is), errors])
    }
}

/// A NaN or an infinity that was kept is no error.
fn error(was: f64, is: f64, relative: bool) -> f64 {
    if was == is || (was.is_nan() && is.is_nan()) {
        return 0.0;
    }
    (is - was) / if relative { was.abs() } else { 1.0 }
}

fn same_cells(a: &Hierarchy, b: &Hierarchy) -> bool {
    let mut levels = a.levels.iter().zip(&b.levels);
    a.levels.len() == b.levels.len()
        && levels.all(|(a, b)| (a.domain, &a.boxes, a.nodal) == (b.domain, &b.boxes, b.nodal))
}
