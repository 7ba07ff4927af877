//! The timeline in the Chrome trace-event format, with a cycle as its microsecond.

use crate::run::{FrameResult, Run};
use crate::{Error, Result};
use fragsim_sim::{Stretch, Track};
use serde::Serialize;
use serde_json::{Value, json};

/// One busy span or warp.
#[derive(Serialize)]
struct Slice<'a> {
    ph: &'static str,
    name: &'a str,
    pid: usize,
    tid: usize,
    ts: f64,
    dur: f64,
    args: Details,
}

#[derive(Serialize)]
struct Details {
    pass: usize,
    draw: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    live_lanes: Option<u32>,
}

/// The file so far. A process is a group of rows, and a thread is a row.
#[derive(Default)]
struct Events {
    json: Vec<u8>,
    process: usize,
    thread: usize,
}

/// Eighths are exact both as floats and as the nanoseconds that viewers count in, so spans that
/// touch cannot come to overlap.
fn rounded(cycles: f64) -> f64 {
    (cycles * 8.0).round() / 8.0
}

impl Events {
    fn push(&mut self, event: &impl Serialize) -> Result<()> {
        self.json.extend(if self.json.is_empty() { &b"\n"[..] } else { b",\n" });
        serde_json::to_writer(&mut self.json, event).map_err(Error::new)
    }

    /// Names the present process or thread, and keeps it in its place.
    fn label(&mut self, kind: &str, name: String) -> Result<()> {
        let (pid, tid) = (self.process, self.thread);
        let event = |what: &str, args: Value| json!({"ph": "M", "name": format!("{kind}_{what}"), "pid": pid, "tid": tid, "args": args});
        self.push(&event("name", json!({ "name": name })))?;
        self.push(&event("sort_index", json!({ "sort_index": tid })))
    }

    /// Viewers take a thread with its process's number for the main one, so no two are the same.
    fn start_group(&mut self, name: String) -> Result<()> {
        self.thread += 1;
        self.process = self.thread;
        self.label("process", name)
    }

    fn row<'a>(
        &mut self,
        name: String,
        frame: &FrameResult,
        stretches: impl IntoIterator<Item = (&'a Stretch, Option<u32>)>,
    ) -> Result<()> {
        self.thread += 1;
        self.label("thread", name)?;
        for (&Stretch { pass, draw, ref cycles }, live_lanes) in stretches {
            let (ts, end) = (rounded(cycles.start), rounded(cycles.end));
            let name = match frame.passes[pass].draws.get(draw) {
                Some(draw) if draw.name.is_empty() => &format!("draw {}", draw.number),
                Some(draw) => &draw.name,
                None => &frame.passes[pass].name,
            };
            if end > ts {
                let (pid, tid, args) =
                    (self.process, self.thread, Details { pass, draw, live_lanes });
                self.push(&Slice { ph: "X", name, pid, tid, ts, dur: end - ts, args })?;
            }
        }
        Ok(())
    }
}

/// Deals a scheduler's warps to the fewest rows in which none overlap.
fn warp_rows(track: &Track) -> Vec<Vec<&(Stretch, u32)>> {
    let mut warps: Vec<_> = track.warps.iter().collect();
    warps.sort_by(|a, b| a.0.cycles.start.total_cmp(&b.0.cycles.start));
    let mut rows: Vec<Vec<&(Stretch, u32)>> = Vec::new();
    for warp in warps {
        let is_free = |last: &&(Stretch, u32)| last.0.cycles.end <= warp.0.cycles.start;
        match rows.iter_mut().find(|row| row.last().is_some_and(is_free)) {
            Some(row) => row.push(warp),
            None => rows.push(vec![warp]),
        }
    }
    rows
}

/// The text of `timeline.json`: for each frame, a group of rows for the stages, and one for each
/// core and for each of several partitions.
pub fn to_json(run: &Run) -> Result<Vec<u8>> {
    let mut events = Events::default();
    for frame in &run.frames {
        for group in frame.timeline.chunk_by(|a, b| (a.core, a.partition) == (b.core, b.partition))
        {
            let name = match (group[0].core, group[0].partition) {
                (Some(core), _) => format!("core {core}"),
                (_, Some(partition)) => format!("partition {partition}"),
                _ => "stages".into(),
            };
            events.start_group(format!("frame {}: {name}", frame.number))?;
            for track in group {
                events.row(
                    track.name.clone(),
                    frame,
                    track.busy.iter().map(|busy| (busy, None)),
                )?;
                for (slot, warps) in warp_rows(track).into_iter().enumerate() {
                    let warps = warps.into_iter().map(|(warp, live)| (warp, Some(*live)));
                    events.row(format!("{}, warp slot {slot}", track.name), frame, warps)?;
                }
            }
        }
    }
    let about = json!({"trace": run.trace, "time": "one microsecond stands for one cycle"});
    let head = format!("{{\"otherData\":{about},\"traceEvents\":[");
    Ok([head.as_bytes(), &events.json, b"\n]}\n"].concat())
}
