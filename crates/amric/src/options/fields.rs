//! What the options ask of each field.

use super::compress::{CompressOptions, checked_parity};
use super::names::matching;
use crate::bound::{Bound, Target};
use crate::error::Result;
use crate::science::Need;

/// Volume fractions say which cells are inside a body, so they are exact unless they are named.
const EXACT_BY_DEFAULT: [&str; 2] = ["vfrac", "volFrac"];

/// What one field is asked to keep to.
#[derive(Clone, Debug)]
pub struct Request {
    pub bound: Bound,
    /// Whether the bound was given to its very name.
    pub named: bool,
    /// At most one for each measure.
    pub needs: Vec<Need>,
}

impl Request {
    fn unnamed(field: &str, bound: Bound) -> Self {
        let exact = EXACT_BY_DEFAULT.contains(&field.trim()) && bound != Bound::Omit;
        Self { bound: if exact { Bound::Lossless } else { bound }, named: false, needs: Vec::new() }
    }
}

impl CompressOptions {
    /// The request of each field that has one of these `names`.
    pub(crate) fn requests(&self, names: &[String]) -> Result<Vec<Request>> {
        checked_parity(self.parity)?;
        self.terms.bound()?;
        let general = self.bound.checked_for(Target::Mesh)?;
        let mut requests: Vec<_> =
            names.iter().map(|name| Request::unnamed(name, general)).collect();
        for (pattern, bound) in &self.fields {
            let bound = bound.checked_for(Target::NamedField)?;
            for field in matching("field", names, pattern)? {
                requests[field] = if names[field].trim() == pattern.trim() {
                    Request { bound, named: true, needs: Vec::new() }
                } else {
                    Request::unnamed(&names[field], bound)
                };
            }
        }
        for (pattern, need) in &self.needs {
            for field in matching("field", names, pattern)? {
                requests[field].needs.retain(|earlier| earlier.measure != need.measure);
                requests[field].needs.push(*need);
            }
        }
        Ok(requests)
    }

    /// Those of `names` whose fields are to be left out.
    pub(crate) fn omitted(&self, names: &[String]) -> Result<Vec<String>> {
        let requests = names.iter().zip(self.requests(names)?);
        let omitted = requests.filter(|(_, request)| request.bound == Bound::Omit);
        Ok(omitted.map(|(name, _)| name.clone()).collect())
    }
}
