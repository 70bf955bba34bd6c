//! Which ranks aggregate. A node's ranks share one link to the file system, so aggregators are
//! spread over nodes as evenly as the nodes' sizes allow.

use std::collections::BTreeMap;

/// The ranks of each node.
pub(super) fn ranks_by_node(nodes: &[usize]) -> Vec<Vec<usize>> {
    let mut by_node = BTreeMap::<_, Vec<_>>::new();
    for (rank, node) in nodes.iter().enumerate() {
        by_node.entry(node).or_default().push(rank);
    }
    by_node.into_values().collect()
}

/// `count` different ranks, of which there are enough: one from each node in turn. The last turn
/// takes nodes that lie apart, since neighbours tend to share a switch.
pub(super) fn spread(by_node: &[Vec<usize>], count: usize) -> Vec<usize> {
    let mut chosen = Vec::with_capacity(count);
    for turn in 0..count {
        let offered: Vec<_> = by_node.iter().filter_map(|ranks| ranks.get(turn)).collect();
        let taken = offered.len().min(count - chosen.len());
        chosen.extend((0..taken).map(|i| offered[i * offered.len() / taken]));
    }
    // Ranks mostly hold the file in their own order, so this keeps data near its aggregator.
    chosen.sort_unstable();
    chosen
}
