//! Turns boxes of values into a chunk, in the way that [`storage::choose`] says.

use super::codecs::{Codecs, attempt};
use super::header;
use super::storage::{self, Method, Storage, Survey, is_bulky};
use super::summary::Summary;
use crate::codec::Codec;
use crate::contract::{Context, Encoded};
use crate::error::Error;
use crate::layout::Layout;
use crate::pwrel::{self, PwRel};
use crate::scan;
use crate::settings::{Bound, Preset, Settings};
use crate::simd::{Isa, hold};
use crate::verbatim::Constant;
use amric_core::wire::Put;
use amric_core::{Precision, Range, Real, View};

/// How some cells were coded.
struct Coded {
    summary: Summary,
    logarithmic: bool,
}

impl From<Summary> for Coded {
    fn from(summary: Summary) -> Self {
        Self { summary, logarithmic: false }
    }
}

/// Encodes chunks, reusing its buffers. Keep one per thread.
#[derive(Default)]
pub struct Encoder {
    isa: Isa,
    codecs: Codecs,
    pwrel: PwRel,
}

impl Encoder {
    /// An encoder whose kernels run on this instruction set, for tests and benchmarks.
    #[doc(hidden)]
    pub fn with_isa(isa: Isa) -> Self {
        Self { isa, ..Self::default() }
    }

    /// Replaces `out` with the chunk of `boxes`, which are the views of the layout's boxes. It is
    /// never larger than [`Layout::max_chunk_bytes`].
    pub fn encode<T: Real>(
        &mut self,
        layout: &Layout,
        boxes: &[View<'_, T>],
        settings: &Settings,
        out: &mut Vec<u8>,
    ) -> Result<Summary, Error> {
        let views = boxes.iter();
        match T::PRECISION {
            Precision::F32 => self.single(layout, views.map(View::cast).collect(), settings, out),
            Precision::F64 => self.double(layout, views.map(View::cast).collect(), settings, out),
        }
    }

    // These two are not generic, so that the codecs are compiled once, here, and not by each user.
    #[inline(never)]
    fn single(
        &mut self,
        layout: &Layout,
        boxes: Vec<View<'_, f32>>,
        settings: &Settings,
        out: &mut Vec<u8>,
    ) -> Result<Summary, Error> {
        check(layout, &boxes, settings).map(|()| self.chunk(layout, &boxes, settings, out))
    }

    #[inline(never)]
    fn double(
        &mut self,
        layout: &Layout,
        boxes: Vec<View<'_, f64>>,
        settings: &Settings,
        out: &mut Vec<u8>,
    ) -> Result<Summary, Error> {
        check(layout, &boxes, settings).map(|()| self.chunk(layout, &boxes, settings, out))
    }

    fn chunk<T: Real>(
        &mut self,
        layout: &Layout,
        boxes: &[View<'_, T>],
        settings: &Settings,
        out: &mut Vec<u8>,
    ) -> Summary {
        let Storage { method, dropped } =
            storage::choose(layout, settings, Survey::of(boxes, settings));
        header::begin(T::PRECISION, layout, dropped, out);
        let coverage = Some(layout).filter(|layout| !dropped && layout.is_partly_covered());
        let context = Context { isa: self.isa, unit: settings.unit, cancel_bias: false, coverage };
        let kept = dropped.then(|| layout.kept_views(boxes));
        let Coded { mut summary, logarithmic } =
            self.stored(kept.as_deref().unwrap_or(boxes), method, &context, out);
        if dropped {
            let range = summary.range.union(scan::range(self.isa, &layout.covered_views(boxes)));
            let Range { min, max } = range;
            out.put_real(T::from_f64(if min <= max { hold(0.0, min, max) } else { 0.0 }));
            summary = Summary { range, exact: false, dropped, ..summary };
        }
        header::seal(summary.codec, logarithmic, out);
        summary
    }

    /// Appends the values by `method`, or bit for bit where that fails or takes no more room.
    fn stored<T: Real>(
        &mut self,
        boxes: &[View<'_, T>],
        method: Method,
        context: &Context<'_>,
        out: &mut Vec<u8>,
    ) -> Coded {
        let start = out.len();
        let lossy = match method {
            Method::Constant => {
                let encoded = Constant::write(boxes[0].values[0], out);
                return Summary::exact(Codec::Constant, encoded).into();
            }
            Method::Exact => None,
            Method::Absolute { preset, bound, cancel_bias } => {
                let context = Context { cancel_bias, ..*context };
                self.codecs.absolute(preset, boxes, bound, &context, out).map(Coded::from)
            }
            Method::Mapped { preset, relative } => {
                self.mapped(preset, boxes, relative, context, out)
            }
        };
        let Some(lossy) = lossy else { return self.codecs.exact(boxes, context, out).into() };
        let size = out.len() - start;
        if !is_bulky::<T>(size, scan::cells(boxes)) {
            return lossy;
        }
        let exact = attempt(out, |out| {
            Some(self.codecs.exact(boxes, context, out))
                .filter(|_| out.len() - start - size <= size)
        });
        let Some(exact) = exact else { return lossy };
        out.drain(start..start + size);
        exact.into()
    }

    /// Appends the values within a pointwise-relative bound, unless they are better stored exactly.
    fn mapped<T: Real>(
        &mut self,
        preset: Preset,
        boxes: &[View<'_, T>],
        relative: f64,
        context: &Context<'_>,
        out: &mut Vec<u8>,
    ) -> Option<Coded> {
        let bound = pwrel::log_bound::<T>(relative)?;
        let range = Some(scan::range(self.isa, boxes)).filter(|range| range.min < range.max)?;
        let regions: Vec<_> = boxes.iter().map(|view| view.region).collect();
        let logs = View::packed(&regions, self.pwrel.split(self.isa, boxes, range, out));
        let lossy = self.codecs.absolute(preset, &logs, bound, context, out);
        let codec = lossy.unwrap_or_else(|| self.codecs.exact_floats(&logs, context, out)).codec;
        Some(Coded { summary: Summary::lossy(codec, Encoded::new(range)), logarithmic: true })
    }
}

fn check<T>(layout: &Layout, boxes: &[View<'_, T>], settings: &Settings) -> Result<(), Error> {
    if let Bound::Abs(bound) | Bound::PwRel(bound) = settings.bound
        && (bound < 0.0 || bound.is_nan())
    {
        return Err(Error::Usage("a bound must be a number that is not negative"));
    }
    if !boxes.iter().map(|view| &view.region).eq(layout.boxes()) {
        return Err(Error::Usage("the values are not those of the layout's boxes"));
    }
    let is_short = |view: &View<'_, T>| {
        let [nx, ny, nz] = view.region.shape();
        let rows = (ny - 1).saturating_mul(view.row_stride);
        let planes = (nz - 1).saturating_mul(view.plane_stride);
        nx.saturating_add(rows).saturating_add(planes) > view.values.len()
    };
    if boxes.iter().any(is_short) {
        return Err(Error::Usage("a box has fewer values than cells"));
    }
    Ok(())
}
