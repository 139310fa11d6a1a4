// What is plotted: operators' times, steered values, and streams. The history is the page's own.

import { nextResult, repeat } from "./api.js";
import { Chart } from "./chart.js";
import { $, button, h, menu } from "./dom.js";
import { duration, micros } from "./format.js";
import { isAwake, isShown, state, streamCalled, whenever } from "./state.js";
import { allSpecs, commandKeys } from "./values.js";

const MOST_TIMES = 5;

const times = Chart.titled("Operator time");
Object.assign(times, { spell: micros, isFromZero: true });
/** @type {Map<string, Chart>} */
const steered = new Map();
/** @type {Map<string, Chart>} */
const streams = new Map();
/** The streams that are plotted even when they are not probed. @type {Set<string>} */
const pinned = new Set();

const spans = [60, 600, 3600].map((seconds) => new Option(`Last ${duration(seconds)}`, `${seconds}`));
const span = h("select", { ariaLabel: "Time shown", onchange: draw }, ...spans);
const [head, grid] = [h("div", "head"), h("div", "charts")];
$("plots").append(head, grid);

function draw() {
  if (!isShown("plots")) return;
  const shown = [...streams].filter(([name]) => pinned.has(name) || name === state.view.probe);
  const charts = [times, ...shown.map(([, chart]) => chart), ...steered.values()];
  const elements = charts.map(({ element }) => element);
  const isSame =
    elements.length === grid.children.length && elements.every((one, index) => one === grid.children[index]);
  if (!isSame) grid.replaceChildren(...elements);
  for (const [name, { element }] of shown) element.classList.toggle("pinned", pinned.has(name));
  for (const chart of charts) chart.draw(Number(span.value));
}

/** @param {string} name */
function chartOf(name) {
  const reader = state.graph?.operators.find(({ commands, inputs }) => commands.length && inputs[0]?.stream === name);
  const toggle = () => (pinned.delete(name) || pinned.add(name)) && draw();
  const tools = [button("Keep", toggle, "quiet keep"), button("Remove", toggle, "quiet remove")];
  const chart = streams.get(name) ?? Chart.titled(reader ? `${name}, read by ${reader.name}` : name, ...tools);
  streams.set(name, chart);
  return chart;
}

/** Notes a result's numbers, and the lengths of its lists. @type {(stream: string, value: unknown) => void} */
export function record(stream, value) {
  const parts = value && typeof value === "object" && !Array.isArray(value) ? value : { value };
  const numbers = Object.entries(parts)
    .map(([name, part]) => [name, Array.isArray(part) ? part.length : typeof part === "boolean" ? +part : part])
    .filter(([, number]) => Number.isFinite(number));
  if (numbers.length) chartOf(stream).add(Object.fromEntries(numbers));
}

whenever(
  () => state.graph,
  (graph) => {
    for (const name of pinned) if (!streamCalled(name)) pinned.delete(name);
    for (const { name, views } of graph.streams) if (views.includes("number")) pinned.add(name);
    steered.clear();
    const plottable = graph.streams.filter(({ views }) => views.includes("json") && !views.includes("picture"));
    const pin = menu(
      "Plot a stream",
      plottable.map(({ name }) => name),
      (name) => pinned.add(name) && chartOf(name) && draw(),
    );
    head.replaceChildren(h("h2", "", "Plots"), pin, span);
  },
);

whenever(
  () => state.stats,
  (stats) => {
    const busy = stats.operators.filter((work) => work.rate_hz);
    times.add(Object.fromEntries(busy.map((work) => [work.name, work.compute_us])));
    // Those that are drawn count double, so that lines do not come and go.
    const cost = (/** @type {Work} */ work) => work.compute_us * (times.names?.includes(work.name) ? 2 : 1);
    const costliest = busy.toSorted((a, b) => cost(b) - cost(a)).slice(0, MOST_TIMES);
    const names = [...costliest, ...busy.filter(({ name }) => name === state.chosen)].map(({ name }) => name);
    times.names = [...new Set([...(times.names ?? []).filter((name) => names.includes(name)), ...names])];

    for (const [key, value] of Object.entries(stats.steered)) {
      const spec = allSpecs().find((one) => commandKeys(one.key).includes(key));
      const chart = steered.get(key) ?? Chart.titled(key);
      const functions = state.values?.operators.find(({ name }) => key === `${name}.function`)?.functions;
      const words = spec?.type === "choice" ? spec.choices : functions?.map(({ name }) => name);
      if (words) chart.spell = (index) => words[index] ?? "";
      steered.set(key, chart);
      chart.add({
        [spec?.steered_by ? `set by ${spec.steered_by}` : "value"]: words?.indexOf(`${value}`) ?? Number(value),
      });
    }
    draw();
  },
);

whenever(() => isShown("plots") && state.view, draw);

// One after another: a browser has only six connections.
whenever(
  () => isAwake() && isShown("plots"),
  (_, signal) =>
    repeat(signal, 1000, async () => {
      // One that fails must not keep the others from their turn.
      for (const name of pinned) record(name, (await nextResult(name, signal).catch(() => null))?.value);
    }),
);
