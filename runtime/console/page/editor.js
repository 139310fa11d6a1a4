// Drawing on the picture with a mouse, a finger or the keys.

import { asFailure, nextResult } from "./api.js";
import { $, button, h, place, say, sheet, svg, toast } from "./dom.js";
import { boxOf, isCrop, tidy } from "./figures.js";
import { boxOutline, outline } from "./geometry.js";
import { textField } from "./inputs.js";
import { Sketch } from "./sketch.js";
import { backButton, setBar, watch } from "./stage.js";
import { frameBehind, state, streamCalled, whenever } from "./state.js";

/** A press that moves less is a tap. */
const SLACK_PX = 5;
/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const layer = $("sketch");
/** @type {Sketch} */
let sketch;
/** @type {{start: PointerEvent, was: Point[], hasMoved?: boolean} | undefined} */
let press;

/** @type {(act: () => unknown) => () => void} */
const then = (act) => () => {
  act();
  render();
};
const hint = h("span");
const naming = { ariaLabel: "Name", pattern: "[a-z][a-z0-9_]{0,31}", required: true };
const name = textField({ ...naming, title: "Small letters, digits and _, beginning with a letter" }, (text) => {
  if (!sketch.rename(text)) toast("Another figure has that name");
  render();
});
const add = button(
  "Add",
  then(() => sketch.add()),
);
const finish = button(
  "Finish",
  then(() => sketch.finish()),
);
const remove = button(
  "",
  then(() => (sketch.draft.length ? sketch.draft.pop() : sketch.remove())),
);

/** @type {(figure: Figure, isDraft?: boolean) => (HTMLElement | SVGElement)[]} */
function drawFigure({ name, points }, isDraft) {
  const isSelected = name === sketch.name;
  const d = sketch.spec.type === "rectangle" && points[1] ? boxOutline(boxOf(points)) : outline(points);
  const parts = ["reach", `area${isSelected || isDraft ? " selected" : ""}`].map((kind) =>
    svg("path", { class: kind, d }),
  );
  const corners = points.flatMap((point, index) => {
    const isOn = isSelected && index === sketch.corner;
    const own = {
      className: `corner${isOn ? " on" : ""}`,
      ariaLabel: `${name} corner ${index + 1}`,
      value: `${index}`,
    };
    const corner = place(h("button", own, sketch.spec.type === "points" ? `${index + 1}` : ""), point);
    if (!isSelected || isDraft || points.length >= sketch.most) return [corner];
    const next = points[(index + 1) % points.length];
    const between = h("button", {
      className: "corner between",
      ariaLabel: "Add a corner",
      value: `${index + 1}`,
      tabIndex: -1,
    });
    return [place(between, [(point[0] + next[0]) / 2, (point[1] + next[1]) / 2]), corner];
  });
  const top = points.reduce((best, point) => (point[1] < best[1] ? point : best));
  const tag = sketch.spec.type === "figures" && !isDraft ? [place(h("span", "tag", name), top)] : [];
  const drawn = [sheet(...parts), ...tag, ...corners];
  for (const part of drawn) part.dataset.figure = name;
  return drawn;
}

function render() {
  const { draft, spec, least, most } = sketch;
  const hadFocus = layer.contains(document.activeElement);
  if (!press) sketch.load();
  const drafted = draft.length ? drawFigure({ name: "", points: draft }, true) : [];
  layer.replaceChildren(...sketch.figures.flatMap((figure) => drawFigure(figure)), ...drafted);
  if (hadFocus) /** @type {HTMLElement | null} */ (layer.querySelector(".on"))?.focus();
  name.hidden = spec.type !== "figures" || !sketch.selected || draft.length > 0;
  if (!name.dataset.typing) name.value = sketch.name;
  add.hidden = draft.length > 0 || (spec.type !== "figures" && !!sketch.selected);
  finish.hidden = draft.length < least || !!press;
  remove.hidden = !draft.length && !sketch.selected && !isCrop(spec);
  say(remove, draft.length ? "Undo" : isCrop(spec) ? "Show all" : sketch.canDropCorner ? "Delete corner" : "Delete");
  const how = most === 2 ? "Drag to draw" : least === most ? `Tap its ${most} corners` : "Tap each corner, then Finish";
  say(hint, sketch.selected && !draft.length ? "Drag it, or its corners" : how);
}

