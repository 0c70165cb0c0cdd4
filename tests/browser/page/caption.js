// The words round the picture.

const show = (id, text) => (document.getElementById(id).textContent = text);
const number = (value) => value.toLocaleString("en");
const faults = new Set();
/** The milliseconds of recent steps, with sleep on and off. */
const times = { on: [], off: [] };
const FRAMES_A_MEAN = 30;
/** A lasting fault may come with new numbers in each step. */
const MOST_FAULTS = 8;

export function showAdapter(isSoftware) {
  const warning = "This adapter is a software driver. Its times say nothing of a GPU's.";
  show("adapter", isSoftware ? warning : "");
}

export function showCensus(census, maySleep, bodies, steps) {
  const counts = maySleep ? census : { awake: "all", checking: 0, asleep: 0 };
  for (const state of ["awake", "checking", "asleep"]) show(state, number(counts[state]));
  show("progress", `${number(bodies)} bodies, step ${number(steps)}`);
  for (const fault of census.faults) if (faults.size < MOST_FAULTS) showFault(fault);
}

/** `clock` says what the time was taken on. */
export function showTime(milliseconds, maySleep, clock) {
  const recent = maySleep ? times.on : times.off;
  if (recent.push(milliseconds) > FRAMES_A_MEAN) recent.shift();
  const mean = (list) => list.reduce((sum, time) => sum + time) / list.length;
  const parts = Object.entries(times)
    .filter(([, list]) => list.length > 0)
    .map(([sleep, list]) => `${mean(list).toFixed(1)} ms with sleep ${sleep}`);
  show("time", `A step last took ${parts.join(" and ")}, ${clock}.`);
}

export function showFault(text) {
  show("faults", [...faults.add(text)].join("\n"));
}
