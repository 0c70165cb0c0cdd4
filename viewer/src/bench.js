// The page of `bench`: for each case, throughput against body count.

import { element, find, grouped, openReport } from "viewer/dom";
import { AXIS, compact, plotIn } from "viewer/plot";

/**
 * @typedef {object} Row
 * @property {string} case
 * @property {string} backend
 * @property {string} feed
 * @property {number} bodies
 * @property {number} threads
 * @property {number} step_ms
 * @property {boolean} [software]
 * @property {string | null} [peer]
 * @property {number | null} [peer_ms]
 */

/**
 * @typedef {object} DeviceRow
 * @property {string} world
 * @property {string} policy
 * @property {number} bodies
 * @property {number} step_ms
 * @property {boolean} software
 * @property {{peer: string, peer_ms: number}[]} peers
 */

/** @typedef {{line: string, peer: boolean, bodies: number, ms: number}} Point */

const COLOURS = ["#0a58f5", "#e01e26", "#1a9850", "#ff9500", "#8a3ddb", "#00a3b4", "#8c564b"];

/** @param {Row | DeviceRow} row */
function chartOf(row) {
  return "world" in row ? `device: ${row.world}` : row.case;
}

/** @param {Row | DeviceRow} row */
function lineOf(row) {
  const driver = row.software ? " (software driver)" : "";
  if ("world" in row) return `device evaluator, ${row.policy}${driver}`;
  if (row.backend === "gpu") return `gpu, ${row.feed} feed${driver}`;
  return `${row.backend}, ${row.threads} ${row.threads === 1 ? "thread" : "threads"}`;
}

/**
 * @param {Row | DeviceRow} row
 * @returns {Point[]}
 */
function pointsOf(row) {
  const { bodies } = row;
  const points = [{ line: lineOf(row), peer: false, bodies, ms: row.step_ms }];
  for (const { peer, peer_ms } of "world" in row ? row.peers : [row]) {
    if (peer && peer_ms) points.push({ line: peer, peer: true, bodies, ms: peer_ms });
  }
  // A logarithmic scale has no place for zero.
  return points.filter((point) => point.ms > 0 && point.bodies > 0);
}

/**
 * @template Value
 * @param {Value[]} values
 */
function distinct(values) {
  return [...new Set(values)];
}

/**
 * The powers of ten in a range, with their doubles and halves if they are few.
 * @param {number} low
 * @param {number} high
 */
function roundTicks(low, high) {
  const ticks = [];
  for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power++) {
    for (const digit of high / low < 300 ? [1, 2, 5] : [1]) ticks.push(digit * 10 ** power);
  }
  return ticks.filter((tick) => tick >= low && tick <= high);
}

/**
 * @param {HTMLElement} section
 * @param {Point[]} points
 * @param {string[]} everyLine so that a line has one colour in all charts
 */
function chart(section, points, everyLine) {
  const sizes = distinct(points.map((point) => point.bodies)).sort((a, b) => a - b);
  const lines = distinct(points.map((point) => point.line));
  const times = lines.map((line) =>
    sizes.map((size) => points.find((p) => p.line === line && p.bodies === size)?.ms),
  );
  const series = lines.map((label) => {
    const stroke = COLOURS[everyLine.indexOf(label) % COLOURS.length];
    const dash = points.some((point) => point.line === label && point.peer) ? [6, 4] : [];
    return { label, stroke, dash, width: 2, spanGaps: true, points: { show: true, fill: stroke } };
  });
  /** @type {import("uplot").Scale} */
  const logarithmic = { time: false, distr: 3, range: (_, low, high) => [low / 2, high * 2] };
  /** @type {import("uplot").Axis} */
  const axis = {
    ...AXIS,
    splits: (_, __, low, high) => roundTicks(low, high),
    filter: (_, ticks) => ticks,
    values: (_, ticks) => ticks.map(compact),
  };
  plotIn(
    section.appendChild(element("div")),
    {
      height: 320,
      legend: { live: false },
      cursor: { show: false },
      scales: { x: logarithmic, y: logarithmic },
      axes: [
        { ...axis, label: "bodies", size: 30 },
        { ...axis, label: "bodies a second (higher is better)" },
      ],
      series: [{}, ...series],
    },
    [sizes, ...times.map((row) => row.map((ms, at) => (ms ? (1000 * sizes[at]) / ms : null)))],
  );

  /** @type {(tag: "th" | "td", cells: string[]) => HTMLElement} */
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  /** @param {number | undefined} ms */
  const rounded = (ms) => (ms ? String(Number(ms.toPrecision(3))) : "–");
  const table = element(
    "table",
    {},
    row("th", ["ms a step, at this many bodies", ...sizes.map(grouped)]),
    ...lines.map((line, at) => row("td", [line, ...times[at].map(rounded)])),
  );
  section.append(table);
}

const { machine, rows } = /** @type {{machine: string, rows: (Row | DeviceRow)[]}} */ (
  openReport()
);
const main = find("main", HTMLElement);
find("#machine", HTMLElement).textContent = machine;
const everyLine = distinct(rows.flatMap(pointsOf).map((point) => point.line));
for (const name of distinct(rows.map(chartOf))) {
  const points = rows.filter((row) => chartOf(row) === name).flatMap(pointsOf);
  chart(main.appendChild(element("section", {}, element("h2", {}, name))), points, everyLine);
}
main.ariaBusy = "false";
