//! The progress bar, and interrupts.

use crate::failure::{Failure, Outcome};
use crate::report::{file_name, plain};
use amric::Engine;
use indicatif::{ProgressBar, ProgressStyle};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::low_level::register;
use std::io::IsTerminal;
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

const REFRESH: Duration = Duration::from_millis(100);
const TEMPLATE: &str = "{msg} [{wide_bar}] {decimal_bytes}/{decimal_total_bytes}, {eta} left";

/// Lets the signals that ask a process to end cancel the engine's work, so that it cleans up.
pub fn interruptible(engine: Engine) -> Outcome<Engine> {
    for signal in [SIGINT, SIGTERM, SIGHUP, SIGXFSZ] {
        // `nohup` has the hang-up ignored, and that must last.
        if signal == SIGHUP && is_ignored(signal) {
            continue;
        }
        // At a limit on file sizes the write fails too, and its error says more.
        let progress = (signal != SIGXFSZ).then(|| engine.progress());
        // SAFETY: the handler only stores to an atomic.
        let registered =
            unsafe { register(signal, move || progress.iter().for_each(|p| p.cancel())) };
        registered.map_err(|why| Failure::new(format!("signals cannot be caught: {why}")))?;
    }
    Ok(engine)
}

fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only reads.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Does `work`, and shows its progress on `subject` if standard error is a terminal.
pub fn with_progress<T>(
    engine: &mut Engine,
    subject: &Path,
    work: impl FnOnce(&mut Engine) -> T,
) -> T {
    if !std::io::stderr().is_terminal() {
        return work(engine);
    }
    let style =
        ProgressStyle::with_template(TEMPLATE).expect("a valid template").progress_chars("=> ");
    let name = plain(&file_name(subject));
    let (bar, progress) =
        (ProgressBar::new(1).with_style(style).with_message(name), engine.progress());
    let (running, finished) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            while finished.recv_timeout(REFRESH) == Err(RecvTimeoutError::Timeout) {
                let (done, total) = progress.bytes();
                bar.set_length(total);
                bar.set_position(done);
            }
            bar.finish_and_clear();
        });
        let _running = running;
        work(engine)
    })
}
