//! Draws a figure as SVG.

mod axis;
mod layout;
mod legend;
mod marks;
mod pen;
mod scales;
mod style;

use super::data::{Figure, Point};
use super::page::{self, Drawn};
use super::{Chart, Kind};
use crate::{Error, Result};
use layout::{Layout, MARGIN, TICK_GAP};
use marks::{Frame, GREY};
use pen::{Anchor, LINE, Pen, UNITS_PER_EM};
use plotters::style::{BLACK, RGBColor};

const GRID: RGBColor = RGBColor(225, 225, 225);
const RULE_WIDTH: f64 = 0.07;
const TICK_LENGTH: f64 = 0.3;

pub fn figure(chart: &Chart, figure: &Figure) -> Result<String> {
    let (count, limit) = (figure.series.len(), style::SERIES_LIMIT);
    if figure.kind != Kind::Heatmap && count > limit {
        let cause = format!(
            "{count} series pass the limit of {limit} that a reader can tell apart; add a filter, or draw a heatmap"
        );
        return Err(Error::at(&chart.out, cause));
    }
    let layout = &Layout::new(chart, figure)?;
    let size = layout.size.map(|side| (side * UNITS_PER_EM).round() as u32);
    page::svg(size, layout.size[0] * layout.mm_per_em, |area| {
        let pen = &Pen(area);
        pen.paragraph(&layout.title, [layout.size[0] / 2.0, MARGIN])?;
        layout.legend.draw(pen, figure.kind, [MARGIN, layout.legend_top])?;
        for points in figure.points.chunk_by(|a, b| a.panel == b.panel) {
            Frame { pen, figure, layout, panel: &layout.panels[points[0].panel] }.draw(points)?;
        }
        Ok(())
    })
}

impl Frame<'_, '_> {
    fn draw(&self, points: &[Point]) -> Drawn {
        let Self { pen, figure, layout, panel } = *self;
        let ([left, top], [width, height]) = (panel.corner, layout.frame);
        let (right, bottom) = (left + width, top + height);
        let is_heatmap = figure.kind == Kind::Heatmap;
        for (value, label) in &panel.left.ticks {
            let y = self.y(&panel.left, *value);
            if !is_heatmap {
                pen.line(&[[left, y], [right, y]], GRID, RULE_WIDTH)?;
            }
            pen.line(&[[left - TICK_LENGTH, y], [left, y]], BLACK, RULE_WIDTH)?;
            pen.text(label, [left - TICK_GAP, y], Anchor::End, BLACK)?;
        }
        for (value, label) in &layout.bottom.axis.ticks {
            let x = self.x(*value);
            pen.line(&[[x, bottom], [x, bottom + TICK_LENGTH]], BLACK, RULE_WIDTH)?;
            match layout.bottom.labels_are_upright {
                true => pen.upright(label, [x, bottom + TICK_GAP], Anchor::End)?,
                false => pen.text(
                    label,
                    [x, bottom + TICK_LENGTH + LINE / 2.0 + 0.1],
                    Anchor::Middle,
                    BLACK,
                )?,
            }
        }
        self.marks(points)?;
        if figure.is_relative && !is_heatmap {
            let y = self.y(&panel.left, 1.0);
            pen.dashes(&[[left, y], [right, y]], BLACK, RULE_WIDTH, 0.35)?;
        }
        if figure.has_means {
            let x = self.x(figure.xs.len() as f64 - 1.5);
            pen.line(&[[x, top], [x, bottom]], GREY, RULE_WIDTH)?;
        }
        pen.line(&[[left, top], [left, bottom], [right, bottom]], BLACK, RULE_WIDTH)?;

        let middle = left + width / 2.0;
        pen.paragraph(&panel.title, [middle, top - pen::height(&panel.title) - 0.2])?;
        if panel.is_lowest {
            pen.paragraph(
                &layout.x_label,
                [middle, bottom + TICK_GAP + layout.bottom.labels_height()],
            )?;
        }
        let label_left =
            left - TICK_GAP - layout.label_width - 0.3 - pen::height(&panel.left_label);
        pen.upright_paragraph(&panel.left_label, [label_left, top + height / 2.0])
    }
}
