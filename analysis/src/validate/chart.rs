//! Simulated against measured time, on logarithmic axes.

use super::{TIMED_MICROSECONDS, Validation};
use crate::plot::page::{self, Area, COLORS, Drawn, FONT, printable};
use crate::{Result, table};
use plotters::prelude::*;

/// The error that the lines beside the diagonal mark.
const BAND: f64 = 0.25;
const SHAPES: usize = 3;
const SIDE: u32 = 720;
const SIDE_MM: f64 = 170.0;

/// The text of an SVG file.
pub fn draw(validation: &Validation, config_name: &str) -> Result<String> {
    page::svg([SIDE; 2], SIDE_MM, |page| plot(validation, config_name, page))
}

fn plot(validation: &Validation, config_name: &str, page: &Area) -> Drawn {
    let times = validation.scenes.iter().filter_map(|scene| scene.values("microseconds")).flatten();
    let times = times.filter(|&time| time > 0.0);
    let (low, high) =
        (times.clone().fold(f64::MAX, f64::min) / 1.5, times.fold(0.0, f64::max) * 1.5);
    let (low, high) = (low.min(high / 30.0).max(high / 1e12), high);

    let table_name = validation.table.file_name().unwrap_or_default().to_string_lossy();
    let title = printable(&format!("{config_name} against {table_name}"));
    let page = page.margin(14, 0, 0, 0).titled(&title, (FONT, 24))?;
    let mut chart = ChartBuilder::on(&page)
        .caption(subtitle(validation), (FONT, 17))
        .margin(12)
        .margin_right(28)
        .x_label_area_size(52)
        .y_label_area_size(72)
        .build_cartesian_2d((low..high).log_scale(), (low..high).log_scale())?;
    let tick =
        |&time: &f64| if time >= 1.0 { table::grouped(time) } else { format!("{}", time as f32) };
    chart
        .configure_mesh()
        .x_desc("Measured time (µs)")
        .y_desc("Simulated time (µs)")
        .x_label_formatter(&tick)
        .y_label_formatter(&tick)
        .label_style((FONT, 16))
        .axis_desc_style((FONT, 18))
        .light_line_style(BLACK.mix(0.04))
        .bold_line_style(BLACK.mix(0.12))
        .draw()?;
    for (slope, opacity) in [(1.0, 0.7), (1.0 - BAND, 0.25), (1.0 + BAND, 0.25)] {
        let ends = [low.max(low / slope), high.min(high / slope)];
        chart.draw_series(LineSeries::new(
            ends.map(|time| (time, slope * time)),
            BLACK.mix(opacity),
        ))?;
    }
    let families = validation.families();
    for (index, (name, family)) in families.iter().enumerate() {
        let points = family.0.iter().filter_map(|scene| {
            let [simulated, measured] = scene.values("microseconds")?;
            Some(marker(index, (measured, simulated.max(low))))
        });
        let series = chart.draw_series(points)?;
        // With more families than markers, a legend would mislead.
        if families.len() <= SHAPES * COLORS.len() {
            series.label(printable(name)).legend(move |(x, y)| marker(index, (x + 10, y)));
        }
    }
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::UpperLeft)
        .label_font((FONT, 17))
        .background_style(WHITE.mix(0.8))
        .draw()?;
    Ok(())
}

/// Each round of the colours takes another shape.
fn marker<Backend: DrawingBackend, Place: Clone + 'static>(
    family: usize,
    at: Place,
) -> DynElement<'static, Backend, Place> {
    let color = COLORS[family % COLORS.len()].mix(0.8);
    match family / COLORS.len() % SHAPES {
        0 => Circle::new(at, 4, color.filled()).into_dyn(),
        1 => TriangleMarker::new(at, 5, color.filled()).into_dyn(),
        _ => Cross::new(at, 4, color.stroke_width(2)).into_dyn(),
    }
}

fn subtitle(validation: &Validation) -> String {
    let key = format!("Lines mark ±{}%.", 100.0 * BAND);
    match validation.all().errors("microseconds") {
        Some(errors) => format!(
            "From {TIMED_MICROSECONDS} µs up, mean error {:.1}% and worst {:.1}%. {key}",
            100.0 * errors.mean,
            100.0 * errors.worst
        ),
        None => key,
    }
}
