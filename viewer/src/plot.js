// What the charts share.

import uPlot from "uplot";

/** @type {uPlot.Axis} */
export const AXIS = {
  stroke: "#5b6675",
  font: "12px system-ui, sans-serif",
  labelFont: "12px system-ui, sans-serif",
  grid: { stroke: "#0000000f", width: 1 },
  ticks: { show: false },
};

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {number | null} value */
export function compact(value) {
  return value === null ? "" : COMPACT.format(value);
}

/**
 * A chart that follows its container's width.
 * @param {HTMLElement} container
 * @param {Omit<uPlot.Options, "width">} options
 * @param {uPlot.AlignedData} data
 */
export function plotIn(container, options, data) {
  const plot = new uPlot({ ...options, width: container.clientWidth }, data, container);
  new ResizeObserver(() => {
    plot.setSize({ width: container.clientWidth, height: options.height });
  }).observe(container);
  return plot;
}
