// The operators by node and lane, with their figures.

import { $, button, h, say, svg } from "./dom.js";
import { micros, percent, round } from "./format.js";
import { layRails } from "./rails.js";
import { state, streamCalled, update, whenever } from "./state.js";

/** @type {((stats: Stats) => void)[]} */
let gauges = [];
let drawEdges = () => {};

/** @type {(probe: string | undefined, chosen: string) => void} */
const pick = (probe, chosen) => update({ view: probe ? { probe } : {}, chosen });

/** An operator's own thread has its name. @param {Operator} operator */
const groupOf = ({ name, node, here, lane }) =>
  [node, here ? (lane === name ? "own threads" : lane) : "another box"].filter(Boolean).join(" · ");

/** @param {Operator} first */
function heading(first) {
  const load = h("span");
  gauges.push(({ lanes }) => {
    const lane = first.lane !== first.name && lanes.find(({ name }) => name === first.lane);
    say(load, lane ? `${percent(lane.load)} busy` : "");
  });
  return h("h3", "", h("span", "", groupOf(first)), load);
}

/** @type {(operator: Operator, graph: Graph) => HTMLElement} */
function row({ name, inputs, replicas, commands }, graph) {
  const outputs = graph.streams.filter(({ from }) => from === name).map((stream) => stream.name);
  const [rate, time, drops, facts, meter] = [h("span"), h("span"), h("span"), h("p", "dim"), h("i")];
  const badge = h("b", { className: "badge", hidden: true }, "bottleneck");
  const title = h("span", "title", h("span", "", replicas > 1 ? `${name} ×${replicas}` : name), badge, meter);
  // A sink has no stream of its own.
  const probe = [...outputs, inputs[0]?.stream].find((stream) => streamCalled(stream)?.views.length);
  const head = button("", () => (state.chosen === name ? pick(undefined, "") : pick(probe, name)), "row");
  head.append(title, rate, time, drops);

  const chips = h(
    "div",
    "chips",
    ...inputs.map(({ stream, policy }) =>
      button(`← ${stream}${policy === "each" ? "" : ` (${policy})`}`, () => pick(stream, name)),
    ),
    ...outputs.map((stream) =>
      button(`${stream === name ? streamCalled(stream)?.type : stream} →`, () => pick(stream, name)),
    ),
  );
  if (state.values?.operators.some((one) => one.name === name && one.functions.some(({ values }) => values.length))) {
    chips.append(button("Controls", () => update({ tab: "controls" })));
  }
  const steers = commands.length ? [h("p", "dim", `Steers ${commands.join(", ")}`)] : [];

  gauges.push(({ operators, bottleneck }) => {
    const work = operators.find((one) => one.name === name);
    badge.hidden = name !== bottleneck;
    if (!work) return;
    say(rate, `${round(work.rate_hz, 2)}/s`);
    say(time, work.rate_hz ? micros(work.compute_us) : "–");
    say(drops, work.drops.toLocaleString("en", { notation: "compact" }));
    drops.className = work.drops ? "bad" : "dim";
    head.classList.toggle("ailing", work.faults + work.overflows > 0);
    const share = work.load / Math.max(0.001, ...operators.map(({ load }) => load));
    meter.style.backgroundSize = `${100 * share}%`;
    const counts = [
      `${work.count} calls`,
      work.overflows && `${work.overflows} overflows`,
      work.faults && `${work.faults} faults`,
      work.outage,
    ];
    say(
      facts,
      `${percent(work.load)} of a core · 99% within ${micros(work.p99_us)} · ${counts.filter(Boolean).join(" · ")}`,
    );
  });
  const element = h("div", "operator", head, h("div", "more", facts, ...steers, chips));
  element.dataset.name = name;
  return element;
}

whenever(
  () => state.graph,
  (graph, signal) => {
    gauges = [];
    const nodes = [...new Set(graph.operators.map(({ node }) => node))];
    const byNode = nodes.flatMap((node) => graph.operators.filter((one) => one.node === node));
    const groups = [...new Set(byNode.map(groupOf))].map((title) => byNode.filter((one) => groupOf(one) === title));
    const [rails, edges] = [layRails(groups.flat()), svg("svg", { "aria-hidden": "true" })];
    const parts = groups.flatMap((group) => [heading(group[0]), ...group.map((one) => row(one, graph))]);
    const body = h("div", "rows", ...parts, edges);
    const columns = ["Operator", "Rate", "Time", "Drops"].map((title) => h("span", "", title));
    const hint = h(
      "p",
      "hint",
      "Choose an operator or an edge to see what flows there. Dashed edges take only the newest.",
    );
    $("graph").replaceChildren(h("div", "row columns", ...columns), body, hint);
    $("graph").style.setProperty("--rails", `${rails.width}px`);

    const rows = parts.filter((part) => part.dataset.name);
    drawEdges = () => {
      const heights = rows.map((one) => {
        const isOpen = one.dataset.name === state.chosen;
        one.classList.toggle("open", isOpen);
        one.children[0].ariaExpanded = `${isOpen}`;
        return one.offsetTop + one.children[0].clientHeight / 2;
      });
      edges.replaceChildren(...rails.draw(heights, state.view.probe, pick));
    };
    const observer = new ResizeObserver(() => drawEdges());
    observer.observe(body);
    signal.onabort = () => observer.disconnect();
  },
);

whenever(
  () => `${state.chosen} ${state.view.probe}`,
  () => drawEdges(),
);

whenever(
  () => state.stats,
  (stats) => {
    for (const gauge of gauges) gauge(stats);
  },
);
