// What flows in one stream: as a picture, as shapes on its frame, and as JSON.

import { nextResult, repeat } from "./api.js";
import { $, button, h, say } from "./dom.js";
import { brief } from "./format.js";
import { drawShapes, SHAPED } from "./geometry.js";
import { record } from "./plots.js";
import { backButton, notice, setBar, watch } from "./stage.js";
import { frameBehind, isAwake, state, streamCalled, update, whenever } from "./state.js";

const MOST_ITEMS = 50;

const detail = h("span");
const json = $("json");
let hasShapes = false;

/** Each item of a list gets a line. @param {unknown} value */
function spell(value) {
  if (!value || typeof value !== "object" || Array.isArray(value)) return brief(value);
  const fields = Object.entries(value).map(([key, part]) => {
    if (!Array.isArray(part) || typeof part[0] !== "object") return ` ${brief(key)}: ${brief(part)}`;
    const items = part.slice(0, MOST_ITEMS).map(brief);
    if (part.length > MOST_ITEMS) items.push(`… and ${part.length - MOST_ITEMS} more`);
    return ` ${brief(key)}: [\n  ${items.join(",\n  ")}\n ]`;
  });
  return `{\n${fields.join(",\n")}\n}`;
}

whenever(
  () => streamCalled(state.view.probe),
  ({ name, type, views }, signal) => {
    const [hasPicture, hasJson] = [views.includes("picture"), views.includes("json")];
    const backdrop = hasPicture ? name : hasJson && SHAPED.test(type) ? frameBehind(name) : null;
    hasShapes = !hasPicture && !!backdrop;
    /** @param {boolean} isOn */
    const showJson = (isOn) => {
      json.hidden = !isOn;
      toggle.ariaPressed = `${isOn}`;
      update({});
    };
    const toggle = button("JSON", () => showJson(!!json.hidden));
    toggle.hidden = !backdrop || !hasJson;
    $("frame").hidden = !backdrop;
    signal.onabort = () => {
      $("marks").replaceChildren();
      say(json, "");
      json.hidden = true;
      $("frame").hidden = false;
    };
    json.className = views.includes("number") ? "lone" : "";
    say(detail, type);
    setBar(name, detail, toggle, backButton("Live"));
    showJson(hasJson && !hasPicture && (state.wide || !backdrop));
    watch(backdrop);
    if (!views.length) notice("This stream cannot be seen from here");
  },
);

whenever(
  () => isAwake() && (hasShapes || !json.hidden) && streamCalled(state.view.probe),
  ({ name, type }, signal) => {
    const step = async () => {
      const result = await nextResult(name, signal);
      if (signal.aborted) return;
      if ($("frame").hidden) notice(result || json.textContent ? "" : "Nothing flows here at the moment");
      say(detail, `${type} · ${result ? `frame ${result.frame}` : "waiting"}`);
      if (hasShapes) $("marks").replaceChildren(...drawShapes(result?.value));
      if (!result) return;
      record(name, result.value);
      // Selecting some of it holds it still, to be copied.
      const selection = getSelection();
      if (selection?.isCollapsed || !json.contains(selection?.anchorNode ?? null)) say(json, spell(result.value));
    };
    repeat(signal, hasShapes ? 70 : 250, step, notice);
  },
);
