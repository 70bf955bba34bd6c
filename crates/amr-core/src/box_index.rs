//! Finds the boxes that meet a region, in logarithmic time whatever their sizes.

use crate::IndexBox;

/// Children of each node of the tree.
const FAN_OUT: usize = 8;

/// A spatial index: a packed tree of bounding boxes.
#[derive(Clone, Debug)]
pub struct BoxIndex {
    /// The caller's number for each leaf.
    numbers: Vec<usize>,
    /// The leaves, then the hulls of each `FAN_OUT` of them, and so on up to a handful.
    tiers: Vec<Vec<IndexBox>>,
}

impl BoxIndex {
    /// Indexes boxes, which may overlap. They are known by their place in the sequence.
    pub fn new(boxes: impl IntoIterator<Item = IndexBox>) -> Self {
        let mut items: Vec<_> = boxes.into_iter().enumerate().collect();
        arrange(&mut items);
        let (numbers, leaves): (_, Vec<_>) = items.into_iter().unzip();
        let hull = |group: &[IndexBox]| group.iter().fold(group[0], |all, b| all.hull(b));
        let above = |tier: &Vec<IndexBox>| {
            (tier.len() > FAN_OUT).then(|| tier.chunks(FAN_OUT).map(hull).collect())
        };
        Self { numbers, tiers: std::iter::successors(Some(leaves), above).collect() }
    }

    /// The number of each box that meets `region`, rising, with the cells that they share.
    pub fn meeting(&self, region: &IndexBox) -> Vec<(usize, IndexBox)> {
        let mut found = Vec::new();
        let mut pending = vec![(self.tiers.len() - 1, 0)];
        while let Some((tier, first)) = pending.pop() {
            for (node, hull) in self.tiers[tier].iter().enumerate().skip(first).take(FAN_OUT) {
                match hull.intersect(region) {
                    Some(shared) if tier == 0 => found.push((self.numbers[node], shared)),
                    Some(_) => pending.push((tier - 1, node * FAN_OUT)),
                    None => {}
                }
            }
        }
        found.sort_unstable();
        found
    }
}

/// Orders boxes so that every aligned run of a power of two lies close together.
fn arrange(items: &mut [(usize, IndexBox)]) {
    if items.len() <= FAN_OUT {
        return;
    }
    let axis = widest_axis(items.iter().map(|(_, b)| b));
    let half = items.len().next_power_of_two() / 2;
    items.select_nth_unstable_by_key(half, |(_, b)| b.lo[axis] + b.hi[axis]);
    let (low, high) = items.split_at_mut(half);
    arrange(low);
    arrange(high);
}

/// The axis along which the boxes' centres are spread most widely; the last of equals.
pub(crate) fn widest_axis<'a>(boxes: impl Iterator<Item = &'a IndexBox>) -> usize {
    let centre = |b: &IndexBox| {
        let doubled = std::array::from_fn(|a| b.lo[a] + b.hi[a]);
        IndexBox::new(doubled, doubled)
    };
    let spread = boxes.map(centre).reduce(|all, c| all.hull(&c)).map_or([0; 3], |h| h.shape());
    (0..3).max_by_key(|&a| spread[a]).unwrap_or(0)
}
