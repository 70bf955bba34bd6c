//! The stand-in sees races: without any one barrier or event wait, a check fails.

use crate::{ORDERS, run};
use amric_gpu::kernels::SOURCES;

fn is_noticed(sabotage: (&str, &str)) -> bool {
    ORDERS.into_iter().any(|order| run(&["one-chunk"], &[sabotage, order]).status != Some(0))
}

#[test]
fn every_barrier_is_needed() {
    assert!(!is_noticed(("STAND_IN_DROP_BARRIER", "common.cu:1")));
    let mut barriers = Vec::new();
    for (file, text) in SOURCES {
        let lines =
            text.lines().zip(1..).filter(|(line, _)| line.trim_start().starts_with("__sync"));
        barriers.extend(lines.map(|(_, number)| format!("{file}:{number}")));
    }
    assert!(barriers.len() >= 8, "{barriers:?}");
    barriers.retain(|site| !is_noticed(("STAND_IN_DROP_BARRIER", site)));
    assert!(barriers.is_empty(), "no check fails without {barriers:?}");
}

#[test]
fn every_event_wait_is_needed() {
    // Stream 1 is the link, and stream 2 runs the first lane's kernels. The first digit waits.
    assert!(is_noticed(("STAND_IN_DROP_WAIT", "21")), "kernels need not wait for the upload");
    assert!(is_noticed(("STAND_IN_DROP_WAIT", "12")), "the download need not wait for kernels");
    assert!(!is_noticed(("STAND_IN_DROP_WAIT", "23")));
}
