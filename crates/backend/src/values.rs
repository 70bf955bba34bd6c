//! Where the values of a job lie: on the host or on a device, in either precision.

use amric_core::{IndexBox, Precision, Range, Real, View};
use amric_kernels::parts::{self, Isa};

/// The values of some boxes.
#[derive(Clone, Debug)]
pub enum Values<'a> {
    /// In host memory, in single precision.
    F32(Vec<View<'a, f32>>),
    /// In host memory, in double precision.
    F64(Vec<View<'a, f64>>),
    /// In the memory of the back end's device.
    Device(Precision, Vec<DeviceView>),
}

impl<'a> Values<'a> {
    /// Values in host memory.
    pub fn host<T: Real>(views: &[View<'a, T>]) -> Self {
        match T::PRECISION {
            Precision::F32 => Self::F32(views.iter().map(View::cast).collect()),
            Precision::F64 => Self::F64(views.iter().map(View::cast).collect()),
        }
    }

    /// The width of the values.
    pub fn precision(&self) -> Precision {
        match self {
            Self::F32(_) => Precision::F32,
            Self::F64(_) => Precision::F64,
            Self::Device(precision, _) => *precision,
        }
    }

    /// The range of the finite values, if they are on the host.
    pub fn range_on_host(&self) -> Option<Range> {
        match self {
            Self::F32(views) => Some(parts::range(Isa::default(), views)),
            Self::F64(views) => Some(parts::range(Isa::default(), views)),
            Self::Device(..) => None,
        }
    }

    /// Whether the CPU can read the values.
    pub fn is_on_host(&self) -> bool {
        !matches!(self, Self::Device(..))
    }

    /// The cells of each view.
    pub fn regions(&self) -> Vec<IndexBox> {
        match self {
            Self::F32(views) => views.iter().map(|view| view.region).collect(),
            Self::F64(views) => views.iter().map(|view| view.region).collect(),
            Self::Device(_, views) => views.iter().map(|view| view.region).collect(),
        }
    }
}

/// A box's values in device memory, laid out like those of a [`View`].
#[derive(Clone, Copy, Debug)]
pub struct DeviceView {
    region: IndexBox,
    address: u64,
    strides: [usize; 2],
}

impl DeviceView {
    /// The view whose cell `region.lo` is at `address`. The strides count values from one cell to
    /// the next along y and z. A back end first waits for all work on the device, and refuses a
    /// view that does not lie within one allocation there.
    ///
    /// # Safety
    /// The memory must not be freed or written during a call that is given the view.
    pub unsafe fn new(region: IndexBox, address: u64, strides: [usize; 2]) -> Self {
        Self { region, address, strides }
    }

    /// Which cells these are.
    pub fn region(&self) -> IndexBox {
        self.region
    }

    /// The address of the first cell.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// The values from one cell to the next along y and along z.
    pub fn strides(&self) -> [usize; 2] {
        self.strides
    }

    /// The view of `part`, which lies inside this one, for values of this `precision`.
    pub fn part(&self, part: IndexBox, precision: Precision) -> Option<Self> {
        let [x, y, z] = std::array::from_fn(|a| part.lo[a].abs_diff(self.region.lo[a]));
        let address = self.address_of([x, y, z], precision)?;
        self.region.contains(&part).then_some(Self { region: part, address, ..*self })
    }

    /// The address of a cell that counts from the first, unless it overflows.
    pub fn address_of(&self, [x, y, z]: [u64; 3], precision: Precision) -> Option<u64> {
        let rows = y.checked_mul(self.strides[0] as u64)?;
        let planes = z.checked_mul(self.strides[1] as u64)?;
        let offset = x.checked_add(rows)?.checked_add(planes)?;
        offset.checked_mul(precision.bytes() as u64)?.checked_add(self.address)
    }
}

/// Room for decoded values.
#[derive(Debug)]
pub enum Target<'a> {
    /// In host memory, in single precision.
    F32(&'a mut [f32]),
    /// In host memory, in double precision.
    F64(&'a mut [f64]),
    /// In the memory of the back end's device.
    Device(Precision, DeviceSlice),
}

impl<'a> Target<'a> {
    /// Room in host memory.
    pub fn host<T: Real>(values: &'a mut [T]) -> Self {
        match T::PRECISION {
            Precision::F32 => Self::F32(bytemuck::cast_slice_mut(values)),
            Precision::F64 => Self::F64(bytemuck::cast_slice_mut(values)),
        }
    }

    /// The width of the values.
    pub fn precision(&self) -> Precision {
        match self {
            Self::F32(_) => Precision::F32,
            Self::F64(_) => Precision::F64,
            Self::Device(precision, _) => *precision,
        }
    }

    /// The number of values that fit.
    pub fn room(&self) -> usize {
        match self {
            Self::F32(values) => values.len(),
            Self::F64(values) => values.len(),
            Self::Device(_, slice) => slice.len,
        }
    }
}

/// Room for values in device memory, with no gaps.
#[derive(Debug)]
pub struct DeviceSlice {
    address: u64,
    len: usize,
}

impl DeviceSlice {
    /// Room for `len` values at `address`.
    ///
    /// # Safety
    /// Nothing else may free, read or write the memory during a call that is given the slice.
    pub unsafe fn new(address: u64, len: usize) -> Self {
        Self { address, len }
    }

    /// The address of the first value.
    pub fn address(&self) -> u64 {
        self.address
    }
}
