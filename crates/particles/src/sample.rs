//! The samples by which the encoder makes its choices.

/// Up to `most` numbers below `count`, rising: one from each of as many equal parts. Its place in
/// the part follows the golden ratio, so that a sample never falls into step with a lattice.
pub fn sample(count: usize, most: usize) -> impl Iterator<Item = usize> + Clone {
    const GOLDEN: u32 = 0x9e37_79b9;
    let parts = most.min(count) as u64;
    // Fractions have 32 bits.
    let length = ((count as u64) << u32::BITS) / parts.max(1);
    (0..parts).map(move |part| {
        let (start, end) = ((part * length) >> u32::BITS, ((part + 1) * length) >> u32::BITS);
        let fraction = u64::from((part as u32 + 1).wrapping_mul(GOLDEN));
        (start + ((fraction * (end - start)) >> u32::BITS)) as usize
    })
}
