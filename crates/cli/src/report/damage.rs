//! What the reports say about damage and parity.

use super::print::size;
use amric::{Damage, ParityCheck, ParityInfo};

/// What some parity can do.
pub fn parity_line(parity: &ParityInfo) -> String {
    let ParityInfo { blocks, block_bytes, .. } = parity;
    format!(
        "{} of parity ({:.1}%) repairs any {blocks} blocks of {block_bytes} bytes, or a burst of {}",
        size(parity.bytes),
        100.0 * parity.share,
        size(parity.burst_bytes),
    )
}

/// Whether damage can be repaired, and how much more could be.
pub fn margin_line(check: &ParityCheck) -> String {
    let ParityCheck { damaged_blocks, margin_blocks, .. } = check;
    let margin =
        format!("margin: {margin_blocks} more block(s) of {} bytes", check.written.block_bytes);
    match (check.intact, check.repairable) {
        (true, _) => format!("parity: every byte is intact; {margin}"),
        (false, true) => format!("parity: {damaged_blocks} damaged block(s), repairable; {margin}"),
        (false, false) => format!("parity: {damaged_blocks} damaged block(s), beyond repair"),
    }
}

/// Where a damaged part belongs.
pub fn damage_line(damage: &Damage) -> String {
    let Some(level) = damage.level else {
        return format!("side files or metadata: {}", damage.problem);
    };
    let what = match (&damage.owner, &damage.field) {
        (Some(extra), Some(field)) => format!("{field} of {extra}"),
        (None, Some(field)) => format!("field {field:?}"),
        (species, None) => format!("particles of {}", species.as_deref().unwrap_or_default()),
    };
    let span = |run: &[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    let boxes: Vec<_> = damage.boxes.chunk_by(|a, b| a + 1 == *b).map(span).collect();
    format!("{what}, level {level}, boxes {}", boxes.join(","))
}
