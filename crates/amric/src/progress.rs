//! Watching and stopping work from another thread.

use crate::{Error, ErrorKind, Result};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// How far an [`Engine`](crate::Engine) has come. Clones share their state.
#[derive(Clone, Debug, Default)]
pub struct Progress(Arc<State>);

#[derive(Debug, Default)]
struct State {
    done: AtomicU64,
    total: AtomicU64,
    cancelled: AtomicBool,
}

impl Progress {
    /// The raw bytes done and in all, in the current pass over the data.
    pub fn bytes(&self) -> (u64, u64) {
        (self.0.done.load(Relaxed), self.0.total.load(Relaxed))
    }

    /// Makes work end soon with [`ErrorKind::Interrupted`], leaving no output, now and until a
    /// [`reset`](Self::reset). It only sets a flag, so a signal handler may call it.
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }

    /// Lets work run again, once that which was cancelled has returned.
    ///
    /// ```
    /// use amric::{Bound, CompressOptions, Engine, ErrorKind, Plotfile};
    ///
    /// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/data/formats/float32");
    /// let (mut engine, plotfile) = (Engine::cpu(1)?, Plotfile::open(path)?);
    /// let trials = [CompressOptions::new(Bound::Rel(1e-3))];
    /// engine.progress().cancel();
    /// let stopped = engine.sweep(&plotfile, &trials, &[]).unwrap_err();
    /// assert_eq!(stopped.kind(), ErrorKind::Interrupted);
    /// engine.progress().reset();
    /// engine.sweep(&plotfile, &trials, &[])?;
    /// # Ok::<(), amric::Error>(())
    /// ```
    pub fn reset(&self) {
        self.0.cancelled.store(false, Relaxed);
    }

    pub(crate) fn start(&self, total: u64) {
        self.0.done.store(0, Relaxed);
        self.0.total.store(total, Relaxed);
    }

    pub(crate) fn advance(&self, bytes: u64) {
        self.0.done.fetch_add(bytes, Relaxed);
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.0.cancelled.load(Relaxed) {
            return Err(Error::new(ErrorKind::Interrupted, "interrupted; no output was left"));
        }
        Ok(())
    }
}
