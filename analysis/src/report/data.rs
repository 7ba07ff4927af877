//! The page's numbers and text, with null in the place of each picture, map and set of footprints.

use super::heatmap;
use crate::run::{DrawResult, FUNNEL, FrameResult, HEADLINES, PassResult, Run, stage_name};
use crate::trace::LeftOut;
use crate::{Result, config, shader_source};
use fragsim_sim::{Config, ShaderProfile, Stats, counters};
use fragsim_trace::Frame;
use serde_json::{Value, json};
use std::collections::{BTreeMap, HashMap};

const CAUSES_SHOWN: usize = 20;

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

/// Texts that recur, such as a shader's source in every frame, are held once and named by a hash.
pub type Texts = BTreeMap<String, String>;

fn key(text: &str, texts: &mut Texts) -> String {
    let key = &blake3::hash(text.as_bytes()).to_hex()[..12];
    texts.entry(key.into()).or_insert_with(|| text.into());
    key.into()
}

/// A frame with its passes and draws.
pub fn detailed_frame(result: &FrameResult, frame: &Frame, texts: &mut Texts) -> Value {
    let mut data = brief_frame(result);
    data["passes"] = result.passes.iter().map(|result| pass(result, frame, texts)).collect();
    data
}

fn brief_frame(frame: &FrameResult) -> Value {
    let left_out = LeftOut::by_cause([(frame.number, &frame.left_out)]);
    json!({
        "number": frame.number,
        "totals": totals(&frame.totals),
        "drawCount": frame.draws().count(),
        "cautions": LeftOut::cautions(&left_out, false, CAUSES_SHOWN),
        "notes": frame.picture_notes(),
        "picture": null,
        "passes": null,
    })
}

/// `detailed` holds the data of the first frames, by index.
pub fn of(
    run: &Run,
    mut detailed: HashMap<usize, Value>,
    texts: Texts,
    config: &Config,
    config_name: &str,
) -> Result<Value> {
    let frames = (run.frames.iter().enumerate())
        .map(|(index, frame)| detailed.remove(&index).unwrap_or_else(|| brief_frame(frame)));
    let catalogue = counters().iter().map(|counter| {
        let stage = counter.name.strip_suffix(".busy_cycles").map(stage_name);
        json!({ "name": counter.name, "unit": counter.unit, "meaning": counter.meaning, "stage": stage })
    });
    let mut data = json!({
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
        "cautions": LeftOut::cautions(&run.left_out, run.cut_short, CAUSES_SHOWN),
        "notes": run.picture_notes(),
        "texts": texts,
    });
    data["frames"] = frames.collect();
    Ok(data)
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
        "name": pass.label(),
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
        key(&json!(draw.depth_placement).to_string(), texts),
        DRAW_COUNTERS.map(|name| draw.totals.get(name).unwrap_or(0.0) as u64),
        draw.derivative_warnings,
        draw.number,
    ])
}

fn shader(profile: &ShaderProfile, frame: &Frame, texts: &mut Texts) -> Value {
    let shader = &frame.shaders[profile.shader.0];
    let sources = shader_source::embedded(&shader.spirv);
    let files = profile.files.iter().map(
        |name| json!({ "name": name, "text": sources.get(name).map(|text| key(text, texts)) }),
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
        "listing": key(&profile.listing, texts),
        "lines": Vec::from_iter(lines),
    })
}
