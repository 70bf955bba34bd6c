//! A benchmark's jobs, repeated, with their values side by side in one image of memory.

use crate::codec::boxes::packed;
use crate::driver::memory::DeviceMemory;
use crate::error::Result;
use amric_backend::{DeviceSlice, EncodeJob, Error, Target, Values};
use amric_core::{Real, View, with_real};

/// Each job with its first word. An image is made of words so that either precision is aligned.
pub(super) struct Corpus<'a>(Vec<(&'a EncodeJob<'a>, usize)>);

fn words(job: &EncodeJob<'_>) -> usize {
    job.raw_bytes().div_ceil(size_of::<u64>())
}

impl<'a> Corpus<'a> {
    /// Repeats the jobs up to `min_bytes`, and returns them with the image of their values.
    pub(super) fn new(jobs: &'a [EncodeJob<'a>], min_bytes: usize) -> Result<(Self, Vec<u64>)> {
        fn copy<T: Real>(views: &[View<'_, T>], words: &mut [u64]) {
            let mut rest: &mut [T] = bytemuck::cast_slice_mut(words);
            for row in views.iter().flat_map(View::rows) {
                rest.split_off_mut(..row.len()).unwrap_or_default().copy_from_slice(row);
            }
        }
        let (mut once, mut starts) = (Vec::new(), Vec::new());
        for job in jobs {
            let start = once.len();
            starts.push((job, start));
            once.resize(start + words(job), 0);
            match &job.values {
                Values::F32(views) => copy(views, &mut once[start..]),
                Values::F64(views) => copy(views, &mut once[start..]),
                Values::Device(..) => return Err(Error::NotOnHost),
            }
        }
        if once.is_empty() {
            return Err(amric_kernels::Error::Usage("there are no values to measure").into());
        }
        let (copies, len) = (min_bytes.div_ceil(size_of_val(&once[..])).max(1), once.len());
        let shifted = |copy| starts.iter().map(move |&(job, start)| (job, copy * len + start));
        Ok((Self((0..copies).flat_map(shifted).collect()), once.repeat(copies)))
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn host_jobs<'b>(&'b self, image: &'b [u64]) -> Vec<EncodeJob<'b>> {
        let job = |&(job, start): &(&'b EncodeJob<'_>, usize)| {
            let values = with_real!(job.values.precision(), T => {
                let values: &[T] = bytemuck::cast_slice(&image[start..]);
                Values::host(&View::packed(job.layout.boxes(), values))
            });
            EncodeJob { values, ..*job }
        };
        self.0.iter().map(job).collect()
    }

    fn on_device(&self, image: &DeviceMemory) -> impl Iterator<Item = (&EncodeJob<'a>, u64)> {
        self.0
            .iter()
            .map(|&(job, start)| (job, image.address() + (start * size_of::<u64>()) as u64))
    }

    pub(super) fn device_jobs(&self, image: &DeviceMemory) -> Vec<EncodeJob<'a>> {
        let job = |(job, address): (&EncodeJob<'a>, _)| {
            let precision = job.values.precision();
            let views = packed(job.layout.boxes(), address, precision).collect();
            EncodeJob { values: Values::Device(precision, views), ..*job }
        };
        self.on_device(image).map(job).collect()
    }

    pub(super) fn host_targets<'b>(&self, mut image: &'b mut [u64]) -> Vec<Target<'b>> {
        let target = |(job, _): &(&EncodeJob<'_>, _)| {
            let own = image.split_off_mut(..words(job)).unwrap_or_default();
            with_real!(job.values.precision(), T => Target::host::<T>(bytemuck::cast_slice_mut(own)))
        };
        self.0.iter().map(target).collect()
    }

    pub(super) fn device_targets<'b>(&self, image: &'b mut DeviceMemory) -> Vec<Target<'b>> {
        let target = |(job, address): (&EncodeJob<'_>, _)| {
            // SAFETY: the image is borrowed mutably, and each job has a part of its own.
            let slice = unsafe { DeviceSlice::new(address, job.layout.values()) };
            Target::Device(job.values.precision(), slice)
        };
        self.on_device(image).map(target).collect()
    }
}
