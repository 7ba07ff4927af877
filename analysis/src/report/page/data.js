// The data that `data.rs` puts in the page, and the part of it that is in view.

/**
 * @typedef {object} Report
 * @property {string} version
 * @property {string} trace
 * @property {string} configName
 * @property {string} config
 * @property {{name: string, unit: string, meaning: string, stage: ?string}[]} counters
 * @property {string[]} drawCounters
 * @property {[label: string, counter: string, meaning: string][]} headlines
 * @property {[label: string, counter: string][]} funnel
 * @property {number[]} palette Red, green and blue for each colour.
 * @property {Totals} totals
 * @property {string[]} cautions What the numbers lack.
 * @property {string[]} notes How far the pictures are from others.
 * @property {FrameData[]} frames
 * @property {Record<string, string>} texts What other fields name by key.
 *
 * @typedef {object} Totals
 * @property {(?number)[]} values In the order of the report's counters.
 * @property {?[stage: string, busyShare: number]} limiter
 *
 * @typedef {object} FrameData
 * @property {number} number
 * @property {Totals} totals
 * @property {number} drawCount
 * @property {string[]} cautions
 * @property {string[]} notes
 * @property {?{size: number[], step: number, exact: boolean, url: string}} picture
 * @property {?Pass[]} passes Only the first frames of a long run have them.
 *
 * @typedef {object} Pass
 * @property {string} name
 * @property {number[]} size
 * @property {Totals} totals
 * @property {Bin[]} latency
 * @property {Bin[]} occupancy
 * @property {Heatmap[]} maps
 * @property {?{step: number, runs: string}} footprints
 * @property {[name: string, limiter: ?string, placement: string, values: number[], Warning[],
 *   number: number][]} draws
 * @property {Profile[]} shaders
 *
 * @typedef {object} Heatmap
 * @property {string} name
 * @property {string} unit
 * @property {string} meaning
 * @property {string} file
 * @property {Scale} range
 * @property {?number[]} extremes
 * @property {number} step It holds every such pixel of every such row.
 * @property {string} packed
 *
 * @typedef {object} Profile
 * @property {string} name
 * @property {number[]} draws
 * @property {{name: string, text: ?string}[]} files
 * @property {string} listing
 * @property {number[][]} lines File, line, cycles, instructions, then all, active and live slots.
 *
 * @typedef {[low: number, high: number, warps: number]} Bin
 * @typedef {{low: number, high: number, logarithmic: boolean}} Scale
 * @typedef {{file: string, line: number, operation: string, scope: string,
 *   after_terminate: boolean, quads: number}} Warning
 * @typedef {{frame: FrameData, pass: Pass}} Place
 * @typedef {{totals: Totals, drawCount: number, places: Place[]}} Scope The passes in view.
 */

/** @type {Report} */
export const report = JSON.parse(document.getElementById("data")?.textContent ?? "");

const counterIndices = new Map(report.counters.map(({ name }, index) => [name, index]));

/** @type {(totals: Totals, name: string) => ?number} */
export const counter = (totals, name) => totals.values[counterIndices.get(name) ?? -1] ?? null;

/** @type {(part: ?number, whole: ?number) => ?number} */
export const share = (part, whole) => (whole ? (part ?? 0) / whole : null);

/** @type {(numbers: number[]) => number} */
export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** @type {(place: Place) => string} */
export const passName = ({ frame, pass }) => `${frame.passes?.indexOf(pass)} ${pass.name}`.trim();

/** @type {(pass: Pass, index: number) => number} A draw's number, counted through its frame. */
export const drawNumber = (pass, index) => pass.draws[index][5];

/** @type {(pass: Pass, index: number) => string} */
export const drawName = (pass, index) => pass.draws[index][0] || `draw ${drawNumber(pass, index)}`;
