//! The built-in distributions of tokens, one for each context. No chunk stores a table.

use std::sync::LazyLock;

/// Frequencies add up to 2 to this power.
pub const PROBABILITY_BITS: u32 = 10;
/// The slots of a context.
pub const TOTAL: i32 = 1 << PROBABILITY_BITS;
/// Context 0 holds only the token 0, and so costs nothing. It serves the lanes with no residual.
pub const CONTEXTS: usize = 32;
/// Tokens of this size or more are escaped in every context.
pub const REACH: i32 = 63;
/// Entries for each context in [`Tables::by_token`].
pub const TOKEN_BITS: u32 = 7;
/// What stands for a token that its context does not hold; the side stream then has it.
pub const ESCAPE: i32 = -128;

/// An entry holds a frequency in its low bits, then a place of as many bits, then a token.
pub const FIELD_BITS: u32 = 12;
/// The bits of one such field.
pub const FIELD: i32 = (1 << FIELD_BITS) - 1;

/// The entries of all contexts, as each end looks them up.
pub struct Tables {
    /// By context and token plus [`REACH`]. The place is the token's first slot.
    pub by_token: Box<[i32; CONTEXTS << TOKEN_BITS]>,
    /// By context and slot. The place counts from the token's first slot.
    pub by_slot: Box<[i32; CONTEXTS << PROBABILITY_BITS]>,
    /// By context: the frequency of the token 0, and in the next field that of 1, which -1 has too.
    pub small: [i32; CONTEXTS],
}

/// The tables, built on first use.
pub static TABLES: LazyLock<Tables> = LazyLock::new(|| {
    let entry =
        |token: i32, place: i32, frequency| (token << FIELD_BITS | place) << FIELD_BITS | frequency;
    let (mut by_token, mut by_slot) = (Vec::new(), Vec::new());
    let mut small = [0; CONTEXTS];
    for (context, small) in small.iter_mut().enumerate() {
        let tokens = frequencies(context);
        *small = tokens.get(1).map_or(0, |one| one.1) << FIELD_BITS | tokens[0].1;
        let escape = tokens[tokens.len() - 1].1;
        let mut entries = [entry(ESCAPE, TOTAL - escape, escape); 1 << TOKEN_BITS];
        let mut start = 0;
        for (token, frequency) in tokens {
            if token != ESCAPE {
                entries[(token + REACH) as usize] = entry(token, start, frequency);
            }
            by_slot.extend((0..frequency).map(|place| entry(token, place, frequency)));
            start += frequency;
        }
        by_token.extend(entries);
    }
    Tables {
        small,
        by_token: by_token.try_into().expect("each context has as many entries"),
        by_slot: by_slot.try_into().expect("each context's frequencies add up to the total"),
    }
});

/// The tokens of a context, in the order of their slots, with their frequencies.
pub fn frequencies(context: usize) -> Vec<(i32, i32)> {
    /// A size that would have fewer slots than this is left to the escape.
    const RAREST: f64 = 0.25;
    let mut tokens = vec![(0, TOTAL)];
    if context > 0 {
        let slots = |size: i32| tail(context, size) * f64::from(TOTAL);
        let whole = |slots: f64| ((slots + 0.5) as i32).max(1);
        let each = |size: i32| (slots(size) - slots(size + 1)) / 2.0;
        let end = (1..REACH).find(|&size| each(size) < RAREST).unwrap_or(REACH);
        tokens.extend(
            (1..end).flat_map(|size| [size, -size].map(|token| (token, whole(each(size))))),
        );
        tokens.push((ESCAPE, whole(slots(end))));
        tokens[0].1 -= tokens[1..].iter().map(|(_, frequency)| frequency).sum::<i32>();
    }
    tokens
}

/// The probability of a token of at least `size`. It falls with the cube of large sizes, because
/// the estimate that picked the context is often far too low. Every operation here is exactly rounded.
fn tail(context: usize, size: i32) -> f64 {
    let (octave, third) = ((context + 1) / 3, (context + 1) % 3);
    // The middle of the estimates that pick this context.
    let mean = ((7 + 2 * third) << octave) as f64 / 1536.0;
    let nonzero = mean / (mean * (mean + 0.6) + 0.94).sqrt();
    let x = f64::from(size - 1) / (0.12 + 1.16 * mean);
    nonzero / (1.0 + x * (1.0 + x * (1.0 + 0.7 * x)))
}
