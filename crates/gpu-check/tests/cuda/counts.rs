//! What a batch of `fast` asks of the driver. Each check here runs four, of the costliest kind.

use crate::support::Journal;

const BATCHES: usize = 4;

#[test]
fn a_batch_is_encoded_in_ten_launches_and_two_waits() {
    let journal = Journal::of("encode-batches", &[]);
    assert_eq!(journal.count("launch"), 10 * BATCHES);
    assert_eq!(journal.count("wait"), 2 * BATCHES);
    // The check's own upload, and the call that is given device pointers.
    assert_eq!(journal.count("wait for the whole device"), 2);
    assert_eq!(journal.count("timing event"), 0);
}

#[test]
fn a_batch_is_decoded_in_six_launches_and_one_wait() {
    let journal = Journal::of("decode-batches", &[]);
    assert_eq!(journal.count("launch"), 6 * BATCHES);
    assert_eq!(journal.count("wait"), BATCHES);
    assert_eq!(journal.count("wait for the whole device"), 2);
    assert_eq!(journal.count("timing event"), 0);
}

#[test]
fn the_benchmark_runs_and_reads_the_devices_clock() {
    assert!(Journal::of("benchmark", &[]).count("timing event") > 0);
}
