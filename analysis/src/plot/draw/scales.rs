//! Chooses the axes of a figure.

use super::axis::{Axis, OVERHANG, Room};
use super::pen::{LINE, widest};
use crate::plot::{Chart, Kind, data::Figure};

/// The closest that two labels of categories may be, side by side.
pub const CATEGORY_PITCH: f64 = 0.9 * LINE;

/// The axis along the bottom.
pub struct Bottom {
    pub axis: Axis,
    /// The value on it of each of the figure's places.
    pub places: Vec<f64>,
    pub labels_are_upright: bool,
}

impl Bottom {
    /// Nothing if the names of the categories do not fit.
    pub fn new(chart: &Chart, figure: &Figure, width: f64) -> Option<Self> {
        if let Some(places) = Self::numbers(figure) {
            let (ends, room) = ([places[0], places[places.len() - 1]], Room::Across(width));
            let axis = Axis::around(ends, chart.log_x, room).ticked_at(places, room);
            return Some(Self { axis, places: places.into(), labels_are_upright: false });
        }
        let pitch = width / figure.xs.len() as f64;
        // A reader can fill in numbers between labels, but not names.
        let stride = (CATEGORY_PITCH / pitch).ceil() as usize;
        (stride == 1 || figure.x_numbers.is_some() && !figure.has_means).then(|| {
            let half = |name| widest([name]) / 2.0;
            let ends = [&figure.xs[0], &figure.xs[figure.xs.len() - 1]];
            let overhangs = widest(ends) > pitch + 2.0 * OVERHANG;
            Self {
                axis: Axis::categories(&figure.xs, stride),
                places: (0..figure.xs.len()).map(|at| at as f64).collect(),
                labels_are_upright: overhangs
                    || figure
                        .xs
                        .windows(2)
                        .any(|pair| half(&pair[0]) + half(&pair[1]) + 0.5 > pitch),
            }
        })
    }

    /// The places, if they lie at their values and not evenly spaced.
    pub fn numbers<'a>(figure: &'a Figure) -> Option<&'a [f64]> {
        figure.x_numbers.as_deref().filter(|_| matches!(figure.kind, Kind::Line | Kind::Scatter))
    }

    pub fn labels_height(&self) -> f64 {
        if self.labels_are_upright { self.axis.widest_label() + 0.3 } else { LINE }
    }
}

/// The axis of a panel's values: its y axis, or a heatmap's colour bar.
pub fn values(chart: &Chart, figure: &Figure, panel: usize, height: f64) -> Axis {
    let shares_scale = |other: usize| figure.panels[other].scale == figure.panels[panel].scale;
    let values: Vec<f64> = match figure.kind {
        Kind::Stacked => figure
            .totals()
            .into_iter()
            .filter(|((panel, _), _)| shares_scale(*panel))
            .map(|total| total.1)
            .collect(),
        _ => figure
            .points
            .iter()
            .filter(|point| shares_scale(point.panel))
            .filter_map(|point| point.value)
            .collect(),
    };
    let values = values.into_iter().chain(figure.is_relative.then_some(1.0));
    let [low, high] = values
        .map(|value| [value; 2])
        .reduce(|[low, high], [value, _]| [low.min(value), high.max(value)])
        .unwrap_or([1.0; 2]);
    let (is_log, room) = (chart.log_y, Room::Up(height));
    match figure.kind {
        Kind::Stacked if chart.percent => Axis::between([0.0, 100.0], false, room),
        // The same factor above and below the baseline gets an equally strong colour.
        Kind::Heatmap if figure.is_relative && low > 0.0 => {
            let factor = high.max(1.0 / low);
            Axis::between([1.0 / factor, factor], true, room)
        }
        Kind::Heatmap => Axis::between([low, high], is_log, room),
        Kind::Bar if is_log && !figure.is_relative => Axis::around([low / 2.0, high], true, room),
        _ if is_log => Axis::around([low, high], true, room),
        _ if low == 0.0 && high == 0.0 => Axis::between([0.0, 1.0], false, room),
        Kind::Bar | Kind::Stacked => Axis::enclosing([low.min(0.0), high.max(0.0)], room),
        _ if (0.0..high / 2.0).contains(&low) => Axis::enclosing([0.0, high], room),
        _ => Axis::around([low, high], false, room),
    }
}
