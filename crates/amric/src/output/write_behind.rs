//! Syncs restored files while later values are decoded, so that the last sync is short.

use crate::Result;
use crate::pipeline::lock;
use amric_plotfile::Files;
use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::mpsc::{SyncSender, sync_channel};

/// A sync is not worth starting for fewer bytes than this.
const STEP_BYTES: usize = 32 << 20;

/// What has been written since the last sync began.
#[derive(Default)]
struct Unsynced {
    files: BTreeSet<usize>,
    bytes: usize,
}

/// The writers' end.
pub struct WriteBehind {
    unsynced: Mutex<Unsynced>,
    syncer: SyncSender<BTreeSet<usize>>,
}

impl WriteBehind {
    /// Does `work` beside a thread that syncs. What the work wrote last is left unsynced.
    pub fn run(files: &Files, work: impl FnOnce(&Self) -> Result<()>) -> Result<()> {
        let (syncer, due) = sync_channel::<BTreeSet<usize>>(0);
        let sync = |file| Ok(files.sync(file)?);
        std::thread::scope(|scope| {
            let syncing = std::thread::Builder::new()
                .spawn_scoped(scope, || due.into_iter().flatten().try_for_each(sync));
            let worked = work(&Self { unsynced: Mutex::default(), syncer });
            // A later sync would not report a failure again. With no thread, it does all the work.
            let synced = syncing.map_or(Ok(Ok(())), |thread| thread.join());
            worked.and(synced.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    }

    /// Notes that `bytes` have been written to these files.
    pub fn note(&self, files: impl Iterator<Item = usize>, bytes: usize) {
        let mut unsynced = lock(&self.unsynced);
        unsynced.files.extend(files);
        unsynced.bytes += bytes;
    }

    /// Starts a sync, unless one is under way or there is little to write. Call it when whole boxes
    /// are done, since a page that changes afterwards is written twice.
    pub fn offer(&self) {
        let mut unsynced = lock(&self.unsynced);
        if unsynced.bytes >= STEP_BYTES && self.syncer.try_send(unsynced.files.clone()).is_ok() {
            *unsynced = Unsynced::default();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_sync_fails_the_work() {
        let folder = tempfile::tempdir().unwrap();
        let files = Files::new(vec![folder.path().join("gone")]);
        let outcome = WriteBehind::run(&files, |behind| {
            behind.note([0].into_iter(), STEP_BYTES);
            while lock(&behind.unsynced).bytes > 0 {
                behind.offer();
                std::thread::yield_now();
            }
            Ok(())
        });
        assert!(outcome.unwrap_err().to_string().contains("gone"));
    }
}
