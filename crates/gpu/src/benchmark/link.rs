//! The speed of the link between host and device, by itself.

use crate::driver::context::Context;
use crate::driver::memory::{DeviceMemory, PinnedMemory};
use crate::driver::stream::{Event, Stream};
use crate::error::Result;
use std::sync::Arc;

/// In bytes per second.
#[derive(Default)]
pub(super) struct LinkSpeeds {
    pub(super) to_device: f64,
    pub(super) to_host: f64,
}

/// The best speeds of a plain copy of `len` bytes between pinned and device memory.
pub(super) fn measure(context: &Arc<Context>, len: usize, runs: usize) -> Result<LinkSpeeds> {
    let (device, pinned) = (DeviceMemory::new(context, len)?, PinnedMemory::new(context, len)?);
    let stream = Stream::new(context)?;
    let event = || Event::for_timing(context);
    let (start, turn, end) = (event()?, event()?, event()?);
    let mut best = LinkSpeeds::default();
    for _ in 0..=runs {
        stream.record(&start)?;
        // SAFETY: both buffers have this size, and freeing them waits for the copies.
        unsafe {
            stream.upload(device.address(), pinned.start(), len)?;
            stream.record(&turn)?;
            stream.download(pinned.start(), device.address(), len)?;
        }
        stream.record(&end)?;
        stream.synchronize()?;
        best.to_device = best.to_device.max(len as f64 / turn.since(&start)?);
        best.to_host = best.to_host.max(len as f64 / end.since(&turn)?);
    }
    Ok(best)
}
