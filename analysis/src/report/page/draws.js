// The table of draws.

import { drawName, drawNumber, passName, report, share, sum } from "./data.js";
import { bar, compact, counted, fileName, grouped, make, note, part, percent } from "./dom.js";
import { sentence, span, warningText } from "./dom.js";

/**
 * @typedef {object} Draw
 * @property {import("./data.js").Place} place
 * @property {number} index In its pass.
 * @property {number} order Among the draws in view.
 * @property {string} name
 * @property {Record<string, number>} counts
 * @property {number[]} wastes Lane slots, in the order of `WASTES`.
 *
 * @typedef {object} Column
 * @property {string} label
 * @property {(draw: Draw) => number | string} key
 * @property {(draw: Draw) => HTMLElement} cell
 * @property {string} [kind] The class that gives its colour.
 * @property {boolean} [ascends] Whether it sorts upwards first.
 */

const ROWS_AT_ONCE = 200;
const LANE_WASTES = ["helper", "diverged", "retired", "empty"];
const FRAGMENT_WASTES = ["discarded", "culled_late", "overwritten"];
const WASTES = [...LANE_WASTES, ...FRAGMENT_WASTES];

/** @type {(label: string, key: (draw: Draw) => number, kind?: string) => Column} */
function countColumn(label, key, kind) {
  const cell = (/** @type {Draw} */ draw) =>
    make(
      "td",
      { title: grouped(key(draw)), className: key(draw) ? "" : "note" },
      compact(Math.round(key(draw))),
    );
  return { label, key, cell, kind };
}

/** @type {Column} */
const wastedColumn = {
  label: "Wasted",
  key: ({ wastes }) => sum(wastes),
  cell: ({ wastes }) => {
    const segments = bar(WASTES.map((kind, index) => [kind, share(wastes[index], mostWasted)]));
    const total = span("number", compact(Math.round(sum(wastes))));
    return make("td", { title: grouped(sum(wastes)) }, span("measure", total, segments));
  },
};

/** @type {Column[]} */
const COLUMNS = [
  {
    label: "#",
    key: ({ order }) => order,
    cell: (draw) => make("td", { className: "note" }, numberInView(draw)),
    ascends: true,
  },
  { label: "Draw", key: ({ name }) => name, cell: nameCell, ascends: true },
  countColumn("Cycles", ({ counts }) => counts.cycles),
  {
    label: "Live",
    key: (draw) => liveShare(draw) ?? -1,
    cell: (draw) => make("td", {}, percent(liveShare(draw))),
  },
  wastedColumn,
  ...WASTES.map((kind, index) => {
    const label = sentence(kind) + (LANE_WASTES.includes(kind) ? "" : "*");
    return countColumn(label, ({ wastes }) => wastes[index], kind);
  }),
];

/** @type {Draw[]} */
let draws = [];
/** @type {?Draw} */
let chosenDraw = null;
/** @type {(draw: ?Draw) => void} */
let onChoice = () => {};
let sorting = { column: wastedColumn, ascends: false };
let rowLimit = ROWS_AT_ONCE;
let mostWasted = 0;
let hasSeveralFrames = false;

/** @type {(draw: Draw) => ?number} */
const liveShare = ({ counts }) => share(counts.lanes_live, counts.lane_slots);

/** @param {Draw} draw */
function numberInView({ place: { frame, pass }, index }) {
  return `${hasSeveralFrames ? `${frame.number}/` : ""}${drawNumber(pass, index)}`;
}

/** @param {Draw} draw */
function nameCell({ name, place, index }) {
  const [, , , , warnings] = place.pass.draws[index];
  const flag = warnings.length
    ? [make("span", { className: "flag", title: "Derivative warnings" }, "!")]
    : [];
  return make("td", { className: "name", title: name }, ...flag, name);
}

/**
 * @param {import("./data.js").Scope} scope
 * @param {(draw: ?Draw) => void} tell Called when a draw is chosen or let go.
 */
export function showDraws({ places }, tell) {
  let order = 0;
  draws = places.flatMap((place) =>
    place.pass.draws.map(([, , , values], index) => {
      const counts = Object.fromEntries(
        report.drawCounters.map((counted, at) => [counted, values[at]]),
      );
      const slotsEach = share(counts.lanes_live, counts.fragments_shaded) ?? 0;
      const wastes = [
        ...LANE_WASTES.map((kind) => counts[`lanes_${kind}`]),
        ...FRAGMENT_WASTES.map((kind) => slotsEach * counts[`fragments_${kind}`]),
      ];
      return { place, index, order: order++, name: drawName(place.pass, index), counts, wastes };
    }),
  );
  hasSeveralFrames = places.some(({ frame }) => frame !== places[0].frame);
  mostWasted = draws.reduce((most, { wastes }) => Math.max(most, sum(wastes)), 0);
  [chosenDraw, onChoice, rowLimit] = [null, tell, ROWS_AT_ONCE];
  showRows();
  showDetails();
}

