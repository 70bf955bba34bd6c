//! Measures again what an archive says that it keeps.

use crate::error::{Error, ErrorKind, Result};
use crate::operations::info::NeedInfo;
use crate::pipeline::{Contents, Record};
use crate::science::{Gauge, Measure, Meter, meter};
use amric_archive::format::NeedRecord;

/// For each field, the meters of its needs in their order. The integral has none.
pub struct Meters(Vec<Vec<Box<dyn Meter>>>);

impl Meters {
    /// There are none unless there is an original to measure against.
    pub fn new(contents: &Contents, has_original: bool) -> Result<Self> {
        let unknown = |why| {
            Error::about(
                ErrorKind::Unsupported,
                &contents.path,
                format_args!("cannot be checked: {why}"),
            )
        };
        let of_field = |(field, record): (usize, &Record)| {
            let of_need = |need: &NeedRecord| {
                meter(need.measure.parse()?, &contents.index.hierarchy, field, record.range)
            };
            let needs = record.needs.iter().filter(|_| has_original);
            needs.map(of_need).filter_map(Result::transpose).collect::<Result<_>>().map_err(unknown)
        };
        contents.index.fields.iter().enumerate().map(of_field).collect::<Result<_>>().map(Self)
    }

    pub fn of(&self, field: usize) -> impl Iterator<Item = &dyn Meter> {
        self.0[field].iter().map(|meter| &**meter)
    }
}

/// The needs of a field, with the change of its integral and the `gauges` of its meters.
pub fn measured(record: &Record, integral_change: f64, gauges: &[Gauge<'_>]) -> Vec<NeedInfo> {
    let mut changes = gauges.iter().map(Gauge::change);
    let measure = |need: &NeedRecord| {
        let metered = (need.measure != Measure::Integral.name()).then(|| changes.next()).flatten();
        NeedInfo { measured: metered.unwrap_or(integral_change.abs()), ..NeedInfo::new(need) }
    };
    record.needs.iter().map(measure).collect()
}
