// Each operator's values, laid out from their declarations.

import { $, button, h, say } from "./dom.js";
import { isDrawable } from "./figures.js";
import { brief } from "./format.js";
import { inputFor } from "./inputs.js";
import { state, update, whenever } from "./state.js";
import { allSpecs, change, current, isHeld, specsOf } from "./values.js";

const search = h("input", { type: "search", placeholder: "Find a value", ariaLabel: "Find a value" });
const list = h("div");
$("controls").append(h("div", "head", search), list);

/** @type {(() => void)[]} */
let refreshers = [];

function refresh() {
  for (const refresher of refreshers) refresher();
}

/** @type {(spec: Spec, now?: () => unknown) => HTMLElement} */
function control(spec, now = () => current(spec.key)) {
  const { key, name, help, steered_by } = spec;
  const input = inputFor(spec, (value) => change(key, value));
  const reset = button("Reset", () => change(key, spec.default), "quiet");
  reset.title = `Back to ${brief(spec.default)}`;
  if (isDrawable(spec)) input.parts.push(button("Draw", () => update({ view: { draw: spec } })));
  const note = h("span", "dim");
  const element = h(
    "fieldset",
    { className: `control ${spec.type}`, disabled: !!steered_by },
    h("div", "name", h("label", { htmlFor: key }, name), note, reset),
    h("div", "inputs", ...input.parts),
    h("p", "dim", help.replaceAll("`", "")),
  );
  refreshers.push(() => {
    input.show(now());
    reset.hidden = !!steered_by || brief(now()) === brief(spec.default);
    say(note, steered_by ? `set by ${steered_by}` : isHeld(key) ? "refused, so not in use" : "");
    element.classList.toggle("unsaved", !!state.values?.unsaved.includes(key));
  });
  return element;
}

/** @param {Spec} spec */
function fixed({ name, value, unit, help }) {
  const text = `${typeof value === "string" ? value || "–" : brief(value)} ${unit}`;
  return h("div", { className: "fixed", title: help }, h("span", "", name), h("span", "dim", text));
}

/** @param {Settings} operator */
function section(operator) {
  const { name, functions, steered_by } = operator;
  const [values, help] = [specsOf(operator), functions.find((one) => one.name === operator.function)?.help ?? ""];
  const [live, others] = [true, false].map((is) => values.filter(({ binding }) => (binding === "live") === is));
  const parts = live.map((spec) => control(spec));
  if (functions.length > 1) {
    const choices = functions.map((one) => one.name);
    const own = { key: `${name}.function`, name: "function", type: "choice", help: "", choices, steered_by };
    const now = () => current(own.key) ?? operator.function;
    parts.unshift(control(/** @type {Spec} */ ({ ...own, default: operator.function }), now));
  }
  if (others.length) parts.push(h("h3", "", "Fixed while it runs"), ...others.map(fixed));
  const summary = h(
    "summary",
    "",
    h("b", "", name),
    h("span", "dim", name === operator.function ? "" : operator.function),
  );
  refreshers.push(() =>
    summary.classList.toggle("unsaved", !!state.values?.unsaved.some((key) => key.startsWith(`${name}.`))),
  );
  const element = h("details", "", summary, h("p", "dim", help.replaceAll("`", "")), ...parts);
  element.dataset.name = name;
  return parts.length ? [element] : [];
}

function filter() {
  const words = search.value.trim().toLowerCase();
  for (const part of list.querySelectorAll("details")) {
    const inner = /** @type {HTMLElement[]} */ ([...part.querySelectorAll(".control, .fixed")]);
    for (const one of inner) one.hidden = !`${part.dataset.name}.${one.textContent}`.toLowerCase().includes(words);
    part.hidden = inner.every((one) => one.hidden);
    if (words) part.open = true;
  }
}
search.oninput = filter;

whenever(
  () =>
    state.values &&
    `${state.graph?.run} ${state.values.operators.map((one) => one.function)} ${allSpecs().map(({ key }) => key)}`,
  () => {
    const open = [...list.querySelectorAll("details")].filter((one) => one.open).map((one) => one.dataset.name);
    const focused = document.activeElement?.id;
    refreshers = [];
    const sections = state.values?.operators.flatMap(section) ?? [];
    for (const one of sections) one.open = open.includes(one.dataset.name);
    list.replaceChildren(...sections);
    filter();
    refresh();
    if (focused) $(focused)?.focus();
  },
);

whenever(() => state.tab === "controls" && `${state.edits} ${state.stats?.uptime_s}`, refresh);

// The operator that was chosen in the graph is the one to adjust.
whenever(
  () => state.tab === "controls" && state.chosen,
  (name) => {
    const chosen = [...list.querySelectorAll("details")].find((one) => one.dataset.name === name);
    if (chosen) chosen.open = true;
    requestAnimationFrame(() => chosen?.scrollIntoView({ block: "start" }));
  },
);
