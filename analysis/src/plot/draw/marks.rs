//! The data inside one panel's frame.

use super::axis::{Axis, short};
use super::layout::{COLOR_BAR, Layout, PanelLayout, TICK_GAP};
use super::pen::{Anchor, LINE, Pen, Place, widest};
use super::style;
use crate::plot::data::{Figure, Point};
use crate::plot::{Kind, page::Drawn};
use plotters::style::colors::colormaps::ViridisRGB;
use plotters::style::{BLACK, RGBColor, WHITE};

pub const GREY: RGBColor = RGBColor(110, 110, 110);
/// The share of a category's width that its bars fill.
const GROUP_WIDTH: f64 = 0.8;

pub struct Frame<'a, 'page> {
    pub pen: &'a Pen<'a, 'page>,
    pub figure: &'a Figure<'a>,
    pub layout: &'a Layout,
    pub panel: &'a PanelLayout,
}

impl Frame<'_, '_> {
    /// Where a value of the bottom axis lies on the page.
    pub fn x(&self, value: f64) -> f64 {
        self.panel.corner[0] + self.layout.frame[0] * self.layout.bottom.axis.share(value)
    }

    /// Where a value of an upright axis lies on the page.
    pub fn y(&self, axis: &Axis, value: f64) -> f64 {
        self.panel.corner[1] + self.layout.frame[1] * (1.0 - axis.share(value))
    }

    fn place(&self, x: f64, y: f64) -> Place {
        [self.x(x), self.y(&self.panel.left, y)]
    }

    pub fn marks(&self, points: &[Point]) -> Drawn {
        match self.figure.kind {
            Kind::Line | Kind::Scatter => points
                .chunk_by(|a, b| a.series == b.series)
                .try_for_each(|series| self.series(series)),
            Kind::Bar => self.bars(points),
            Kind::Stacked => self.stacks(points),
            Kind::Heatmap => self.cells(points),
        }
    }

    fn series(&self, points: &[Point]) -> Drawn {
        let (series, is_line) = (points[0].series, self.figure.kind == Kind::Line);
        for run in points.split(|point| point.value.is_none()) {
            let place =
                |point: &Point| Some(self.place(self.layout.bottom.places[point.x], point.value?));
            let places: Vec<_> = run.iter().filter_map(place).collect();
            if is_line && places.len() > 1 {
                style::line(self.pen, series, &places)?;
            }
            // Marks that would run together are left to the line, but for a few to name it.
            let fitting = (self.layout.frame[0] / 0.9) as usize;
            let stride =
                if is_line && points.len() > fitting { points.len().div_ceil(8) } else { 1 };
            let radius = match is_line {
                // Each is smaller than the last, so that series that coincide still show.
                true => {
                    0.3 + 0.05
                        * (self.figure.series.len().min(4) as f64 / 2.0 - series.min(3) as f64)
                }
                false if self.figure.points.len() > 100 => 0.2,
                false => 0.3,
            };
            places
                .iter()
                .step_by(stride)
                .try_for_each(|&place| style::marker(self.pen, series, place, radius))?;
        }
        Ok(())
    }

    fn bars(&self, points: &[Point]) -> Drawn {
        let axis = &self.panel.left;
        // A logarithmic axis has no zero.
        let base = [0.0, if self.figure.is_relative { 1.0 } else { axis.low() }]
            .into_iter()
            .find(|&base| axis.holds(base));
        let (base, width) =
            (base.unwrap_or(axis.low()), GROUP_WIDTH / self.figure.series.len() as f64);
        for point in points {
            let left = point.x as f64 - GROUP_WIDTH / 2.0 + width * point.series as f64;
            match point.value {
                Some(value) => self.pen.fill(
                    [self.place(left, value), self.place(left + width, base)],
                    style::color(point.series),
                )?,
                None => self.cross(self.place(left + width / 2.0, base), -0.5)?,
            }
        }
        Ok(())
    }

