// Changing values. Requests go one at a time, so an old answer never undoes a new change.

import { asFailure, ask, repeat, sleep } from "./api.js";
import { toast } from "./dom.js";
import { isAwake, state, update, whenever } from "./state.js";

const THROTTLE_MS = 80;

/** What the box has yet to confirm. @type {Map<string, unknown>} */
const wanted = new Map();
/** Points that were refused alone. They are tried again with the next such, as `ground` needs `ground_metres`. */
const held = new Map();
/** @type {Promise<unknown>} */
let queue = Promise.resolve();

/** @type {<T>(job: () => Promise<T>) => Promise<T>} */
function inTurn(job) {
  const done = queue.then(job);
  queue = done.catch(() => {});
  return done;
}

/** Gives why it failed, or nothing. @type {(path: string, method: string, body: object) => Promise<string>} */
async function send(path, method, body) {
  try {
    state.values = await ask(path, { method, body: JSON.stringify(body) });
    return "";
  } catch (error) {
    return asFailure(error).message;
  }
}

/** The values of the function in use, each once. @param {Settings} operator */
export function specsOf(operator) {
  const values = operator.functions.find(({ name }) => name === operator.function)?.values ?? [];
  return [...new Map(values.map((spec) => [spec.key, spec])).values()];
}

export const allSpecs = () => state.values?.operators.flatMap(specsOf) ?? [];

/** @param {string} key */
const specOf = (key) => allSpecs().find((spec) => spec.key === key);

/** A command's key may leave out the function. @param {string} key */
export const commandKeys = (key) => [key, key.replace(/\..*\./, ".")];

/** @type {(key: string) => unknown} */
export function current(key) {
  const [steered, shared] = commandKeys(key).map((one) => state.stats?.steered[one]);
  return wanted.get(key) ?? held.get(key) ?? steered ?? shared ?? specOf(key)?.value;
}

/** @param {string} key */
export const isHeld = (key) => held.has(key);

async function flush() {
  const changes = [...wanted];
  if (!changes.length) return;
  const points = changes.filter(([key]) => specOf(key)?.type === "points");
  const patch = (/** @type {[string, unknown][]} */ all) => send("api/values", "PATCH", Object.fromEntries(all));
  for (const [key] of points) held.delete(key);
  const refusal = await patch(changes);
  const areTaken = refusal && points.length && held.size && !(await patch([...held, ...changes]));
  if (areTaken) held.clear();
  else if (refusal) for (const [key, value] of points) held.set(key, value);
  for (const [key, value] of changes) if (wanted.get(key) === value) wanted.delete(key);
  toast(areTaken ? "" : refusal);
  update({ edits: state.edits + 1 });
  await sleep(THROTTLE_MS);
}

/** @type {(key: string, value: unknown) => void} */
export function change(key, value) {
  wanted.set(key, value);
  update({ edits: state.edits + 1 });
  inTurn(flush);
}

/** Gives why it failed, or nothing. @param {"save" | "revert"} verb */
export const conclude = (verb) =>
  inTurn(async () => {
    held.clear();
    const refusal = await send(`api/${verb}`, "POST", {});
    update({ edits: state.edits + 1 });
    return refusal;
  });

// Someone else may be changing them too.
whenever(
  () => isAwake() && (state.tab === "controls" || !!state.view.draw),
  (_, signal) =>
    repeat(signal, 3000, () =>
      inTurn(async () => update({ values: await ask("api/values", { signal }), edits: state.edits + 1 })),
    ),
);

whenever(
  () => state.graph,
  () => held.clear(),
);
