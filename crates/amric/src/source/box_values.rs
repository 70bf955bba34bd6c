//! Where a simulation keeps the values of a box.

use amric_backend::DeviceView;
use amric_core::{IndexBox, Precision, Real, View};
use std::fmt::Debug;
use std::panic::RefUnwindSafe;

/// Borrowed values of one or more fields on some cells, which may reach beyond a box to its ghost
/// cells. They are only read. Unless [other strides](Self::with_strides) are given, x runs fastest,
/// then y, z and the field, with no gaps, as in an AMReX `FArrayBox`.
#[derive(Clone, Copy, Debug)]
pub struct BoxValues<'a> {
    pub(super) cells: IndexBox,
    pub(super) precision: Precision,
    memory: Memory<'a>,
    strides: [usize; 4],
}

#[derive(Clone, Copy, Debug)]
enum Memory<'a> {
    Host(&'a [u8]),
    Device(u64),
    Fetched { from: &'a dyn Fetch, field: usize },
}

/// Copies values out of memory that amric cannot read. It is no part of the stable interface.
pub trait Fetch: Debug + Sync + RefUnwindSafe {
    /// Fills `into` with one field on `cells`, with no gaps, or says why it cannot.
    fn fetch(&self, field: usize, cells: IndexBox, into: &mut [u8]) -> Result<(), String>;
}

impl<'a> BoxValues<'a> {
    /// Values in host memory, from that of the first field at `cells.lo` on.
    pub fn host<T: Real>(cells: IndexBox, values: &'a [T]) -> Self {
        Self::dense(cells, T::PRECISION, Memory::Host(bytemuck::cast_slice(values)))
    }

    /// Values in the memory of the GPU of a [CUDA engine](crate::Engine::cuda), from `address` on.
    /// The engine waits for all work on the device before it reads them, and refuses values that do
    /// not lie within one allocation there.
    ///
    /// # Safety
    /// The memory must not be freed or written during a write that is given it.
    pub unsafe fn device(cells: IndexBox, precision: Precision, address: u64) -> Self {
        Self::dense(cells, precision, Memory::Device(address))
    }

    /// Values that the engine's threads fetch, a piece of a chunk at a time.
    pub(crate) fn fetched(cells: IndexBox, precision: Precision, from: &'a dyn Fetch) -> Self {
        Self::dense(cells, precision, Memory::Fetched { from, field: 0 })
    }

    fn dense(cells: IndexBox, precision: Precision, memory: Memory<'a>) -> Self {
        let [nx, ny, _] = cells.shape();
        Self { cells, precision, memory, strides: [1, nx, nx.saturating_mul(ny), cells.cells()] }
    }

    /// Sets how many values lie from one cell to the next along x, y and z, and from one field to
    /// the next. With a stride of 1 along x, which a GPU requires, values are read where they lie.
    /// With any other, each thread copies the chunk that it is working on.
    pub fn with_strides(self, strides: [usize; 4]) -> Self {
        Self { strides, ..self }
    }

    /// Says why these cannot be the values of this many fields, if they cannot.
    pub(super) fn check(&self, fields: usize) -> Result<(), String> {
        let [nx, ny, nz] = self.cells.shape();
        let reach = |bytes: usize, (count, stride): (usize, usize)| {
            let values = count.saturating_sub(1).checked_mul(stride)?;
            values.checked_mul(self.precision.bytes())?.checked_add(bytes)
        };
        let mut axes = [nx, ny, nz, fields].into_iter().zip(self.strides);
        let needed = axes.try_fold(self.precision.bytes(), reach).ok_or("its strides overflow")?;
        match self.memory {
            Memory::Host(bytes) if bytes.len() < needed => {
                let [given, needed] = [bytes.len(), needed].map(|n| n / self.precision.bytes());
                Err(format!("it has {given} values, but its cells and strides need {needed}"))
            }
            Memory::Device(_) if !self.has_rows() => {
                Err("on a GPU its stride along x must be 1".into())
            }
            Memory::Device(address) if address.checked_add(needed as u64).is_none() => {
                Err("its strides overflow".into())
            }
            _ => Ok(()),
        }
    }

    pub(super) fn is_on_device(&self) -> bool {
        matches!(self.memory, Memory::Device(_))
    }

    /// Whether each line along x lies contiguous in memory.
    pub(super) fn has_rows(&self) -> bool {
        self.strides[0] == 1 && !matches!(self.memory, Memory::Fetched { .. })
    }

    /// Whether the strides plainly give different cells or fields one place: a stride is 0, or two
    /// are equal. That can be meant, but is more often a stride that was never set.
    pub(super) fn repeats(&self, fields: usize) -> bool {
        let [nx, ny, nz] = self.cells.shape();
        let axes = [nx, ny, nz, fields].into_iter().zip(self.strides);
        let mut steps: Vec<_> = axes.filter(|&(count, _)| count > 1).map(|axis| axis.1).collect();
        steps.push(0);
        steps.sort_unstable();
        steps.windows(2).any(|pair| pair[0] == pair[1])
    }

    /// The values of one of the [checked](Self::check) fields on some of the cells.
    pub(super) fn part(&self, cells: IndexBox, field: usize) -> Self {
        let along = |a: usize| (cells.lo[a] - self.cells.lo[a]) as usize * self.strides[a];
        let values = (0..3).map(along).sum::<usize>() + field * self.strides[3];
        let skipped = values * self.precision.bytes();
        let memory = match self.memory {
            Memory::Host(bytes) => Memory::Host(&bytes[skipped..]),
            Memory::Device(address) => Memory::Device(address + skipped as u64),
            Memory::Fetched { from, .. } => Memory::Fetched { from, field },
        };
        Self { cells, memory, ..*self }
    }

    /// The first field, if it is in host memory. Its rows are right only if it [has](Self::has_rows)
    /// them.
    pub(super) fn view<T: Real>(&self) -> Option<View<'a, T>> {
        let (Memory::Host(bytes), [_, row_stride, plane_stride, _]) = (self.memory, self.strides)
        else {
            return None;
        };
        Some(View {
            region: self.cells,
            values: bytemuck::cast_slice(bytes),
            row_stride,
            plane_stride,
        })
    }

    /// The first field, if it is in device memory.
    pub(super) fn device_view(&self) -> Option<DeviceView> {
        let Memory::Device(address) = self.memory else { return None };
        // SAFETY: the caller of `device` has promised the same.
        Some(unsafe { DeviceView::new(self.cells, address, [self.strides[1], self.strides[2]]) })
    }

    /// Fills `into` with the first field, with no gaps, unless it is in device memory.
    pub(super) fn copy_to<T: Real>(&self, into: &mut [T]) -> Result<(), String> {
        if let Memory::Fetched { from, field } = self.memory {
            return from.fetch(field, self.cells, bytemuck::cast_slice_mut(into));
        }
        let View { values, .. } = self.view::<T>().ok_or("its values are on a GPU")?;
        let ([nx, ny, _], [x, y, z, _]) = (self.cells.shape(), self.strides);
        for (n, row) in into.chunks_mut(nx).enumerate() {
            let from = &values[n % ny * y + n / ny * z..];
            row.iter_mut().enumerate().for_each(|(i, value)| *value = from[i * x]);
        }
        Ok(())
    }
}
