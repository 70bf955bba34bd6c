//! The built-in distributions of tokens, one for each context. No chunk stores a table.

use std::sync::LazyLock;

/// Frequencies add up to 2 to this power.
pub const PROBABILITY_BITS: u32 = 11;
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
pub const FIELD: i32 = (1 << FIELD_BITS) - 1;

pub struct Tables {
    /// By context and token plus [`REACH`]. The place is the token's first slot.
    pub by_token: Box<[i32; CONTEXTS << TOKEN_BITS]>,
    /// By context and slot. The place counts from the token's first slot.
    pub by_slot: Box<[i32; CONTEXTS << PROBABILITY_BITS]>,
}

pub static TABLES: LazyLock<Tables> = LazyLock::new(|| {
    let entry =
        |token: i32, place: i32, frequency| (token << FIELD_BITS | place) << FIELD_BITS | frequency;
    let (mut by_token, mut by_slot) = (Vec::new(), Vec::new());
    for context in 0..CONTEXTS {
        let sizes = if context == 0 { Vec::new() } else { frequencies(context) };
        let signed =
            (1..).zip(sizes).flat_map(|(size, frequency)| [(size, frequency), (-size, frequency)]);
        let mut tokens: Vec<(i32, i32)> = signed.collect();
        if context > 0 {
            tokens.push((ESCAPE, escape_frequency(context)));
        }
        tokens.insert(0, (0, TOTAL - tokens.iter().map(|(_, frequency)| frequency).sum::<i32>()));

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
        by_token: by_token.try_into().expect("each context has as many entries"),
        by_slot: by_slot.try_into().expect("each context's frequencies add up to the total"),
    }
});

fn tail(context: usize, size: f64) -> f64 {
    let mean = 2f64.powf((context as f64 - 22.5) / 3.0);
    let r = ((1.0 + mean * mean).sqrt() - 1.0) / mean;
    let r = r.max(mean.min(0.1));
    let first = mean * (1.0 - r);
    first * (1.0 + (size - 1.0) * -r.ln() / 12.0).powf(-12.5)
}

fn frequencies(context: usize) -> Vec<i32> {
    let share = |size: i32| {
        (tail(context, size.into()) - tail(context, f64::from(size + 1))) * f64::from(TOTAL / 2)
    };
    (1..REACH)
        .take_while(|&size| size == 1 || share(size) > 0.4)
        .map(|size| (share(size).round() as i32).max(1))
        .collect()
}

fn escape_frequency(context: usize) -> i32 {
    ((tail(context, frequencies(context).len() as f64 + 1.0) * f64::from(TOTAL)).round() as i32)
        .max(1)
}
