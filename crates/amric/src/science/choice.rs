//! Which meter serves which measure.

use super::meter::Meter;
use super::need::Measure;
use super::{gradient, histogram, spectrum};
use crate::error::{Error, Result};
use amric_core::{Hierarchy, Range};

/// The meter of a measure for a field with this range, or why the measure has no meaning for it.
/// The integral has none: the codec keeps its sums itself.
pub fn meter(
    measure: Measure,
    hierarchy: &Hierarchy,
    field: usize,
    range: Range,
) -> Result<Option<Box<dyn Meter>>> {
    fn boxed(meter: impl Meter + 'static) -> Option<Box<dyn Meter>> {
        Some(Box::new(meter))
    }
    let on_nodes = hierarchy.levels.iter().any(|level| level.nodal != [false; 3]);
    let made = match measure {
        Measure::Integral | Measure::Histogram if on_nodes => {
            Err("its values lie on nodes, faces or edges, which have no volume")
        }
        Measure::Integral => Ok(None),
        Measure::Spectrum => spectrum::Spectrum::new(hierarchy, range).map(boxed),
        Measure::Histogram => histogram::Histogram::new(range).map(boxed),
        Measure::Gradient => gradient::Gradient::new(hierarchy, range).map(boxed),
    };
    let (name, measure) = (&hierarchy.fields[field], measure.name());
    made.map_err(|why| Error::usage(format!("{name:?} has no {measure} to keep: {why}")))
}
