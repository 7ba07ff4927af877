//! The page's numbers and text, with null in the place of each picture, map and set of footprints.

use super::{heatmap, source};
use crate::run::{DrawResult, FUNNEL, HEADLINES, PassResult, Run, stage_name};
use crate::{Result, config};
use fragsim_sim::{Config, ShaderProfile, Stats, counters};
use fragsim_trace::{Frame, Trace};
use serde_json::{Value, json};
use std::collections::HashMap;

/// What the table of draws needs. All counters of thousands of draws would swell the page.
const DRAW_COUNTERS: [&str; 12] = [
    "cycles",
    "triangles",
    "lane_slots",
    "lanes_live",
    "lanes_helper",
    "lanes_diverged",
    "lanes_retired",
    "lanes_empty",
    "fragments_shaded",
    "fragments_discarded",
    "fragments_culled_late",
    "fragments_overwritten",
];

/// Texts that recur, such as a shader's source in every frame, are held once and named by index.
#[derive(Default)]
struct Texts(HashMap<String, usize>);

impl Texts {
    fn index(&mut self, text: &str) -> usize {
        let next = self.0.len();
        *self.0.entry(text.into()).or_insert(next)
    }

    fn into_list(self) -> Vec<String> {
        let mut list = vec![String::new(); self.0.len()];
        self.0.into_iter().for_each(|(text, index)| list[index] = text);
        list
    }
}

pub fn of(run: &Run, trace: &Trace, config: &Config, config_name: &str) -> Result<Value> {
    let mut texts = Texts::default();
    let frames = run.frames.iter().zip(&trace.frames).map(|(result, frame)| {
        let passes = result.passes.iter().map(|result| pass(result, frame, &mut texts));
        json!({
            "number": result.number,
            "totals": totals(&result.totals),
            "picture": null,
            "passes": Vec::from_iter(passes),
        })
    });
    let frames = Vec::from_iter(frames);
    let catalogue = counters().iter().map(|counter| {
        let stage = counter.name.strip_suffix(".busy_cycles").map(stage_name);
        json!({ "name": counter.name, "unit": counter.unit, "meaning": counter.meaning, "stage": stage })
    });
    Ok(json!({
        "version": run.version,
        "trace": run.trace,
        "configName": config_name,
        "config": config::to_ron(config)?,
        "counters": Vec::from_iter(catalogue),
        "drawCounters": DRAW_COUNTERS,
        "headlines": HEADLINES,
        "funnel": FUNNEL,
        "palette": heatmap::palette(),
        "totals": totals(&run.totals),
        "frames": frames,
        "texts": texts.into_list(),
    }))
}

fn totals(stats: &Stats) -> Value {
    let limiter = stats.limiter();
    json!({
        "values": Vec::from_iter(stats.iter().map(|(_, value)| value)),
        "limiter": limiter.map(|limiter| (stage_name(limiter.stage), limiter.busy_share)),
    })
}

fn pass(pass: &PassResult, frame: &Frame, texts: &mut Texts) -> Value {
    let histograms = [&pass.histograms.warp_latency_cycles, &pass.histograms.resident_warps]
        .map(|bins| Vec::from_iter(bins.iter().map(|bin| [bin.low, bin.high, bin.warps])));
    json!({
        "name": pass.name,
        "size": pass.size,
        "totals": totals(&pass.totals),
        "latency": histograms[0],
        "occupancy": histograms[1],
        "maps": vec![Value::Null; pass.maps.len()],
        "footprints": null,
        "draws": Vec::from_iter(pass.draws.iter().map(|result| draw(result, texts))),
        "shaders": Vec::from_iter(pass.shaders.iter().map(|profile| shader(profile, frame, texts))),
    })
}

fn draw(draw: &DrawResult, texts: &mut Texts) -> Value {
    json!([
        draw.name,
        draw.limiter.map(|limiter| stage_name(limiter.stage)),
        texts.index(&json!(draw.depth_placement).to_string()),
        DRAW_COUNTERS.map(|name| draw.totals.get(name).unwrap_or(0.0) as u64),
        draw.derivative_warnings,
    ])
}

fn shader(profile: &ShaderProfile, frame: &Frame, texts: &mut Texts) -> Value {
    let shader = &frame.shaders[profile.shader.0];
    let sources = source::embedded(&shader.spirv);
    let files = profile.files.iter().map(
        |name| json!({ "name": name, "text": sources.get(name).map(|text| texts.index(text)) }),
    );
    let files = Vec::from_iter(files);
    let lines = profile.lines.iter().map(|line| {
        let fragsim_sim::LineProfile { instructions, lane_slots, lanes_active, lanes_live, .. } =
            line;
        json!([
            line.file,
            line.line,
            line.issue_cycles,
            instructions,
            lane_slots,
            lanes_active,
            lanes_live
        ])
    });
    json!({
        "name": shader.name,
        "draws": profile.draws,
        "files": files,
        "listing": texts.index(&profile.listing),
        "lines": Vec::from_iter(lines),
    })
}
