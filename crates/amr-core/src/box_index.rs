//! Finds the boxes that meet a region, in logarithmic time whatever their sizes.

use crate::{IndexBox, Point};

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
        let boxes: Vec<_> = boxes.into_iter().collect();
        let mut items: Vec<_> = boxes.iter().map(doubled_centre).zip(0..).collect();
        arrange(&mut items);
        let numbers: Vec<usize> = items.into_iter().map(|(_, number)| number).collect();
        let leaves: Vec<_> = numbers.iter().map(|&number| boxes[number]).collect();
        let hull = |group: &[IndexBox]| group.iter().fold(group[0], |all, b| all.hull(b));
        let above = |tier: &Vec<IndexBox>| {
            (tier.len() > FAN_OUT).then(|| tier.chunks(FAN_OUT).map(hull).collect())
        };
        Self { numbers, tiers: std::iter::successors(Some(leaves), above).collect() }
    }

    /// The number of each box that meets `region`, rising, with the cells that they share.
    pub fn meeting(&self, region: &IndexBox) -> Vec<(usize, IndexBox)> {
        let mut found = Vec::new();
        self.visit(region, |number, shared| found.push((number, shared)));
        found.sort_unstable_by_key(|&(number, _)| number);
        found
    }

    /// Shows `each` what [`meeting`](Self::meeting) finds, in any order.
    pub(crate) fn visit(&self, region: &IndexBox, mut each: impl FnMut(usize, IndexBox)) {
        self.descend(self.tiers.len() - 1, 0, region, &mut each);
    }

    fn descend(
        &self,
        tier: usize,
        first: usize,
        region: &IndexBox,
        each: &mut impl FnMut(usize, IndexBox),
    ) {
        for (node, hull) in self.tiers[tier].iter().enumerate().skip(first).take(FAN_OUT) {
            match hull.intersect(region) {
                Some(shared) if tier == 0 => each(self.numbers[node], shared),
                Some(_) => self.descend(tier - 1, node * FAN_OUT, region, each),
                None => {}
            }
        }
    }
}

/// Orders the centres of boxes so that every aligned run of a power of two lies close together.
fn arrange(items: &mut [(Point, usize)]) {
    if items.len() <= FAN_OUT {
        return;
    }
    let axis = widest_spread(items.iter().map(|&(centre, _)| centre));
    let half = items.len().next_power_of_two() / 2;
    items.select_nth_unstable_by_key(half, |(centre, _)| centre[axis]);
    let (low, high) = items.split_at_mut(half);
    arrange(low);
    arrange(high);
}

/// The axis along which the boxes' centres are spread most widely; the last of equals.
pub(crate) fn widest_axis<'a>(boxes: impl Iterator<Item = &'a IndexBox>) -> usize {
    widest_spread(boxes.map(doubled_centre))
}

fn doubled_centre(b: &IndexBox) -> Point {
    std::array::from_fn(|a| b.lo[a] + b.hi[a])
}

fn widest_spread(points: impl Iterator<Item = Point>) -> usize {
    let hull = points.map(|point| IndexBox::new(point, point)).reduce(|all, b| all.hull(&b));
    let spread = hull.map_or([0; 3], |hull| hull.shape());
    (0..3).max_by_key(|&a| spread[a]).unwrap_or(0)
}
