// The picture or a heatmap, with the chosen draw's pixels picked out.

import { drawNumber, passName, report } from "./data.js";
import { drawRuns, mapValues } from "./decode.js";
import { compact, make, part, rounded, sentence, span } from "./dom.js";

/** @typedef {import("./data.js").Scale} Scale */
/** @typedef {import("./data.js").Heatmap} Heatmap */
/** @typedef {{frame: import("./data.js").FrameData, pass?: import("./data.js").Pass, draw?: number}} Shown */

const PICTURE = "picture";
const COLORS = report.palette.length / 3;
/** The palette, as the pixels of a canvas. */
const colorPixels = new Uint32Array(
  Uint8Array.from({ length: 4 * COLORS }, (_, at) =>
    at % 4 === 3 ? 255 : report.palette[at - (at >> 2)],
  ).buffer,
);

const view = part("canvas", "view");
const [lowInput, highInput, logInput] = ["low", "high", "logarithmic"].map((id) =>
  part("input", id),
);

/** @type {Shown} */
let shown = { frame: report.frames[0] };
let chosenLayer = PICTURE;
/** A range that was set by hand holds across frames and passes, so that they can be compared. */
const chosenScales = /** @type {Map<string, Scale>} */ (new Map());
/** @type {?{map: Heatmap, values: Float32Array, width: number}} */
let decoded = null;
let paintings = 0;

/** @param {Shown} what */
export function showInViewer(what) {
  shown = what;
  paint();
}

/** The layer in view: the chosen one, if this pass has it. */
function layers() {
  const { frame, pass, draw } = shown;
  // The picture is no backdrop for a draw into a target of another size.
  const fits =
    draw === undefined || !pass?.footprints || String(pass.size) === String(frame.picture?.size);
  const names = [
    ...(frame.picture && fits ? [PICTURE] : []),
    ...(pass?.maps ?? []).map(({ name }) => name),
  ];
  const current = names.includes(chosenLayer) ? chosenLayer : names[0];
  return { names, current, map: pass?.maps.find(({ name }) => name === current) };
}

async function paint() {
  const painting = ++paintings;
  const { frame, pass } = shown;
  const { names, current, map } = layers();
  view.ariaBusy = "true";
  showTabs(names, current);
  part("div", "range").hidden = !map;
  const hint =
    shown.draw !== undefined && pass?.footprints
      ? `Draw ${drawNumber(pass, shown.draw)} is highlighted; choose it again to clear that. `
      : "";
  part("p", "caption").textContent = hint + caption(map);

  /** @type {?CanvasImageSource} */
  let image = null;
  if (map && pass) {
    const values = decoded?.map === map ? decoded.values : await mapValues(map);
    if (painting !== paintings) return;
    const scale = chosenScales.get(map.name) ?? map.range;
    decoded = { map, values, width: Math.ceil(pass.size[0] / map.step) };
    image = colored(values, decoded.width, scale);
    showLegend(map, scale);
  } else if (frame.picture) {
    image = make("img", { src: frame.picture.url });
    await image.decode();
    if (painting !== paintings) return;
  }
  [view.width, view.height] = (map ? pass?.size : frame.picture?.size) ?? [0, 0];
  if (image) stretch(view, image, (map ?? frame.picture)?.step ?? 1);
  highlight();
  const preview = Object.assign(part("canvas", "preview"), {
    width: view.width,
    height: view.height,
  });
  if (image) stretch(preview, view, 1);
  for (const canvas of [view, preview]) {
    canvas.classList.toggle("magnified", canvas.width < canvas.clientWidth / 1.5);
  }
  view.ariaBusy = "false";
}

/** @type {(names: string[], current: string) => void} */
function showTabs(names, current) {
  const tabs = part("div", "layers");
  if (tabs.dataset.names !== String(names)) {
    const tab = (/** @type {string} */ value) => {
      const onclick = () => {
        chosenLayer = value;
        paint();
      };
      return make("button", { value, onclick }, sentence(value));
    };
    tabs.replaceChildren(...names.map(tab));
    tabs.dataset.names = String(names);
  }
  tabs
    .querySelectorAll("button")
    .forEach((tab) => (tab.ariaPressed = String(tab.value === current)));
}

/** @param {{step: number}} image */
const thinned = ({ step }) => (step > 1 ? ` One pixel in ${step}×${step} is shown.` : "");

/** @param {Heatmap} [map] */
function caption(map) {
  const { frame, pass } = shown;
  if (map && pass) {
    const where = frame.passes?.length !== 1 ? `, pass ${passName({ frame, pass })}` : "";
    const blank = map.extremes ? "" : " It is undefined everywhere.";
    return `Frame ${frame.number}${where}. ${map.meaning}${blank}${thinned(map)} Exact values: ${map.file}.npy`;
  }
  const picture = frame.picture
    ? `Frame ${frame.number}, ${frame.picture.size.join("×")}${frame.picture.exact ? "" : ", compressed for this page"}.${thinned(frame.picture)}`
    : `The page holds no picture of frame ${frame.number}.`;
  const unmapped = pass?.draws.length && !pass.maps.length;
  const advice =
    " Heatmaps are kept for the first frames' busiest passes; choose others with --maps and --frames.";
  return picture + (unmapped ? advice : "");
}

/** @type {(canvas: HTMLCanvasElement, image: HTMLImageElement | HTMLCanvasElement, step: number) => void} */
function stretch(canvas, image, step) {
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.imageSmoothingEnabled = false;
  context.drawImage(image, 0, 0, image.width * step, image.height * step);
}

