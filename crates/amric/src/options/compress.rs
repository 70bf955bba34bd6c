//! What a caller chooses for compressing, and what that asks of each field.

use super::names::matching;
use crate::bound::{Bound, Terms};
use crate::error::Result;
use amric_core::Hierarchy;
use amric_kernels::{Covered, Preset};

/// Volume fractions say which cells are inside a body, so they are exact unless they are named.
const EXACT_BY_DEFAULT: [&str; 2] = ["vfrac", "volFrac"];

/// How to compress. Start from [`new`](Self::new) and set what differs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CompressOptions {
    /// The bound of every field that `fields` does not name.
    pub bound: Bound,
    /// Bounds for named fields. A name stands for all fields that bear it; if there are none, `*`
    /// and `?` in it stand for any text and any character. The last match wins. A field that is
    /// given by its very name gets its bound even if it is a mask or a volume fraction.
    pub fields: Vec<(String, Bound)>,
    /// `None` is `balanced` on the CPU and `fast` on a GPU.
    pub preset: Option<Preset>,
    /// What becomes of coarse cells under a finer level.
    pub covered: Covered,
    /// Read the archive back and check it against the original before it gets its name.
    pub verify: bool,
    /// Replace an existing archive.
    pub force: bool,
    /// Archive a folder whose particle or extra files are cut short or missing, as it is.
    pub allow_incomplete: bool,
    /// The parts of `bound` that were [set](Self::set) one by one.
    pub(super) terms: Terms,
}

/// What one field is asked to keep to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Request {
    pub bound: Bound,
    pub named: bool,
}

impl Request {
    fn unnamed(field: &str, bound: Bound) -> Self {
        let exact = EXACT_BY_DEFAULT.contains(&field.trim());
        Self { bound: if exact { Bound::Lossless } else { bound }, named: false }
    }
}

impl CompressOptions {
    /// One bound for all fields, and the defaults otherwise.
    pub fn new(bound: Bound) -> Self {
        Self {
            bound,
            fields: Vec::new(),
            preset: None,
            covered: Covered::Keep,
            verify: false,
            force: false,
            allow_incomplete: false,
            terms: Terms::default(),
        }
    }

    pub(crate) fn requests(&self, hierarchy: &Hierarchy) -> Result<Vec<Request>> {
        let general = self.bound.checked()?;
        let unnamed = |name: &String| Request::unnamed(name, general);
        let mut requests: Vec<_> = hierarchy.fields.iter().map(unnamed).collect();
        for (name, bound) in &self.fields {
            for field in matching("field", &hierarchy.fields, name)? {
                let (bound, own) = (bound.checked()?, &hierarchy.fields[field]);
                requests[field] = if own.trim() == name.trim() {
                    Request { bound, named: true }
                } else {
                    Request::unnamed(own, bound)
                };
            }
        }
        Ok(requests)
    }
}
