//! Draws curves as SVG: PSNR against the ratio, on a logarithmic axis.

use crate::sweep::Curve;
use crate::{Panel, Result};
use amric_core::Range;
use plotters::coord::Shift;
use plotters::prelude::*;
use std::path::Path;

/// Width and height of one panel, in pixels.
const PANEL: (u32, u32) = (380, 320);
/// A lone panel has room for the longest legend.
const MIN_WIDTH: u32 = 560;
/// Room around the curves: a factor on the ratio, and dB.
const MARGIN: (f64, f64) = (1.1, 1.0);
/// From Okabe and Ito's palette, which the colour-blind can tell apart. The last curve is black.
const COLOURS: [RGBColor; 4] =
    [RGBColor(230, 159, 0), RGBColor(86, 180, 233), RGBColor(0, 158, 115), RGBColor(204, 121, 167)];

/// Writes the panels side by side.
pub fn write(path: &Path, panels: &[Panel]) -> Result<()> {
    let size = (MIN_WIDTH.max(PANEL.0 * panels.len() as u32), PANEL.1);
    let page = SVGBackend::new(path, size).into_drawing_area();
    page.fill(&WHITE)?;
    for (area, panel) in page.split_evenly((1, panels.len())).iter().zip(panels) {
        draw(area, panel)?;
    }
    Ok(page.present()?)
}

fn draw(area: &DrawingArea<SVGBackend<'_>, Shift>, panel: &Panel) -> Result<()> {
    let lossy = |curve: &Curve| {
        curve.points.into_iter().filter(|p| p.psnr.is_finite()).map(|p| (p.ratio, p.psnr))
    };
    let (mut ratios, mut psnrs) = (Range::EMPTY, Range::EMPTY);
    for (ratio, psnr) in panel.curves.iter().flat_map(lossy) {
        (ratios, psnrs) = (ratios.union(Range::at(ratio)), psnrs.union(Range::at(psnr)));
    }
    if psnrs.is_empty() {
        return Ok(());
    }
    let across = ratios.min / MARGIN.0..ratios.max * MARGIN.0;
    let decades = (0..10).flat_map(|power| [1.0, 2.0, 5.0].map(|lead| lead * 10f64.powi(power)));
    let ticks = decades.filter(|tick| across.contains(tick)).collect();
    let mut chart = ChartBuilder::on(area)
        .caption(&panel.title, ("sans-serif", 17))
        .margin(8)
        .x_label_area_size(36)
        .y_label_area_size(42)
        .build_cartesian_2d(
            across.log_scale().with_key_points(ticks),
            psnrs.min - MARGIN.1..psnrs.max + MARGIN.1,
        )?;
    let whole = |value: &f64| format!("{value:.0}");
    chart
        .configure_mesh()
        .max_light_lines(0)
        .y_labels(6)
        .x_label_formatter(&whole)
        .y_label_formatter(&whole)
        .label_style(("sans-serif", 14))
        .x_desc("Compression ratio")
        .y_desc("PSNR (dB)")
        .draw()?;
    for (n, curve) in panel.curves.iter().enumerate() {
        // The last curve is thin, since it often lies on another.
        let last = n + 1 == panel.curves.len();
        let style =
            if last { BLACK.stroke_width(1) } else { COLOURS[n % COLOURS.len()].stroke_width(3) };
        chart
            .draw_series(LineSeries::new(lossy(curve), style))?
            .label(curve.method.name())
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
    }
    let mut legend = chart.configure_series_labels();
    Ok(legend.position(SeriesLabelPosition::UpperRight).label_font(("sans-serif", 14)).draw()?)
}
