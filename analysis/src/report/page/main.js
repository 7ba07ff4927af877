// Chooses the frames and passes in view, and ties the sections together.

import { counter, passName, report } from "./data.js";
import { counted, part } from "./dom.js";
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
  const options = frame?.passes.map(
    (pass) =>
      new Option(`${passName({ frame, pass })}: ${counted(cyclesOf(pass.totals), "cycle")}`),
  );
  passChoice.replaceChildren(new Option("All"), ...(options ?? []));
  part("label", "pass-choice").hidden = (options?.length ?? 0) < 2;
  showScope();
}

function showScope() {
  const onlyFrame = chosenFrame();
  const onlyPass = onlyFrame?.passes[passChoice.selectedIndex - 1];
  const frames = onlyFrame ? [onlyFrame] : report.frames;
  const places = frames.flatMap((frame) =>
    (onlyPass ? [onlyPass] : frame.passes).map((pass) => ({ frame, pass })),
  );
  const scope = { totals: (onlyPass ?? onlyFrame ?? report).totals, frame: frames[0], places };
  const [longest] = [...scope.frame.passes].sort((a, b) => cyclesOf(b.totals) - cyclesOf(a.totals));
  const atRest = { frame: scope.frame, pass: onlyPass ?? longest };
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
