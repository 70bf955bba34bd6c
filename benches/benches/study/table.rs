//! Prints curves as Markdown tables.

use crate::Panel;
use crate::sweep::{BOUNDS, Point};

/// The bound at which the last curve sets the PSNR that all are compared at.
const REFERENCE_BOUND: f64 = 1e-3;

fn cell(Point { ratio, psnr }: Point) -> String {
    if psnr.is_nan() { format!("{ratio:.1} / exact") } else { format!("{ratio:.1} / {psnr:.1}") }
}

/// A row for each method: its ratio and PSNR at each bound, then its ratio at a common PSNR.
pub fn print(panel: &Panel) {
    let Some(last) = panel.curves.last() else { return };
    let reference = BOUNDS.iter().zip(last.points).find(|(bound, _)| **bound == REFERENCE_BOUND);
    let psnr = reference.expect("the reference is among the bounds").1.psnr;

    println!("{} (ratio / PSNR in dB):\n", panel.title);
    let bounds = BOUNDS.map(|bound| format!("{bound:e}")).join(" | ");
    println!("| Method | {bounds} | Ratio at {psnr:.1} dB |");
    println!("|---|{}---:|", "---:|".repeat(BOUNDS.len()));
    for curve in &panel.curves {
        let common = curve.ratio_at(psnr).map_or("-".into(), |ratio| format!("{ratio:.1}"));
        println!("| {} | {} | {common} |", curve.method.name(), curve.points.map(cell).join(" | "));
    }
    println!();
}
