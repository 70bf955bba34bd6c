//! Paints a canvas from an archive. Each chunk that it touches is one task.

use super::canvas::Canvas;
use super::crew::Crew;
use crate::error::Result;
use crate::pipeline::{ChunkCache, Contents, Found, Hole, Job, Loaded, Refill};
use amric_core::{Real, View, with_real};
use std::cmp::Reverse;

/// A read of more than this share of the cache would flush it, and keeps only the chunks of which
/// it leaves something unread.
const SWEEPING_SHARE: usize = 4;

/// Some cells of a piece, and the window that they go to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Stroke {
    level: usize,
    found: Found,
    window: usize,
}

/// One mesh of an archive.
#[derive(Clone, Copy)]
pub struct FromArchive<'a> {
    pub contents: &'a Contents,
    pub cache: &'a ChunkCache,
}

impl FromArchive<'_> {
    /// Dropped cells get the average of the finer levels if they are `refilled`, and else NaN.
    pub fn paint<T: Real>(
        &self,
        crew: &Crew,
        field: usize,
        refilled: bool,
        canvas: &Canvas<'_, T>,
    ) -> Result<()> {
        let index = &self.contents.index;
        let strokes = self.strokes(canvas);
        let cells =
            |strokes: &[Stroke]| strokes.iter().map(|s| s.found.cells.cells()).sum::<usize>();
        let is_sweeping = cells(&strokes) * size_of::<T>() > self.cache.capacity() / SWEEPING_SHARE;
        let same_chunk =
            |a: &Stroke, b: &Stroke| (a.level, a.found.chunk) == (b.level, b.found.chunk);
        let job_of = |strokes: &[Stroke]| Job {
            level: strokes[0].level,
            chunk: strokes[0].found.chunk,
            field,
        };
        let mut tasks: Vec<_> = strokes.chunk_by(same_chunk).collect();
        // With the largest first, no buffer has to grow, and the threads end together.
        tasks.sort_by_key(|strokes| Reverse(index.plan.values(job_of(strokes))));
        crew.run(&tasks, |(), strokes| {
            let job = job_of(strokes);
            let loaded = if is_sweeping && cells(strokes) >= index.plan.values(job) {
                self.cache.get_once(self.contents, job)?
            } else {
                self.cache.get(self.contents, job)?
            };
            with_real!(index.hierarchy.levels[job.level].precision, Stored => {
                for &Stroke { found, window, .. } in *strokes {
                    canvas.paint(window, &loaded.view::<Stored>(found.piece).part(found.cells));
                }
                self.paint_dropped::<Stored, T>(job, &loaded, strokes, refilled, canvas)?;
            });
            self.cache.release(loaded);
            Ok(())
        })
    }

    /// All that the canvas needs, chunk after chunk.
    fn strokes<T>(&self, canvas: &Canvas<'_, T>) -> Vec<Stroke> {
        let mut strokes = Vec::new();
        for (window, wanted) in canvas.windows.iter().enumerate() {
            let level = wanted.level;
            let found = match wanted.box_index {
                Some(index) => self.contents.pieces_of(level, index),
                None => self.contents.find(level, &wanted.cells),
            };
            strokes.extend(found.into_iter().filter_map(|found| {
                let cells = found.cells.intersect(&wanted.cells)?;
                Some(Stroke { level, found: Found { cells, ..found }, window })
            }));
        }
        strokes.sort_unstable();
        strokes
    }

    /// Averages are rounded to the level's precision first, as a restore rounds them.
    fn paint_dropped<Stored: Real, T: Real>(
        &self,
        job: Job,
        loaded: &Loaded,
        strokes: &[Stroke],
        refilled: bool,
        canvas: &Canvas<'_, T>,
    ) -> Result<()> {
        let (mut holes, mut windows, mut count) = (Vec::new(), Vec::new(), 0);
        for stroke in strokes {
            for cells in loaded.dropped_in(stroke.found.piece, stroke.found.cells) {
                holes.push(Hole { cells, within: cells, start: count });
                windows.push(stroke.window);
                count += cells.cells();
            }
        }
        let mut values = vec![Stored::from_f64(f64::NAN); count];
        if refilled {
            let Self { contents, cache, .. } = *self;
            Refill { contents, cache, relay: None, field: job.field }.fill(
                job.level,
                &holes,
                &mut values,
            )?;
        }
        for (hole, window) in holes.iter().zip(windows) {
            canvas.paint(window, &View::dense(hole.cells, &values[hole.start..]));
        }
        Ok(())
    }
}
