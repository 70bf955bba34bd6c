//! The two widths of symbol, and their histograms.

/// `u8` or `u16`.
pub trait Symbol: Copy + Into<usize> {
    /// How many different symbols there are.
    const ALPHABET: usize;
    /// The longest code word, in bits.
    const MAX_LENGTH: u32;
    /// Symbols in each piece but the last.
    const PIECE: usize;
    /// The symbol of this number, which is below `ALPHABET`.
    fn from_index(index: u32) -> Self;
    /// How often each symbol occurs, up to the largest that does at least.
    fn histogram(symbols: &[Self]) -> Vec<u32>;
}

impl Symbol for u8 {
    const ALPHABET: usize = 1 << 8;
    const MAX_LENGTH: u32 = 12;
    const PIECE: usize = 1024;

    #[inline(always)]
    fn from_index(index: u32) -> Self {
        index as u8
    }

    fn histogram(symbols: &[Self]) -> Vec<u32> {
        tally::<Self, 8>(symbols, Self::ALPHABET)
    }
}

impl Symbol for u16 {
    const ALPHABET: usize = 1 << 16;
    const MAX_LENGTH: u32 = 16;
    const PIECE: usize = 8192;

    #[inline(always)]
    fn from_index(index: u32) -> Self {
        index as u16
    }

    fn histogram(symbols: &[Self]) -> Vec<u32> {
        tally::<Self, 4>(symbols, symbols.iter().fold(0, |most, &s| s.max(most)) as usize + 1)
    }
}

/// Counts in `WAYS` tables, so that a run of one symbol does not wait on one counter.
#[inline(always)]
fn tally<S: Symbol, const WAYS: usize>(symbols: &[S], alphabet: usize) -> Vec<u32> {
    let mut counts = vec![[0u32; WAYS]; alphabet];
    let (groups, rest) = symbols.as_chunks::<WAYS>();
    for group in groups {
        for (way, &symbol) in group.iter().enumerate() {
            counts[symbol.into()][way] += 1;
        }
    }
    for &symbol in rest {
        counts[symbol.into()][0] += 1;
    }
    counts.iter().map(|ways| ways.iter().sum()).collect()
}
