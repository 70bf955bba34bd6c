//! Paints a canvas from an uncompressed plotfile. A task is about as much as a chunk holds.

use super::canvas::{Canvas, slabs};
use super::crew::Crew;
use crate::error::Result;
use crate::pipeline::Buffer;
use crate::source::Plotfile;
use amric_core::{CHUNK_VALUES, Hierarchy, IndexBox, Piece, Real, View, with_real};
use amric_plotfile::Portion;

/// Pieces of one level that are read together, and the window that each goes to.
struct Task {
    level: usize,
    pieces: Vec<Piece>,
    windows: Vec<usize>,
    values: usize,
}

/// One mesh of a plotfile.
#[derive(Clone, Copy)]
pub enum FromPlotfile<'a> {
    Own(&'a Plotfile),
    Extra(&'a amric_plotfile::Mesh),
}

impl<'a> FromPlotfile<'a> {
    pub fn hierarchy(self) -> &'a Hierarchy {
        match self {
            Self::Own(plotfile) => plotfile.hierarchy(),
            Self::Extra(extra) => &extra.hierarchy,
        }
    }

    pub fn paint<T: Real>(self, crew: &Crew, field: usize, canvas: &Canvas<'_, T>) -> Result<()> {
        crew.run(&tasks(self.hierarchy(), canvas), |buffer: &mut Buffer, task| {
            let portion = Portion { level: task.level, field, pieces: &task.pieces };
            let precision = self.hierarchy().levels[task.level].precision;
            match self {
                Self::Own(plotfile) => plotfile.read(portion, buffer)?,
                Self::Extra(extra) => {
                    extra.read(portion, buffer.resize_for(task.values, precision))?
                }
            }
            let regions: Vec<_> = task.pieces.iter().map(|piece| piece.region).collect();
            with_real!(precision, Stored => {
                let views = View::packed(&regions, buffer.values::<Stored>());
                for (view, &window) in views.iter().zip(&task.windows) {
                    canvas.paint(window, view);
                }
            });
            Ok(())
        })
    }
}

fn tasks<T>(hierarchy: &Hierarchy, canvas: &Canvas<'_, T>) -> Vec<Task> {
    let mut tasks: Vec<Task> = Vec::new();
    for (number, window) in canvas.windows.iter().enumerate() {
        let boxes = &hierarchy.levels[window.level].boxes;
        let meeting = |(box_index, cells): (usize, &IndexBox)| {
            Some(Piece { box_index, region: cells.intersect(&window.cells)? })
        };
        let pieces = match window.box_index {
            Some(box_index) => vec![Piece { box_index, region: window.cells }],
            None => boxes.iter().enumerate().filter_map(meeting).collect(),
        };
        for piece in pieces.into_iter().flat_map(slices) {
            let level = window.level;
            if !tasks.last().is_some_and(|last| last.level == level && last.values < CHUNK_VALUES) {
                tasks.push(Task { level, pieces: Vec::new(), windows: Vec::new(), values: 0 });
            }
            let task = tasks.last_mut().expect("one was just made sure of");
            task.values += piece.region.cells();
            task.pieces.push(piece);
            task.windows.push(number);
        }
    }
    tasks
}

/// A large piece in parts, so that a thread's buffer stays small.
fn slices(piece: Piece) -> impl Iterator<Item = Piece> {
    slabs(piece.region, CHUNK_VALUES).map(move |region| Piece { region, ..piece })
}
