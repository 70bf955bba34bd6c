//! Long work that Ctrl-C can stop.
//!
//! Python runs a signal's handler only when its main thread asks it to. So the work goes to another
//! thread, and the calling one waits without the GIL, waking now and then to ask.

use crate::error::exception;
use amric::Progress;
use pyo3::prelude::*;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

const TICK: Duration = Duration::from_millis(50);

/// Does `work`, which heeds `progress`. Each tick, `watcher` gets the bytes done and in all. If it
/// or a signal's handler raises an exception, the work is cancelled and cleans up, and that
/// exception is the result.
pub fn watched<T: Send>(
    py: Python<'_>,
    progress: &Progress,
    watcher: Option<&Bound<'_, PyAny>>,
    work: impl FnOnce() -> amric::Result<T> + Send,
) -> PyResult<T> {
    let report = || watcher.map_or(Ok(()), |watcher| watcher.call1(progress.bytes()).map(drop));
    thread::scope(|scope| {
        let (running, finished) = mpsc::channel::<()>();
        let worker = thread::Builder::new().spawn_scoped(scope, move || {
            let _running = running;
            work()
        })?;
        let mut wait = move || finished.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout);
        let mut attention = Ok(());
        while py.detach(&mut wait) {
            attention = attention.and_then(|()| py.check_signals()).and_then(|()| report());
            if attention.is_err() {
                progress.cancel();
            }
        }
        let outcome = worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        attention?;
        let result = outcome.map_err(exception)?;
        report()?;
        Ok(result)
    })
}
