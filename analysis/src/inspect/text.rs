//! An inspection for a person: a list of the quads, and then a table for each that was shaded.

use super::{InspectedFrame, InspectedQuad, Inspection};
use crate::table::{NO_VALUE, aligned, counted, grouped, numbered};
use crate::trace::LeftOut;
use fragsim_sim::{Fate, Invocation, LaneTrace, QuadTrace, QuadValues, Role, Scalar};
use std::fmt::{Display, Formatter, Result};

const CAUSES_SHOWN: usize = 10;

impl Display for Inspection {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let cautions = LeftOut::cautions(&self.left_out, self.cut_short, CAUSES_SHOWN);
        cautions.iter().try_for_each(|line| writeln!(out, "! {line}"))?;
        let [x, y] = self.pixel;
        let lane = (x % 2 + y % 2 * 2) as usize;
        for (index, frame) in self.frames.iter().enumerate() {
            let quads = counted(frame.quads.len() as f64, "quad");
            let gap = if index == 0 { "" } else { "\n" };
            write!(out, "{gap}Pixel {x},{y} of {}, frame {}: {quads}", self.trace, frame.number)?;
            match frame.rgba8 {
                Some([r, g, b, a]) => writeln!(out, ", final colour {r} {g} {b} {a}")?,
                None => writeln!(out)?,
            }
            if !frame.quads.is_empty() {
                write_table(out, "><<>>><", &overview(frame, lane))?;
            }
            for (number, found) in (1..).zip(&frame.quads) {
                for invocation in &found.quad.invocations {
                    writeln!(out, "\n{}", heading(number, found, invocation))?;
                    write_table(out, "<>>>><", &lanes(&found.quad, invocation, lane))?;
                }
            }
        }
        Ok(())
    }
}

fn write_table(out: &mut Formatter, alignment: &str, rows: &[Vec<String>]) -> Result {
    writeln!(out)?;
    aligned(alignment, rows).iter().try_for_each(|line| writeln!(out, "  {line}"))
}

fn triangle(quad: &QuadTrace) -> String {
    match quad.instance {
        0 => quad.triangle.to_string(),
        instance => format!("{} of instance {instance}", quad.triangle),
    }
}

fn overview(frame: &InspectedFrame, lane: usize) -> Vec<Vec<String>> {
    let row = |(number, found): (usize, &InspectedQuad)| {
        let quad = &found.quad;
        let fate = match (quad.lanes[lane].fate, quad.invocations.is_empty()) {
            (Fate::Uncovered, false) => "not covered, but ran as a helper".into(),
            (Fate::Uncovered, true) => {
                let furthest =
                    quad.lanes.iter().map(|lane| lane.fate).fold(Fate::Uncovered, Fate::max);
                format!("not covered; the rest {}", fate_words(furthest))
            }
            _ => fates(&quad.lanes[lane]),
        };
        vec![
            number.to_string(),
            numbered(found.pass, &found.pass_name),
            numbered(found.draw_in_frame, &found.draw_name),
            triangle(quad),
            format!("{:.1}", quad.area_pixels),
            grouped(quad.cycle as f64),
            fate,
        ]
    };
    let headings = ["quad", "pass", "draw", "triangle", "area (pixels)", "cycle", "at this pixel"];
    std::iter::once(headings.map(String::from).into())
        .chain((1..).zip(&frame.quads).map(row))
        .collect()
}

fn heading(number: usize, found: &InspectedQuad, invocation: &Invocation) -> String {
    format!(
        "Quad {number}{}: draw {}, triangle {}, facing {}",
        invocation.sample.map(|sample| format!(", sample {sample}")).unwrap_or_default(),
        numbered(found.draw_in_frame, &found.draw_name),
        triangle(&found.quad),
        if found.quad.faces_front { "front" } else { "back" },
    )
}

fn lanes(quad: &QuadTrace, invocation: &Invocation, chosen: usize) -> Vec<Vec<String>> {
    let row = |name: &str, cell: &dyn Fn(usize) -> String| -> Vec<String> {
        std::iter::once(name.into()).chain((0..4).map(cell)).collect()
    };
    let mut rows = vec![
        row("pixel", &|lane| {
            let [x, y] = quad.lanes[lane].pixel;
            if lane == chosen { format!("[{x},{y}]") } else { format!("{x},{y}") }
        }),
        row("lane", &|lane| role_words(invocation.roles[lane]).into()),
    ];
    rows.extend(
        invocation.merged_from.map(|from| row("from triangle", &|lane| from[lane].to_string())),
    );
    let sections = [
        ("inputs", &invocation.inputs),
        ("steps", &invocation.steps),
        ("outputs", &invocation.outputs),
    ];
    for (title, section) in sections.into_iter().filter(|(_, section)| !section.is_empty()) {
        rows.push(vec![title.into()]);
        for QuadValues { name, place, values } in section {
            rows.push(row(&format!("  {name}"), &|lane| {
                values[lane].map_or(NO_VALUE.into(), number)
            }));
            rows.last_mut().into_iter().for_each(|row| row.extend(place.clone()));
        }
        if title == "steps" && invocation.steps_omitted > 0 {
            rows.push(vec![format!("  and {} more", grouped(invocation.steps_omitted as f64))]);
        }
    }
    rows.push(row("fate", &|lane| match invocation.sample {
        Some(sample) => fate_words(quad.lanes[lane].samples[usize::from(sample)]).into(),
        None => fate_words(quad.lanes[lane].fate).into(),
    }));
    rows
}

/// A pixel's fate or, where its samples differ, how many met each.
fn fates(lane: &LaneTrace) -> String {
    let mut samples = lane.samples.clone();
    samples.sort_by(|a, b| b.cmp(a));
    let groups = samples.chunk_by(|a, b| a == b).map(|same| match same.len() {
        all if all == samples.len() => fate_words(same[0]).into(),
        some => format!("{} {}", counted(some as f64, "sample"), fate_words(same[0])),
    });
    groups.collect::<Vec<String>>().join(", ")
}

fn fate_words(fate: Fate) -> &'static str {
    match fate {
        Fate::Uncovered => "not covered",
        Fate::CulledHiz => "culled by Hi-Z",
        Fate::CulledEarly => "failed early test",
        Fate::PassedWithoutShader => "passed, no shader",
        Fate::CulledHidden => "removed as hidden",
        Fate::Merged => "merged",
        Fate::Discarded => "discarded",
        Fate::CulledLate => "failed late test",
        Fate::Overwritten => "overwritten",
        Fate::Visible => "visible",
    }
}

fn role_words(role: Role) -> &'static str {
    match role {
        Role::Live => "live",
        Role::HelperUncovered => "helper, outside",
        Role::HelperCulled => "helper, culled",
    }
}

/// A float has at most six significant digits, and an exponent if it is very large or small.
fn number(value: Scalar) -> String {
    match value {
        Scalar::Float(float) => {
            let rounded = format!("{float:.5e}").parse().unwrap_or(float);
            format!("{rounded:?}")
        }
        Scalar::Integer(integer) => integer.to_string(),
        Scalar::Boolean(boolean) => boolean.to_string(),
    }
}