/** @type {(pixels: Uint32Array<ArrayBuffer>, width: number) => HTMLCanvasElement} */
function canvasOf(pixels, width) {
  const canvas = make("canvas", { width, height: pixels.length / width });
  canvas
    .getContext("2d")
    ?.putImageData(new ImageData(new Uint8ClampedArray(pixels.buffer), width), 0, 0);
  return canvas;
}

/** @type {(values: Float32Array, width: number, scale: Scale) => HTMLCanvasElement} */
function colored(values, width, { low, high, logarithmic }) {
  const warp = logarithmic ? Math.log : Number;
  const [start, perUnit] = [warp(low), (COLORS - 1) / (warp(high) - warp(low))];
  const pixels = new Uint32Array(values.length);
  for (let at = 0; at < values.length; at++) {
    const value = Math.min(Math.max(values[at], low), high);
    if (!Number.isNaN(value)) pixels[at] = colorPixels[Math.round((warp(value) - start) * perUnit)];
  }
  return canvasOf(pixels, width);
}

/** Veils the other pixels and outlines the draw's. A small draw also gets a ring around it. */
function highlight() {
  const { pass, draw } = shown;
  if (draw === undefined || !pass?.footprints) return;
  const [VEIL, OUTLINE] = [0xc0140e0a, 0xff3c9bff];
  const { step, runs } = pass.footprints;
  const [width, height] = pass.size.map((side) => Math.ceil(side / step));
  const inside = new Uint8Array(width * height);
  drawRuns(runs, draw).forEach(([start, end]) => inside.fill(1, start, end));
  const pixels = new Uint32Array(inside.length);
  const reach = Math.ceil(width / 640);
  let [left, top, right, bottom] = [width, height, -1, -1];
  for (let y = 0, at = 0; y < height; y++) {
    for (let x = 0; x < width; x++, at++) {
      if (inside[at]) {
        [left, right] = [Math.min(left, x), Math.max(right, x)];
        [top, bottom] = [Math.min(top, y), y];
        continue;
      }
      const beside =
        (x >= reach && inside[at - reach]) || (x + reach < width && inside[at + reach]);
      pixels[at] =
        beside || inside[at - reach * width] || inside[at + reach * width] ? OUTLINE : VEIL;
    }
  }
  stretch(view, canvasOf(pixels, width), step);
  const context = view.getContext("2d");
  const radius = view.width / 30;
  if (context && right >= 0 && Math.max(right - left + 1, bottom - top + 1) * step < radius) {
    Object.assign(context, { strokeStyle: "#ff9b3c", lineWidth: radius / 12 });
    context.arc(
      ((left + right + 1) * step) / 2,
      ((top + bottom + 1) * step) / 2,
      radius,
      0,
      2 * Math.PI,
    );
    context.stroke();
  }
}

/** @type {(map: Heatmap, scale: Scale) => void} */
function showLegend({ unit, extremes }, { low, high, logarithmic }) {
  const ticks = [0, 0.25, 0.5, 0.75, 1].map((along) =>
    compact(logarithmic ? low * (high / low) ** along : low + (high - low) * along),
  );
  if (extremes && extremes[0] < low) ticks[0] = `≤ ${ticks[0]}`;
  if (extremes && extremes[1] > high) ticks[4] = `≥ ${ticks[4]}`;
  part("div", "ticks").replaceChildren(...ticks.map((tick) => span("", tick)));
  part("span", "unit").textContent = unit;
  for (const [input, value] of /** @type {const} */ ([
    [lowInput, low],
    [highInput, high],
  ])) {
    if (input !== document.activeElement) input.value = String(Number(value.toPrecision(4)));
    input.ariaInvalid = "false";
  }
  logInput.checked = logarithmic;
}

/** @param {Scale} scale */
function chooseScale(scale) {
  const { map } = layers();
  // A logarithmic scale cannot start at zero.
  if (scale.logarithmic && scale.low <= 0) scale.low = Math.min(1, scale.high / 100);
  const isValid = scale.low < scale.high;
  lowInput.ariaInvalid = highInput.ariaInvalid = String(!isValid);
  if (!map || !isValid) return;
  chosenScales.set(map.name, scale);
  paint();
}

/** @param {MouseEvent} event */
function pixelText({ offsetX, offsetY }) {
  // The canvas is centred in its box, and keeps its shape.
  const zoom = Math.min(view.clientWidth / view.width, view.clientHeight / view.height);
  let x = Math.floor((offsetX - view.clientWidth / 2) / zoom + view.width / 2);
  let y = Math.floor((offsetY - view.clientHeight / 2) / zoom + view.height / 2);
  if (x < 0 || y < 0 || x >= view.width || y >= view.height) return "";
  if (!decoded || decoded.map !== layers().map) return `${x}, ${y}`;
  const { map, values, width } = decoded;
  [x, y] = [x, y].map((at) => Math.floor(at / map.step));
  const value = values[y * width + x];
  const about = Number.isInteger(value) && value <= 256 ? "" : "≈ ";
  const text = Number.isNaN(value) ? "undefined" : `${about}${rounded(value)} ${map.unit}`;
  return `${x * map.step}, ${y * map.step}: ${text}`;
}

stretch(Object.assign(part("canvas", "ramp"), { width: COLORS }), canvasOf(colorPixels, COLORS), 1);
part("div", "range").oninput = () =>
  chooseScale({
    low: lowInput.valueAsNumber,
    high: highInput.valueAsNumber,
    logarithmic: logInput.checked,
  });
part("button", "whole-range").onclick = () => {
  const [low, high] = layers().map?.extremes ?? [0, 1];
  chooseScale({ low, high: high > low ? high : low + 1, logarithmic: logInput.checked });
};
view.addEventListener("mousemove", (event) => (part("output", "readout").value = pixelText(event)));
view.addEventListener("mouseleave", () => (part("output", "readout").value = ""));
