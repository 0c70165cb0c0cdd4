// Keeps the step and the chosen body in the page's address, so that a reload or a link leads to them.

/** @import { Named } from "viewer/frame_log" */

export function readAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const step = parseInt(fields.get("step") ?? "");
  return { step: Number.isFinite(step) ? step : undefined, key: fields.get("body") };
}

/**
 * @param {number} step
 * @param {Named | undefined} body
 */
export function writeAddress(step, body) {
  const hash = `#${new URLSearchParams({ step: String(step), ...(body && { body: body.key }) })}`;
  if (hash !== location.hash) history.replaceState(null, "", hash);
}
