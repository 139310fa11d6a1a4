// Staying in touch with the box: its token, its figures, and its restarts.

import { ask, Failure, repeat, useToken } from "./api.js";
import { $, say } from "./dom.js";
import { state, update, whenever } from "./state.js";

const VERSION = 1;
const field = /** @type {HTMLInputElement} */ ($("token"));

function takeFromAddress() {
  // A plus in a token is not a space.
  const fields = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B"));
  const given = fields.get("token");
  state.linked = fields.get("clip");
  if (given !== null) history.replaceState(null, "", location.pathname + location.search);
  useToken(given ?? undefined);
}

/** @param {AbortSignal} signal */
async function poll(signal) {
  if (!state.online) {
    const token = useToken();
    /** @type {{allowed: boolean}} */
    const access = await ask("api/access", { signal });
    if (token !== useToken()) return;
    if (!access.allowed) return update({ locked: true, failure: "" });
  }
  /** @type {Stats} */
  const stats = await ask("api/stats", { signal });
  if (stats.run !== state.graph?.run) {
    /** @type {[Graph, Values]} */
    const [graph, values] = await Promise.all([ask("api/graph", { signal }), ask("api/values", { signal })]);
    if (graph.version > VERSION) throw new Failure("The firmware is newer than this page; reload it");
    const isKept = graph.streams.some((stream) => stream.name === state.view.probe);
    update({ graph, values, view: isKept ? { ...state.view } : {} });
  }
  update({ stats, online: true, failure: "" });
}

whenever(
  () => state.visible && !state.locked,
  (_, signal) =>
    repeat(
      signal,
      1000,
      () => poll(signal),
      (failure) => update({ online: false, failure }),
    ),
);

whenever(
  () => (state.locked ? "gate" : state.graph && "main"),
  (part) => {
    for (const id of ["gate", "main"]) $(id).hidden = id !== part;
    say($("denied"), useToken() && "That token was refused.");
    if (state.locked) field.select();
  },
);

$("gate").onsubmit = (event) => {
  event.preventDefault();
  useToken(field.value.trim());
  say($("denied"), "");
  update({ locked: false });
};

takeFromAddress();
addEventListener("hashchange", () => {
  takeFromAddress();
  update({ locked: false });
});
document.addEventListener("visibilitychange", () => update({ visible: !document.hidden }));