    fn stacks(&self, points: &[Point]) -> Drawn {
        let mut tops = vec![None; self.figure.xs.len()];
        for (point, value) in points.iter().filter_map(|point| Some((point, point.value?))) {
            let (x, top) = (point.x as f64, tops[point.x].get_or_insert(0.0));
            let corners = [
                self.place(x - GROUP_WIDTH / 2.0, *top + value),
                self.place(x + GROUP_WIDTH / 2.0, *top),
            ];
            self.pen.fill(corners, style::color(point.series))?;
            *top += value;
        }
        let mut empty = points.iter().filter(|point| tops[point.x].is_none());
        empty.try_for_each(|point| self.cross(self.place(point.x as f64, 0.0), -0.5))
    }

    /// Shows that a value is missing, as opposed to zero.
    fn cross(&self, [x, y]: Place, drop: f64) -> Drawn {
        let y = y + drop;
        [-0.2, 0.2].iter().try_for_each(|slant| {
            self.pen.line(&[[x - 0.2, y - slant], [x + 0.2, y + slant]], GREY, 0.08)
        })
    }

    fn cells(&self, points: &[Point]) -> Drawn {
        let [width, height] = self.layout.frame;
        let labels = self.figure.points.iter().filter_map(|point| point.value).map(short);
        let shows_values = widest(labels) + 0.3 <= width / self.figure.xs.len() as f64
            && LINE <= height / self.figure.series.len() as f64;
        for point in points {
            let [x, y] = [point.x, point.series].map(|index| index as f64);
            let Some(value) = point.value else {
                self.cross(self.place(x, y), 0.0)?;
                continue;
            };
            let color = self.heat(self.panel.values.share(value));
            // A cell reaches under the later ones, so that no seam shows.
            let ([left, top], [right, bottom]) =
                (self.place(x - 0.5, y + 0.5), self.place(x + 0.5, y - 0.5));
            self.pen.fill([[left, top - 0.04], [right + 0.04, bottom]], color)?;
            if shows_values {
                let lightness = 0.3 * f64::from(color.0)
                    + 0.59 * f64::from(color.1)
                    + 0.11 * f64::from(color.2);
                self.pen.text(
                    &short(value),
                    self.place(x, y),
                    Anchor::Middle,
                    if lightness < 125.0 { WHITE } else { BLACK },
                )?;
            }
        }
        self.color_bar()
    }

    /// Viridis; or blue below a baseline and vermilion above it.
    fn heat(&self, share: f64) -> RGBColor {
        let share = share.clamp(0.0, 1.0);
        if !self.figure.is_relative {
            return ViridisRGB::get_color(share);
        }
        let middle = self.panel.values.share(1.0);
        let (end, reach) = if share < middle { (0, middle) } else { (5, 1.0 - middle) };
        style::mix(
            RGBColor(245, 245, 245),
            style::color(end),
            (share - middle).abs() / reach.max(1e-9),
        )
    }

    fn color_bar(&self) -> Drawn {
        const BANDS: u32 = 64;
        let ([x, top], [width, height]) = (self.panel.corner, self.layout.frame);
        let right = x + width + COLOR_BAR;
        // Each band lies over the rest of the one before, which leaves no seam to show through.
        for band in 0..BANDS {
            let share = f64::from(band) / f64::from(BANDS);
            let color = self.heat(share + 0.5 / f64::from(BANDS));
            self.pen.fill([[right - 1.0, top], [right, top + height * (1.0 - share)]], color)?;
        }
        for (value, label) in &self.panel.values.ticks {
            let y = self.y(&self.panel.values, *value);
            self.pen.line(&[[right, y], [right + 0.3, y]], BLACK, 0.07)?;
            self.pen.text(label, [right + TICK_GAP, y], Anchor::Start, BLACK)?;
        }
        let left = right + TICK_GAP + self.panel.values.widest_label() + 0.3;
        self.pen.upright_paragraph(&self.panel.color_label, [left, top + height / 2.0])
    }
}
