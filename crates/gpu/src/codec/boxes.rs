//! Bringing a job's boxes to the device, and describing them to the kernels.

use crate::driver::Pointers;
use crate::error::Result;
use crate::kernels::{self, Cells, Ptr};
use crate::pipeline::{Batch, Cost, Source, TASK_ROOM, room};
use amric_backend::{DeviceView, Values};
use amric_core::{IndexBox, Precision, Real, View};
use std::borrow::Cow;

/// The boxes of a chunk as the kernels read them.
pub(super) struct BoxTable {
    boxes: Vec<kernels::Box>,
    precision: Precision,
    cells: u32,
    pub(super) y_lines: u32,
    pub(super) z_lines: u32,
}

impl BoxTable {
    pub(super) fn size(boxes: usize) -> usize {
        room::<kernels::Box>(boxes)
    }

    /// Takes boxes that are not empty, with at most a chunk's number of cells in all.
    pub(super) fn new(views: impl Iterator<Item = DeviceView>, precision: Precision) -> Self {
        let (mut cells, mut y_lines, mut z_lines) = (0, 0, 0);
        let describe = |view: DeviceView| {
            let [nx, ny, nz] = view.region().shape().map(|side| side as u32);
            let (first, first_y_line, first_z_line) = (cells, y_lines, z_lines);
            (cells, y_lines, z_lines) =
                (cells + nx * ny * nz, y_lines + nx * nz, z_lines + nx * ny);
            kernels::Box {
                values: Ptr::new(view.address()),
                row_stride: view.strides()[0] as u64,
                plane_stride: view.strides()[1] as u64,
                first,
                end: cells,
                nx,
                ny,
                reciprocal_nx: u32::MAX / nx,
                reciprocal_ny: u32::MAX / ny,
                nz,
                first_y_line,
                first_z_line,
                padding: 0,
            }
        };
        Self { boxes: views.map(describe).collect(), precision, cells, y_lines, z_lines }
    }

    pub(super) fn upload(&self, batch: &mut Batch<'_>) -> Cells {
        Cells {
            boxes: batch.table(&self.boxes),
            box_count: self.boxes.len() as u32,
            count: self.cells,
            is_double: (self.precision == Precision::F64).into(),
        }
    }
}

/// What any job on so many cells and boxes costs.
pub(super) fn base_cost(cells: usize, boxes: usize, precision: Precision, on_host: bool) -> Cost {
    let raw = cells * precision.bytes();
    let on_host = if on_host { raw } else { 0 };
    let mirrored = room::<u8>(on_host) + BoxTable::size(boxes) + TASK_ROOM;
    Cost { raw, on_host, mirrored, scratch: 0 }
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

/// Queues the upload of the values that are on the host, and says where all boxes then lie.
pub(super) fn bring<'a>(
    batch: &mut Batch<'_>,
    jobs: impl Iterator<Item = (&'a [IndexBox], &'a Values<'a>)>,
) -> Result<Vec<Cow<'a, [DeviceView]>>> {
    fn add<'a, T: Real>(views: &[View<'a, T>], start: &mut usize, sources: &mut Vec<Source<'a>>) {
        for view in views {
            sources.push(Source::new(view, *start));
            *start += view.region.cells() * size_of::<T>();
        }
    }
    let (mut sources, mut size, mut starts) = (Vec::new(), 0, Vec::new());
    for (boxes, values) in jobs {
        starts.push((boxes, values, size as u64));
        match values {
            Values::F32(views) => add(views, &mut size, &mut sources),
            Values::F64(views) => add(views, &mut size, &mut sources),
            Values::Device(..) => {}
        }
        size = room::<u8>(size);
    }
    let span = batch.mirrored(size);
    batch.send(span, &sources)?;
    let base = batch.device(span).address();
    let place = |(boxes, values, start): (_, &'a Values<'a>, _)| match values {
        Values::Device(_, views) => Cow::Borrowed(&views[..]),
        _ => packed(boxes, base + start, values.precision()).collect(),
    };
    Ok(starts.into_iter().map(place).collect())
}
