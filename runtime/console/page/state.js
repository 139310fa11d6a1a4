// What the page knows, and work that follows it.

/** @type {State} */
export const state = {
  visible: !document.hidden,
  online: false,
  locked: false,
  failure: "",
  wide: false,
  tab: "graph",
  view: {},
  chosen: "",
  edits: 0,
};

/** @type {(() => void)[]} */
const followers = [];

/** @param {Partial<State>} change */
export function update(change) {
  Object.assign(state, change);
  for (const follow of followers) follow();
}

/**
 * Starts `task` whenever `want` gives something new, and stops it when `want` gives anything else.
 * @template T
 * @param {() => T | undefined | null | false} want
 * @param {(wanted: T, signal: AbortSignal) => unknown} task
 */
export function whenever(want, task) {
  /** @type {unknown} */
  let last;
  let running = new AbortController();
  followers.push(() => {
    const wanted = want();
    if (wanted === last) return;
    last = wanted;
    running.abort();
    running = new AbortController();
    if (wanted) task(wanted, running.signal);
  });
}

export const isAwake = () => state.visible && state.online;

/** A wide page always has the plots. @param {string} panel */
export const isShown = (panel) => state.tab === panel || (state.wide && panel === "plots");

/** @param {string | null | undefined} name */
export const streamCalled = (name) => state.graph?.streams.find((stream) => stream.name === name);

/** The nearest frame that an operator's results come from, which is what their positions are in. @param {string} name */
export function frameBehind(name) {
  const names = new Set([name]);
  for (const next of names) {
    const operator = state.graph?.operators.find((one) => one.name === next);
    const stream = streamCalled(next);
    const isFrame = stream?.type === "frame" && stream.views.includes("picture");
    if (isFrame && operator?.kind !== "copy" && (next !== name || next === state.graph?.camera)) return next;
    if (isFrame && !operator?.inputs.length) return next;
    for (const input of operator?.inputs ?? []) names.add(input.stream);
  }
  return state.graph?.camera;
}
