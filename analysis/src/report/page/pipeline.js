// Where each stage's time went, and the histograms of warps.

import { counter, report, share, sum } from "./data.js";
import { compact, counted, grouped, make, note, part, percent, rounded } from "./dom.js";
import { sentence, span } from "./dom.js";
import { counterBar } from "./overview.js";

const STATES = ["busy", "stalled", "blocked", "starved"];
const MOST_COLUMNS = 70;

/** @param {import("./data.js").Scope} scope */
export function showPipeline({ totals, places }) {
  /** @type {Record<"stages" | "units", HTMLElement[]>} */
  const cells = { stages: [], units: [] };
  for (const { name, stage } of report.counters) {
    if (stage === null || counter(totals, name) === null) continue;
    const times = STATES.map((state) => counter(totals, name.replace(".busy_", `.${state}_`)));
    const shares = times.map((time) => share(time, counter(totals, "cycles")));
    const row = counterBar(
      sentence(stage),
      totals,
      name,
      shares[0],
      STATES.map((state, index) => [state, shares[index]]),
    );
    row[0].classList.toggle("limiter", stage === totals.limiter?.[0]);
    cells[times.at(-1) === null ? "units" : "stages"].push(...row);
  }
  for (const [id, rows] of Object.entries(cells)) {
    const headings = ["", "", "busy cycles", "busy"].map((text) => span("number note", text));
    part("div", id).replaceChildren(...headings, ...rows);
  }
  const key = STATES.map((state) => span("", span(`swatch ${state}`), state));
  part("div", "stage-key").replaceChildren(...key);

  const latency = places.flatMap(({ pass }) => pass.latency);
  const occupancy = places.flatMap(({ pass }) => pass.occupancy);
  showHistogram("latency", latency, "Cycles from a warp's launch to its end");
  showHistogram("occupancy", occupancy, "Warps resident in the scheduler at each launch");
}

/**
 * The least of 1, 2, 5, 10, 20 and so on that reaches a number.
 * @param {number} number
 */
function roundStep(number) {
  const power = 10 ** Math.floor(Math.log10(Math.max(number, 1)));
  return power * ([1, 2, 5].find((factor) => factor * power >= number) ?? 10);
}

/** @type {(id: string, bins: import("./data.js").Bin[], axis: string) => void} */
function showHistogram(id, bins, axis) {
  if (bins.length === 0) return part("div", id).replaceChildren(note("No warps to show."));
  bins.sort((a, b) => a[0] - b[0]);
  const total = sum(bins.map(([, , warps]) => warps));
  /** @param {number} rank */
  const quantile = (rank) => {
    let left = rank * total;
    return bins.find(([, , warps]) => (left -= warps) <= 0)?.[1] ?? 0;
  };
  const end = quantile(1) + 1;
  const width = roundStep(end / MOST_COLUMNS);
  const counts = new Array(Math.ceil(end / width)).fill(0);
  // A bin that straddles two columns is shared between them.
  for (const [low, high, warps] of bins) {
    for (let column = Math.floor(low / width); column * width <= high; column++) {
      const overlap = Math.min(high + 1, (column + 1) * width) - Math.max(low, column * width);
      counts[column] += (warps * overlap) / (high + 1 - low);
    }
  }
  const tallest = Math.max(...counts);
  const labelEvery = roundStep(counts.length / 7);
  const columns = counts.map((count, index) => {
    const low = index * width;
    const values = width === 1 ? grouped(low) : `${grouped(low)} to ${grouped(low + width - 1)}`;
    const fill = span(count > 0 ? "fill" : "");
    fill.style.height = `${(100 * count) / tallest}%`;
    const label = span(
      width === 1 ? "tick centred" : "tick",
      index % labelEvery ? "" : compact(low),
    );
    return make("div", { title: `${values}: ${counted(Math.round(count), "warp")}` }, fill, label);
  });
  const marks = `median ${rounded(quantile(0.5))}, 99th percentile ${rounded(quantile(0.99))}`;
  part("div", id).replaceChildren(
    span("note", `${percent(tallest / total)} of warps`),
    make("div", { className: "histogram" }, ...columns),
    note(`${axis}: ${marks}`),
  );
}
