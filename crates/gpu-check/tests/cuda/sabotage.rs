//! The stand-in sees races: without any one barrier or event wait, a check fails.

use crate::support::{ORDERS, run};
use amric_gpu::programs;
use std::collections::BTreeMap;

fn is_noticed(check: &str, sabotage: (&str, &str)) -> bool {
    ORDERS.into_iter().any(|order| run(&[check], &[sabotage, order]).status != Some(0))
}

#[test]
fn every_barrier_is_needed() {
    // Each barrier, with the check of the first codec whose source has it.
    let mut barriers = BTreeMap::new();
    for program in programs().filter(|program| program.name != "general") {
        let check = format!("{}-chunk", program.name);
        assert!(!is_noticed(&check, ("STAND_IN_DROP_BARRIER", "common.cu:1")), "{check}");
        for file in program.files() {
            for (line, number) in file.text.lines().zip(1..) {
                if line.trim_start().starts_with("__sync") {
                    barriers.entry(format!("{}:{number}", file.name)).or_insert(check.clone());
                }
            }
        }
    }
    assert!(barriers.len() >= 11, "{barriers:?}");
    barriers.retain(|site, check| !is_noticed(check, ("STAND_IN_DROP_BARRIER", site)));
    assert!(barriers.is_empty(), "no check fails without {barriers:?}");
}

#[test]
fn every_event_wait_is_needed() {
    let is_noticed = |wait| is_noticed("fast-chunk", ("STAND_IN_DROP_WAIT", wait));
    // Stream 1 is the link, and stream 2 runs the first slot's kernels. The first digit waits.
    assert!(is_noticed("21"), "kernels need not wait for the upload");
    assert!(is_noticed("12"), "the download need not wait for kernels");
    assert!(!is_noticed("23"));
}
