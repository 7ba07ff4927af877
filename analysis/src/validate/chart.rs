//! Simulated against measured time, on logarithmic axes.

use super::{TIMED_MICROSECONDS, Validation};
use crate::{Error, Result, table};
use plotters::prelude::*;

/// The viewer supplies the font, so drawing needs none.
const FONT: &str = "sans-serif";
/// The error that the lines beside the diagonal mark.
const BAND: f64 = 0.25;
/// Okabe and Ito's colours, which colour-blind readers can tell apart, then two more.
const COLORS: [RGBColor; 9] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(86, 180, 233),
    RGBColor(213, 94, 0),
    RGBColor(0, 0, 0),
    RGBColor(106, 61, 154),
    RGBColor(153, 153, 51),
];

/// The text of an SVG file.
pub fn draw(validation: &Validation, config_name: &str) -> Result<String> {
    let mut svg = String::new();
    plot(validation, config_name, &mut svg)
        .map_err(|error| Error::at("cannot draw the chart", error))?;
    Ok(svg)
}

fn plot(
    validation: &Validation,
    config_name: &str,
    svg: &mut String,
) -> Result<(), Box<dyn std::error::Error>> {
    let times = validation.scenes.iter().filter_map(|scene| scene.values("microseconds")).flatten();
    let times = times.filter(|&time| time > 0.0);
    let (low, high) =
        (times.clone().fold(f64::MAX, f64::min) / 1.5, times.fold(0.0, f64::max) * 1.5);
    let (low, high) = (low.min(high / 30.0).max(high / 1e12), high);

    let page = SVGBackend::with_string(svg, (720, 720)).into_drawing_area();
    page.fill(&WHITE)?;
    let table_name = validation.table.file_name().unwrap_or_default().to_string_lossy();
    let title = format!("{config_name} against {table_name}").replace(char::is_control, " ");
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
    for ((name, family), color) in families.iter().zip(COLORS.iter().cycle()) {
        let points = family.0.iter().filter_map(|scene| {
            let [simulated, measured] = scene.values("microseconds")?;
            let style =
                if scene.is_timed() { color.mix(0.8).filled() } else { color.stroke_width(1) };
            Some(Circle::new((measured, simulated.max(low)), 4, style))
        });
        let series = chart.draw_series(points)?;
        // With more families than colours, a legend would mislead.
        if families.len() <= COLORS.len() {
            series
                .label(name.replace(char::is_control, " "))
                .legend(|(x, y)| Circle::new((x + 10, y), 4, color.filled()));
        }
    }
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::UpperLeft)
        .label_font((FONT, 17))
        .background_style(WHITE.mix(0.8))
        .draw()?;
    Ok(page.present()?)
}

fn subtitle(validation: &Validation) -> String {
    let key = format!("Lines mark ±{}%; rings are under {TIMED_MICROSECONDS} µs.", 100.0 * BAND);
    match validation.all().errors("microseconds") {
        Some(errors) => format!(
            "Mean error {:.1}%, worst {:.1}%. {key}",
            100.0 * errors.mean,
            100.0 * errors.worst
        ),
        None => key,
    }
}
