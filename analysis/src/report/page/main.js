// Chooses the frames and passes in view, and ties the sections together.

import { counter, passName, report, sum } from "./data.js";
import { counted, make, note, part } from "./dom.js";
import { showDraws } from "./draws.js";
import { showOverview } from "./overview.js";
import { showPipeline } from "./pipeline.js";
import { openShaderOf, showShaders } from "./shaders.js";
import { showInViewer } from "./viewer.js";

// The first option of each is "All".
const [frameChoice, passChoice] = ["frame", "pass"].map((id) => part("select", id));

/** @type {(totals: import("./data.js").Totals) => number} */
const cyclesOf = (totals) => counter(totals, "cycles") ?? 0;

/** @returns {import("./data.js").FrameData | undefined} */
const chosenFrame = () =>
  report.frames[report.frames.length === 1 ? 0 : frameChoice.selectedIndex - 1];

function listPasses() {
  const frame = chosenFrame();
  const options = frame?.passes?.map(
    (pass) =>
      new Option(`${passName({ frame, pass })}: ${counted(cyclesOf(pass.totals), "cycle")}`),
  );
  passChoice.replaceChildren(new Option("All"), ...(options ?? []));
  part("label", "pass-choice").hidden = (options?.length ?? 0) < 2;
  showScope();
}

/** @param {import("./data.js").FrameData[]} frames Those in view. */
function showNotices(frames) {
  const { cautions, notes } = frames.length === report.frames.length ? report : frames[0];
  const detailed = counted(report.frames.filter(({ passes }) => passes).length, "frame");
  const brief = `Pictures, draws, histograms and shaders cover only the first ${detailed}, and the counters all. --frames chooses others.`;
  const lines = [
    ...cautions.map((text) => make("p", { className: "warning" }, text)),
    ...notes.map((text) => make("p", {}, text)),
    ...(frames.some(({ passes }) => !passes) ? [note(brief)] : []),
  ];
  part("section", "notices").replaceChildren(...lines);
  part("section", "notices").hidden = lines.length === 0;
}

function showScope() {
  const onlyFrame = chosenFrame();
  const onlyPass = onlyFrame?.passes?.[passChoice.selectedIndex - 1];
  const frames = onlyFrame ? [onlyFrame] : report.frames;
  const places = frames.flatMap((frame) =>
    (onlyPass ? [onlyPass] : (frame.passes ?? [])).map((pass) => ({ frame, pass })),
  );
  const drawCount = onlyPass?.draws.length ?? sum(frames.map((frame) => frame.drawCount));
  const scope = { totals: (onlyPass ?? onlyFrame ?? report).totals, drawCount, places };
  // The longest pass that has heatmaps.
  const [longest] = [...(frames[0].passes ?? [])].sort(
    (a, b) => b.maps.length - a.maps.length || cyclesOf(b.totals) - cyclesOf(a.totals),
  );
  const atRest = { frame: frames[0], pass: onlyPass ?? longest };
  showNotices(frames);
  showOverview(scope);
  showPipeline(scope);
  showShaders(scope);
  showInViewer(atRest);
  showDraws(scope, (draw) => {
    showInViewer(draw ? { ...draw.place, draw: draw.index } : atRest);
    if (draw) openShaderOf(draw.place.pass, draw.index);
  });
}

document.title = part("h1", "title").textContent = `${report.trace} on ${report.configName}`;
part("pre", "config").textContent = report.config;
part("footer", "version").textContent = `Simulated by fragsim ${report.version}`;
part("label", "frame-choice").hidden = report.frames.length < 2;
frameChoice.append(
  new Option("All"),
  ...report.frames.map(
    ({ number, totals }) => new Option(`${number}: ${counted(cyclesOf(totals), "cycle")}`),
  ),
);
frameChoice.onchange = listPasses;
passChoice.onchange = showScope;
listPasses();