/** An operator that fills in an empty value by itself gives the points in its results. @param {AbortSignal} signal */
async function showProposal(signal) {
  const { spec } = sketch;
  const operator = spec.key.split(".")[0];
  if (spec.type !== "points" || sketch.figures.length || !streamCalled(operator)?.views.includes("json")) return;
  const result = await nextResult(operator, signal).catch(asFailure);
  const points = Object(result).value?.[spec.name];
  if (signal.aborted || !Array.isArray(points) || sketch.figures.length || sketch.draft.length) return;
  Object.assign(sketch, { proposed: points, name: spec.name });
  render();
}

/** @type {(event: PointerEvent) => Point} */
function pointOf({ clientX, clientY }) {
  const { left, top, width, height } = layer.getBoundingClientRect();
  return [tidy((clientX - left) / width), tidy((clientY - top) / height)];
}

/** Selects what an event is on, and gives the name of its figure. @param {Event} event */
function select({ target }) {
  const part = /** @type {HTMLElement | null} */ (/** @type {Element} */ (target).closest("[data-figure]"));
  sketch.name = part?.dataset.figure ?? "";
  sketch.corner = part instanceof HTMLButtonElement ? Number(part.value) : -1;
  return part;
}

layer.onpointerdown = (event) => {
  if (event.button || !event.isPrimary) return;
  name.blur();
  event.preventDefault();
  const [part, { draft }] = [select(event), sketch];
  if (draft.length && !sketch.name && sketch.corner >= 0) {
    // A corner of the draft: the first or the last ends it.
    if (draft.length >= sketch.least) sketch.finish();
    return render();
  }
  if (draft.length || !part) {
    sketch.name = "";
    draft.push(pointOf(event));
  } else if (part.matches(".between")) {
    sketch.selected?.points.splice(sketch.corner, 0, pointOf(event));
  }
  press = { start: event, was: sketch.selected?.points ?? [] };
  layer.setPointerCapture(event.pointerId);
  if (part?.matches(".between")) sketch.store();
  layer.focus({ preventScroll: true });
  render();
};

layer.onpointermove = (event) => {
  if (!press || !event.isPrimary) return;
  const { start, was, hasMoved } = press;
  const [dx, dy] = [event.clientX - start.clientX, event.clientY - start.clientY];
  if (!hasMoved && Math.hypot(dx, dy) < SLACK_PX) return;
  press.hasMoved = true;
  const { draft } = sketch;
  if (draft.length) draft[Math.max(1, draft.length - 1)] = pointOf(event);
  else sketch.move(was, [dx / layer.clientWidth, dy / layer.clientHeight]);
  render();
};

layer.onlostpointercapture = then(() => {
  press = undefined;
  if (sketch.draft.length >= sketch.most) sketch.finish();
});

layer.onkeydown = (event) => {
  const arrow = ARROWS[event.key];
  if (event.target !== layer) select(event);
  if (arrow)
    sketch.move(
      sketch.selected?.points ?? [],
      arrow.map((sign) => sign * (event.shiftKey ? 0.05 : 0.005)),
    );
  else if (event.key === "Escape" && sketch.draft.length) sketch.draft = [];
  else if (event.key === "Enter" && !finish.hidden) sketch.finish();
  else if (/Delete|Backspace/.test(event.key) && !remove.hidden) remove.click();
  else return;
  event.preventDefault();
  render();
};

layer.addEventListener("focusin", (event) => {
  if (event.target === layer || /** @type {Element} */ (event.target).matches(".on") || press) return;
  select(event);
  render();
});

whenever(
  () => state.view.draw,
  (spec, signal) => {
    sketch = new Sketch(spec);
    Object.assign(layer, { hidden: false, tabIndex: -1 });
    signal.onabort = () => Object.assign(layer, { hidden: true });
    setBar(spec.key, hint, name, add, finish, remove, backButton("Done"));
    render();
    showProposal(signal);
    watch(frameBehind(spec.key.split(".")[0]));
  },
);

whenever(() => state.view.draw && `${state.edits}`, render);
