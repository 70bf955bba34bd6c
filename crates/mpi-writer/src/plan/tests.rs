//! The planner's promises.

use super::*;
use crate::study::Sizes;
use fastrand::Rng;

fn scattered(rng: &mut Rng, ranks: usize) -> Vec<Piece> {
    let mut end = 0;
    let mut next = |rng: &mut Rng| {
        let gap = [0, 0, rng.u64(..100), rng.u64(..1 << 40)][rng.usize(..4)];
        let bits = rng.u32(..18);
        let (offset, length) = (end + gap, rng.u64(..1 << bits));
        end = offset + length;
        Piece { offset, length, rank: rng.usize(..ranks) }
    };
    let mut pieces: Vec<_> = (0..rng.usize(..60)).map(|_| next(rng)).collect();
    rng.shuffle(&mut pieces);
    pieces
}

/// Joins neighbours of the same rank, so that different cuts of the same bytes compare equal.
fn joined(mut pieces: Vec<Piece>) -> Vec<Piece> {
    pieces.retain(|piece| piece.length > 0);
    pieces.dedup_by(|next, last| {
        let joins = last.end() == next.offset && last.rank == next.rank;
        last.length += if joins { next.length } else { 0 };
        joins
    });
    pieces
}

#[test]
fn every_byte_is_written_once_within_the_buffer_and_no_stripe_is_shared() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..2000 {
        let nodes: Vec<_> = (0..rng.usize(1..20)).map(|_| rng.usize(..5)).collect();
        let mut pieces = scattered(&mut rng, nodes.len());
        let stripe = [1, 1000, 4096, 1 << 16, u64::MAX][rng.usize(..5)];
        let options =
            Options { aggregators: rng.usize(..25), stripe, buffer: rng.u64(4096..50_000) };
        let plan = Plan::new(pieces.clone(), &nodes, &options).unwrap();

        let total: u64 = pieces.iter().map(|piece| piece.length).sum();
        let mut written: Vec<Piece> = Vec::new();
        for aggregator in plan.aggregators() {
            if let (Some(last), Some(first)) = (written.last(), aggregator.windows.first()) {
                assert!((last.end() - 1) / stripe < first.start / stripe);
            }
            let mut bytes = 0;
            for window in &aggregator.windows {
                let held: u64 = plan.pieces_in(window.clone()).map(|piece| piece.length).sum();
                assert!((1..=options.buffer).contains(&held));
                written.extend(plan.pieces_in(window.clone()));
                bytes += held;
            }
            assert_eq!(bytes, aggregator.bytes);
            assert!(bytes.saturating_sub(stripe) <= total / plan.aggregators().len() as u64);
        }
        pieces.sort();
        assert_eq!(joined(written), joined(pieces));
        assert!(plan.aggregators().is_sorted_by(|a, b| a.rank < b.rank));
    }
}

#[test]
fn clustered_weibull_sizes_are_balanced_over_aggregators_and_nodes() {
    let nodes: Vec<_> = (0..320).map(|rank| rank / 32).collect();
    let pieces = Sizes::Clustered.pieces(320, 8 << 30, 1);
    let total: u64 = pieces.iter().map(|piece| piece.length).sum();
    let last_node: u64 = pieces[288..].iter().map(|piece| piece.length).sum();
    assert!(last_node > 3 * total / 10);

    let plan = Plan::new(pieces, &nodes, &Options::default()).unwrap();
    let mut per_node = [0; 10];
    for aggregator in plan.aggregators() {
        assert!(aggregator.bytes <= total / 40 + (1 << 20));
        assert!(aggregator.windows.iter().all(|window| window.start % (1 << 20) == 0));
        per_node[nodes[aggregator.rank]] += 1;
    }
    assert_eq!(per_node, [4; 10]);
}

#[test]
fn few_aggregators_go_to_nodes_that_lie_apart() {
    let by_node = placement::ranks_by_node(&[0, 0, 0, 1, 2, 2, 3, 3]);
    assert_eq!(placement::spread(&by_node, 2), [0, 4]);
    assert_eq!(placement::spread(&by_node, 7), [0, 1, 3, 4, 5, 6, 7]);
}

#[test]
fn no_window_overflows_an_int() {
    let options = Options { buffer: u64::MAX, ..Options::default() };
    let piece = Piece { offset: 5, length: 5 << 30, rank: 0 };
    let plan = Plan::new(vec![piece], &[0], &options).unwrap();
    assert_eq!(plan.rounds(), 6);
    assert!(plan.aggregators()[0].windows.iter().all(|w| w.end - w.start <= MAX_CALL_BYTES));
}

#[test]
fn wrong_arguments_are_refused() {
    let plan = |pieces: &[(u64, u64, usize)], options| {
        let pieces = pieces.iter().map(|&(offset, length, rank)| Piece { offset, length, rank });
        Plan::new(pieces.collect(), &[0, 0], &options).unwrap_err()
    };
    let good = Options::default();
    assert_eq!(plan(&[(9, 5, 0), (0, 10, 1)], good), Error::Overlap { ranks: [1, 0], offset: 9 });
    for error in [
        plan(&[(u64::MAX, 2, 0)], good),
        plan(&[(0, 1, 2)], good),
        plan(&[], Options { stripe: 0, ..good }),
        plan(&[], Options { buffer: 100, ..good }),
    ] {
        assert!(matches!(error, Error::Usage(_)), "{error}");
    }
}