function showRows() {
  const { column, ascends } = sorting;
  part("thead", "draw-headings")
    .querySelectorAll("th")
    .forEach((heading, index) => {
      heading.ariaSort = COLUMNS[index] !== column ? null : ascends ? "ascending" : "descending";
    });
  const wanted = part("input", "draw-filter").value.toLowerCase();
  const names = new Intl.Collator("en", { numeric: true });
  const listed = draws
    .filter(({ name }) => name.toLowerCase().includes(wanted))
    .map((draw) => ({ draw, key: column.key(draw) }))
    .sort(({ key: a }, { key: b }) => {
      const order = typeof a === "string" ? names.compare(a, String(b)) : a - Number(b);
      return ascends ? order : -order;
    });
  part("tbody", "draw-rows").replaceChildren(
    ...listed.slice(0, rowLimit).map(({ draw }) => drawRow(draw)),
  );
  const more = part("button", "more-draws");
  more.hidden = listed.length <= rowLimit;
  more.textContent = `Show more of ${counted(listed.length, "draw")}`;
}

/** @param {Draw} draw */
function drawRow(draw) {
  const cells = COLUMNS.map(({ cell }) => cell(draw));
  const row = make("tr", { tabIndex: 0, className: draw === chosenDraw ? "chosen" : "" }, ...cells);
  row.onclick = () => {
    chosenDraw = draw === chosenDraw ? null : draw;
    document.querySelector("#draw-rows .chosen")?.classList.remove("chosen");
    row.classList.toggle("chosen", chosenDraw !== null);
    showDetails();
    onChoice(chosenDraw);
  };
  row.onkeydown = (event) => {
    const next = {
      Enter: row,
      ArrowDown: row.nextElementSibling,
      ArrowUp: row.previousElementSibling,
    }[event.key];
    if (!(next instanceof HTMLElement)) return;
    event.preventDefault();
    next.focus();
    next.click();
  };
  return row;
}

function showDetails() {
  const details = part("div", "draw-details");
  if (!chosenDraw)
    return details.replaceChildren(
      note("Choose a draw to highlight its pixels and open its shader."),
    );
  const { place, index, counts } = chosenDraw;
  const [, limiter, placement, , warnings] = place.pass.draws[index];
  const { reject, update, reason } = JSON.parse(report.texts[placement]);
  const facts = [
    [
      "Place",
      `draw ${drawNumber(place.pass, index)} of frame ${place.frame.number}, in pass ${passName(place)}`,
    ],
    ["Time", `${counted(counts.cycles, "cycle")}${limiter ? `, limited by ${limiter}` : ""}`],
    [
      "Work",
      `${counted(counts.triangles, "triangle")}, ${counted(counts.fragments_shaded, "shaded fragment")}`,
    ],
    [
      "Depth",
      reason === "no_test"
        ? "no test"
        : `reject ${reject}, update ${update} (${reason.replaceAll("_", " ")})`,
    ],
  ].flatMap(([term, text]) => [make("dt", {}, term), make("dd", {}, text)]);
  const cautions = warnings.map((warning) => {
    const where = fileName(warning.file) + (warning.line ? `:${warning.line}` : "");
    return make("p", { className: "warning" }, `${where}: ${warningText(warning)}`);
  });
  const unmapped = place.pass.footprints
    ? []
    : [note("This pass has no heatmaps, so its pixels are not known.")];
  details.replaceChildren(
    make("h3", {}, drawName(place.pass, index)),
    make("dl", {}, ...facts),
    ...cautions,
    ...unmapped,
  );
}

const drawHeadings = COLUMNS.map((column) => {
  const onclick = () => {
    sorting = {
      column,
      ascends: sorting.column === column ? !sorting.ascends : Boolean(column.ascends),
    };
    showRows();
  };
  const swatch = column.kind ? [span(`swatch ${column.kind}`)] : [];
  return make("th", { scope: "col" }, make("button", { onclick }, column.label), ...swatch);
});
part("thead", "draw-headings").append(make("tr", {}, ...drawHeadings));
part("input", "draw-filter").oninput = showRows;
part("button", "more-draws").onclick = () => {
  rowLimit *= 2;
  showRows();
};
