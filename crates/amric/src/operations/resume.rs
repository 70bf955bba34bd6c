//! Recognizes the archive that an earlier run made of a plotfile.

use super::verify::difference;
use crate::pipeline::guarded;
use crate::{Archive, CompressOptions, Covered, IndexBox, Plotfile, Result};

/// The side of the block of cells in which values are compared.
const SAMPLE_SIDE: usize = 32;

impl Archive {
    /// Whether this looks like the result of compressing `plotfile` with `options`: the same
    /// bounds, geometry, text, file names and file sizes, and a sample of each field within its
    /// bound. It is quick; only [`Engine::verify`](crate::Engine::verify) is certain.
    pub fn matches(&self, plotfile: &Plotfile, options: &CompressOptions) -> Result<bool> {
        let index = &self.contents.index;
        let bounds =
            options.requests(&plotfile.hierarchy().fields)?.into_iter().map(|asked| asked.bound);
        let alike = index.hierarchy == *plotfile.hierarchy()
            && bounds.eq(index.fields.iter().map(|field| field.bound))
            && options.preset.is_none_or(|preset| preset.name() == index.preset)
            && (options.covered == Covered::Drop) == index.dropped;
        guarded(|| {
            Ok(alike
                && difference(plotfile, self, &self.origin()?)?.is_none()
                && self.agrees(plotfile)?)
        })
    }

    /// Compares some cells of the finest level, where none is dropped.
    fn agrees(&self, plotfile: &Plotfile) -> Result<bool> {
        let mut levels = self.hierarchy().levels.iter().enumerate();
        let Some((n, level)) = levels.rfind(|(_, level)| !level.boxes.is_empty()) else {
            return Ok(true);
        };
        let middle = level.boxes[level.boxes.len() / 2];
        let cells =
            IndexBox::with_shape(middle.lo, middle.shape().map(|side| side.min(SAMPLE_SIDE)));
        for (field, record) in self.contents.index.fields.iter().enumerate() {
            let near = |(&was, &is): (&f64, &f64)| record.resolved.allows(was, is);
            let original = plotfile.read_region::<f64>(field, n, cells)?;
            if !original.iter().zip(&self.read_region(field, n, cells)?).all(near) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
