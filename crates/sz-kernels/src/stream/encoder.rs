//! Turns boxes of values into a chunk: decides which cells are stored, and by which codec.

use super::codecs::Codecs;
use super::{Error, Layout, header};
use crate::pwrel::{self, PwRel};
use crate::vector::{Isa, hold};
use crate::{Bound, Codec, Covered, Preset, Settings, scan};
use amric_core::wire::Put;
use amric_core::{IndexBox, Precision, Range, Real, View};

/// The bound whose lattice is the whole numbers.
const WHOLE_NUMBERS: f64 = 0.5;

/// What the encoder learnt about a chunk.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Summary {
    /// The range of the finite values, dropped ones included. A zero at either end is +0.
    pub range: Range,
    /// The codec that was used.
    pub codec: Codec,
    /// Whether every value comes back bit for bit.
    pub exact: bool,
    /// Whether covered cells were left out.
    pub dropped: bool,
}

/// Whether a lossy body is so large that the exact codecs might do better.
pub(crate) fn is_bulky<T>(body_bytes: usize, cells: usize) -> bool {
    2 * body_bytes > cells * size_of::<T>()
}

/// How some cells were coded.
struct Coded {
    codec: Codec,
    range: Range,
    exact: bool,
    logarithmic: bool,
}

/// Encodes chunks, reusing its buffers. Keep one per thread.
#[derive(Default)]
pub struct Encoder {
    codecs: Codecs,
    pwrel: PwRel,
}

impl Encoder {
    /// An encoder whose shared kernels run on this instruction set, for tests and benchmarks.
    #[doc(hidden)]
    pub fn with_isa(isa: Isa) -> Self {
        let mut encoder = Self::default();
        encoder.codecs.isa = isa;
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
        let exact = matches!(settings.bound, Bound::Lossless | Bound::Abs(0.0) | Bound::PwRel(0.0))
            || scan::constant(boxes).is_some()
            || settings.exact_counts && scan::only_counts(boxes);
        let dropped = !exact && settings.covered == Covered::Drop && layout.is_partly_covered();
        header::begin(T::PRECISION, layout, dropped, out);
        let kept = || parts(boxes, layout.kept());
        let mut coded = if exact {
            self.exact(boxes, out)
        } else if dropped {
            self.bounded(&kept(), settings, &kept, out)
        } else {
            self.bounded(boxes, settings, &kept, out)
        };
        if dropped {
            let covered = scan::range(self.codecs.isa, &parts(boxes, layout.covered()));
            coded.range = coded.range.union(covered);
            let Range { min, max } = coded.range;
            out.put_real(T::from_f64(if min <= max { hold(0.0, min, max) } else { 0.0 }));
        }
        header::seal(coded.codec, coded.logarithmic, out);
        Summary { range: coded.range, codec: coded.codec, exact: coded.exact && !dropped, dropped }
    }

    /// Appends the values bit for bit.
    fn exact<T: Real>(&mut self, views: &[View<'_, T>], out: &mut Vec<u8>) -> Coded {
        let start = out.len();
        let whole = scan::constant(views).is_none()
            && scan::only_counts(views)
            && !scan::has_negative_zero(views);
        if whole {
            let settings = Settings::new(Bound::Lossless, Preset::Fast);
            let coded = self.codecs.lossy(views, WHOLE_NUMBERS, &settings, &Vec::new, out);
            if let Some((codec, range)) = coded
                && !is_bulky::<T>(out.len() - start, scan::cells(views))
            {
                return Coded { codec, range, exact: true, logarithmic: false };
            }
            out.truncate(start);
        }
        let range = scan::range(self.codecs.isa, views);
        Coded { codec: self.codecs.exact(views, out), range, exact: true, logarithmic: false }
    }

    /// Appends the values within the bound, or bit for bit where that takes no more room.
    fn bounded<'a, T: Real>(
        &mut self,
        views: &[View<'_, T>],
        settings: &Settings,
        uncovered: &dyn Fn() -> Vec<View<'a, T>>,
        out: &mut Vec<u8>,
    ) -> Coded {
        let start = out.len();
        let lossy = match settings.bound {
            Bound::Abs(bound) => {
                let uncovered = if settings.rewritable { &Vec::new } else { uncovered };
                let coded = self.codecs.lossy(views, bound.min(f64::MAX), settings, uncovered, out);
                coded.map(|(codec, range)| Coded { codec, range, exact: false, logarithmic: false })
            }
            Bound::PwRel(relative) => self.logarithmic(views, relative, settings, out),
            Bound::Lossless => None,
        };
        let Some(lossy) = lossy else { return self.exact(views, out) };
        let middle = out.len();
        if !is_bulky::<T>(middle - start, scan::cells(views)) {
            return lossy;
        }
        let exact = self.exact(views, out);
        if out.len() - middle <= middle - start {
            out.drain(start..middle);
            return exact;
        }
        out.truncate(middle);
        lossy
    }

    /// Appends the values within a pointwise-relative bound, unless they are better stored exactly.
    fn logarithmic<T: Real>(
        &mut self,
        views: &[View<'_, T>],
        relative: f64,
        settings: &Settings,
        out: &mut Vec<u8>,
    ) -> Option<Coded> {
        let bound = pwrel::log_bound::<T>(relative)?;
        let range = Some(scan::range(self.codecs.isa, views)).filter(|r| r.min < r.max)?;
        let boxes: Vec<_> = views.iter().map(|view| view.region).collect();
        let logs = View::packed(&boxes, self.pwrel.split(self.codecs.isa, views, range, out));
        let codec = match self.codecs.lossy(&logs, bound, settings, &Vec::new, out) {
            Some((codec, _)) => codec,
            None => self.codecs.exact(&logs, out),
        };
        Some(Coded { codec, range, exact: false, logarithmic: true })
    }
}

/// The views of some parts of each box.
fn parts<'a, T>(boxes: &[View<'a, T>], parts: &[Vec<IndexBox>]) -> Vec<View<'a, T>> {
    let of_box = boxes.iter().zip(parts);
    of_box.flat_map(|(view, parts)| parts.iter().map(|part| view.part(*part))).collect()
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
