//! Turns boxes of values into a chunk, in the way that [`storage::choose`] says.

use super::body::{Body, Coded};
use super::codecs::attempt;
use super::header;
use super::storage::{self, Method, Storage, Survey, is_bulky};
use super::summary::Summary;
use crate::codec::Codec;
use crate::conserve::{Conserver, Need, StoredCells};
use crate::contract::Context;
use crate::error::Error;
use crate::layout::Layout;
use crate::rms::Steps;
use crate::scan;
use crate::settings::{Bound, Mixed, Settings};
use crate::simd::{Isa, hold};
use crate::verbatim::Constant;
use crate::zfp::MAX_RATE;
use amric_core::wire::{Put, Reader};
use amric_core::{Precision, Range, Real, View};

/// Encodes chunks, reusing its buffers. Keep one per thread.
#[derive(Default)]
pub struct Encoder {
    body: Body,
    conserver: Conserver,
}

impl Encoder {
    /// An encoder whose kernels run on this instruction set, for tests and benchmarks.
    #[doc(hidden)]
    pub fn with_isa(isa: Isa) -> Self {
        let mut encoder = Self::default();
        encoder.body.isa = isa;
        encoder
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
        let isa = self.body.isa;
        let Storage { method, dropped, conserve } =
            storage::choose(layout, settings, Survey::of(boxes, settings));
        header::begin(T::PRECISION, layout, dropped, out);
        let coverage = Some(layout).filter(|layout| !dropped && layout.is_partly_covered());
        let context = Context { isa, unit: settings.unit, cancel_bias: false, coverage };
        let kept = dropped.then(|| layout.kept_views(boxes));
        let stored = kept.as_deref().unwrap_or(boxes);
        let cells = StoredCells { layout, dropped, views: stored };

        let start = out.len();
        let mut code = |method, out: &mut Vec<u8>| {
            let coded = self.body.encode_lossy(stored, method, &context, out)?;
            match conserve {
                Some(share) => {
                    let (bound, range) = (settings.bound.pointwise()?, coded.summary.range);
                    self.conserved(cells, coded, Need { share, bound, range }, start, out)
                }
                None => Some(coded),
            }
        };
        let second = conserve.and_then(|_| method.on_plain_lattice());
        let mut methods = std::iter::once(method).chain(second);
        let lossy = methods.find_map(|method| attempt(out, |out| code(method, out)));
        let Coded { mut summary, wrapping } = match lossy {
            Some(lossy) => self.unless_exact_is_smaller(stored, lossy, &context, start, out),
            None if method == Method::Constant => {
                Summary::exact(Codec::Constant, Constant::write(boxes[0].values[0], out)).into()
            }
            None => self.body.codecs.exact(stored, &context, out).into(),
        };
        if conserve.is_some() && summary.exact {
            summary.sums = Some(self.conserver.exact_sums(isa, cells));
        }

        if dropped {
            let range = summary.range.union(scan::range(isa, &layout.covered_views(boxes)));
            let Range { min, max } = range;
            out.put_real(T::from_f64(if min <= max { hold(0.0, min, max) } else { 0.0 }));
            summary = Summary { range, exact: false, dropped, ..summary };
        }
        header::seal(summary.codec, wrapping, out);
        summary
    }

    /// Appends the shifts that the body from `start` on needs to keep its sum, if there are such.
    fn conserved<T: Real>(
        &mut self,
        cells: StoredCells<'_, T>,
        mut coded: Coded,
        need: Need,
        start: usize,
        out: &mut Vec<u8>,
    ) -> Option<Coded> {
        let regions: Vec<_> = cells.views.iter().map(|view| view.region).collect();
        let (mut input, restored) =
            (Reader::new(&out[start..]), self.conserver.restored_mut(cells));
        let decoded =
            self.body.decode(coded.summary.codec, coded.wrapping, &mut input, &regions, restored);
        let (knees, end) = (decoded.ok()?, out.len());
        coded.summary.sums =
            Some(self.conserver.correct(self.body.isa, cells, need, knees, out)?);
        if out.len() > end {
            coded.wrapping.shifted = true;
            coded.summary.largest_error = None;
        }
        Some(coded)
    }

    /// Replaces the lossy body from `start` on by the exact one, if that takes no more room.
    fn unless_exact_is_smaller<T: Real>(
        &mut self,
        boxes: &[View<'_, T>],
        lossy: Coded,
        context: &Context<'_>,
        start: usize,
        out: &mut Vec<u8>,
    ) -> Coded {
        let size = out.len() - start;
        if !is_bulky::<T>(size, scan::cells(boxes)) {
            return lossy;
        }
        let exact = attempt(out, |out| {
            Some(self.body.codecs.exact(boxes, context, out))
                .filter(|_| out.len() - start - size <= size)
        });
        let Some(exact) = exact else { return lossy };
        out.drain(start..start + size);
        exact.into()
    }
}

fn check_settings(settings: &Settings) -> Result<(), &'static str> {
    let pointwise = settings.bound.pointwise();
    if let Some(Mixed { relative, floor, ceiling }) = pointwise
        && ![relative, floor, ceiling].iter().all(|&bound| bound >= 0.0)
    {
        return Err("a bound must be a number that is not negative");
    }
    if let Bound::Rms(limit) = settings.bound
        && !(limit.rms >= 0.0 && limit.steps.is_none_or(Steps::are_valid))
    {
        return Err(
            "a limit on the mean squared error must not be negative, and its steps in range",
        );
    }
    if let Bound::Rate(bits) = settings.bound
        && !(bits > 0.0 && bits <= MAX_RATE)
    {
        return Err("a rate must be above 0, and at most 64 bits for each value");
    }
    if pointwise.is_none() && settings.rewritable {
        return Err("a rewritable chunk needs a pointwise bound");
    }
    let Some(share) = settings.conserve else { return Ok(()) };
    if !(share > 0.0 && share.is_finite()) {
        return Err("a sum must be conserved to within a positive share");
    }
    if pointwise.is_none() || settings.rewritable {
        return Err("conserving a sum needs a pointwise bound, and a chunk that is not rewritable");
    }
    Ok(())
}

fn check<T>(layout: &Layout, boxes: &[View<'_, T>], settings: &Settings) -> Result<(), Error> {
    check_settings(settings).map_err(Error::Usage)?;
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
