//! Bringing a job's boxes to the device, and describing them to the kernels.

use crate::driver::pointers::Pointers;
use crate::error::Result;
use crate::kernels::declare::Ptr;
use crate::kernels::records::{self, Cells};
use crate::pipeline::arena::room;
use crate::pipeline::batch::{Batch, TASK_ROOM};
use crate::pipeline::link::HostBox;
use crate::pipeline::schedule::{Cost, Room};
use amric_backend::{DeviceView, EncodeJob, Values};
use amric_core::{IndexBox, Precision, Real, View};
use std::borrow::Cow;

/// The boxes of a chunk as the kernels read them.
pub(crate) struct BoxTable {
    boxes: Vec<records::Box>,
    precision: Precision,
}

impl BoxTable {
    /// The mirrored memory for so many boxes.
    pub(crate) fn size(boxes: usize) -> usize {
        room::<records::Box>(boxes)
    }

    /// Takes boxes that are not empty, with at most a chunk's number of cells in all.
    pub(crate) fn new(views: impl Iterator<Item = DeviceView>, precision: Precision) -> Self {
        let mut end = 0;
        let describe = |view: DeviceView| {
            let [nx, ny, nz] = view.region().shape().map(|side| side as u32);
            let [row_stride, plane_stride] = view.strides().map(|stride| stride as u64);
            let first = end;
            end += nx * ny * nz;
            records::Box {
                values: Ptr::new(view.address()),
                row_stride,
                plane_stride,
                first,
                end,
                nx,
                ny,
                nz,
                reciprocal_nx: u32::MAX / nx,
                reciprocal_ny: u32::MAX / ny,
                padding: 0,
            }
        };
        Self { boxes: views.map(describe).collect(), precision }
    }

    pub(crate) fn upload(&self, batch: &mut Batch<'_>) -> Cells {
        Cells {
            boxes: batch.table(&self.boxes),
            box_count: self.boxes.len() as u32,
            count: self.boxes.last().map_or(0, |last| last.end),
            is_double: (self.precision == Precision::F64).into(),
        }
    }
}

/// What any job costs, for values of `raw` bytes in so many boxes.
pub(super) fn base_cost(raw: usize, boxes: usize, is_on_host: bool) -> Cost {
    let on_host = if is_on_host { raw } else { 0 };
    let mirrored = room::<u8>(on_host) + BoxTable::size(boxes) + TASK_ROOM;
    Cost { raw, on_host, room: Room { mirrored, scratch: 0 } }
}

/// Views of boxes whose values follow one another from `address` on.
pub(crate) fn packed(
    boxes: &[IndexBox],
    mut address: u64,
    precision: Precision,
) -> impl Iterator<Item = DeviceView> {
    boxes.iter().map(move |&region| {
        let [nx, ny, nz] = region.shape();
        // SAFETY: this crate makes views only of memory that it holds for the whole call.
        let view = unsafe { DeviceView::new(region, address, [nx, nx * ny]) };
        address += (nx * ny * nz * precision.bytes()) as u64;
        view
    })
}

/// Whether there is a view of each box, and a host view holds all its cells.
pub(crate) fn are_views_of(values: &Values<'_>, boxes: &[IndexBox]) -> bool {
    fn is_whole<T>(view: &View<'_, T>) -> bool {
        let [nx, ny, nz] = view.region.shape();
        let rows = (ny - 1).saturating_mul(view.row_stride);
        let planes = (nz - 1).saturating_mul(view.plane_stride);
        nx.saturating_add(rows).saturating_add(planes) <= view.values.len()
    }
    values.regions() == boxes
        && match values {
            Values::F32(views) => views.iter().all(is_whole),
            Values::F64(views) => views.iter().all(is_whole),
            Values::Device(..) => true,
        }
}

/// Checks that a kernel can read every cell of any device views among `values`.
pub(crate) fn check_pointers(values: &Values<'_>, mut pointers: Pointers<'_>) -> Result<()> {
    let Values::Device(precision, views) = values else { return Ok(()) };
    views.iter().filter(|view| !view.region().is_empty()).try_for_each(|view| {
        let last = view.address_of(view.region().shape().map(|side| side as u64 - 1), *precision);
        pointers.check(view.address(), last, precision.bytes())
    })
}

/// Queues the upload of the values that are on the host, and says where each job's boxes then lie.
pub(super) fn bring<'a>(
    batch: &mut Batch<'_>,
    jobs: &[&'a EncodeJob<'a>],
) -> Result<Vec<Cow<'a, [DeviceView]>>> {
    fn add<'a, T: Real>(views: &[View<'a, T>], end: &mut usize, boxes: &mut Vec<HostBox<'a>>) {
        for view in views {
            boxes.push(HostBox::new(view, *end));
            *end += view.region.cells() * size_of::<T>();
        }
    }
    let (mut boxes, mut starts) = (Vec::new(), Vec::new());
    let mut end = 0;
    for job in jobs {
        starts.push(end as u64);
        match &job.values {
            Values::F32(views) => add(views, &mut end, &mut boxes),
            Values::F64(views) => add(views, &mut end, &mut boxes),
            Values::Device(..) => {}
        }
        end = room::<u8>(end);
    }
    let span = batch.mirrored(end);
    batch.send(span, &boxes)?;
    let base = batch.device(span).address();
    let place = |(job, start): (&&'a EncodeJob<'a>, u64)| match &job.values {
        Values::Device(_, views) => Cow::Borrowed(&views[..]),
        on_host => packed(job.layout.boxes(), base + start, on_host.precision()).collect(),
    };
    Ok(jobs.iter().zip(starts).map(place).collect())
}
