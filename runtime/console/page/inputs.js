// A control for each type of value.

import { button, h, toast } from "./dom.js";
import { round } from "./format.js";

const STEPS = 200;

/** @typedef {(spec: Spec, set: (value: unknown) => void) => Input} Maker */

/** Leaves a field alone while someone types in it. @type {(field: HTMLInputElement, text: string) => void} */
function fill(field, text) {
  if (!field.dataset.typing) field.value = text;
}

/** @type {(own: Partial<HTMLInputElement>, accept: (text: string) => void) => HTMLInputElement} */
export function textField(own, accept) {
  const field = h("input", { autocapitalize: "none", spellcheck: false, ...own });
  field.oninput = () => Object.assign(field.dataset, { typing: "yes" });
  field.onblur = () => delete field.dataset.typing;
  field.onchange = () => {
    delete field.dataset.typing;
    if (field.reportValidity()) accept(field.value);
  };
  return field;
}

/** @type {Maker} */
function number({ key, name, type, min, max, unit, default: usual }, set) {
  const [isWhole, span] = [type === "whole", max - min];
  // A range far wider than its default is bent, which brings the default to the middle.
  const share = (Number(usual) - min) / span || (span > 1000 ? 1 / Math.sqrt(span) : 0.5);
  const bend = share < 0.1 ? 2 * Math.log(1 / share - 1) : 1e-6;
  const steps = isWhole && share >= 0.1 ? Math.min(span, STEPS) : STEPS;
  const valueAt = () => {
    const value = min + (span * Math.expm1((bend * slider.valueAsNumber) / steps)) / Math.expm1(bend);
    return Math.min(max, Math.max(min, isWhole ? Math.round(value) : round(value)));
  };
  const slider = h("input", { type: "range", max: `${steps}`, ariaLabel: name, oninput: () => set(valueAt()) });
  const limits = { min: `${min}`, max: `${max}`, step: isWhole ? "1" : "any", required: true };
  const field = textField({ id: key, type: "number", placeholder: "auto", ...limits }, (text) => set(Number(text)));
  const auto = button("Auto", () => set(field.value ? "auto" : valueAt()));
  return {
    parts: [
      slider,
      field,
      ...(unit ? [h("span", "unit dim", unit)] : []),
      ...(type === "number_or_auto" ? [auto] : []),
    ],
    show(value) {
      const isAuto = value === "auto";
      fill(field, isAuto ? "" : `${round(Number(value), 6)}`);
      auto.ariaPressed = `${isAuto}`;
      slider.ariaValueText = `${value} ${unit}`;
      if (isAuto || value === valueAt()) return;
      slider.valueAsNumber = (steps * Math.log1p(((Number(value) - min) / (span || 1)) * Math.expm1(bend))) / bend;
    },
  };
}

/** @type {Maker} */
function flag({ key }, set) {
  const box = h("input", { id: key, type: "checkbox", role: "switch", onchange: () => set(box.checked) });
  return { parts: [box], show: (value) => Object.assign(box, { checked: value }) };
}

/** @type {Maker} */
function choice({ key, choices = [] }, set) {
  const list = h("select", { id: key, onchange: () => set(list.value) }, ...choices.map((one) => new Option(one)));
  return { parts: [list], show: (value) => list.value === value || Object.assign(list, { value }) };
}

/** Text, or else JSON. @type {Maker} */
function written({ key, type }, set) {
  const field = textField({ id: key, className: "code" }, (text) => {
    try {
      set(type === "text" ? text : JSON.parse(text || (type === "figures" ? "{}" : "[]")));
    } catch {
      toast("That is not JSON. Write points as [[0.1, 0.7], [0.5, 0.7]].");
    }
  });
  return { parts: [field], show: (value) => fill(field, type === "text" ? `${value}` : JSON.stringify(value)) };
}

/** @type {Partial<Record<Spec["type"], Maker>>} */
const MAKERS = { flag, choice, number, whole: number, number_or_auto: number };

/** @type {Maker} */
export const inputFor = (spec, set) => (MAKERS[spec.type] ?? written)(spec, set);
