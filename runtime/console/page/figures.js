// Values that can be drawn, as lists of figures. A rectangle is two opposite corners.

import { change, current } from "./values.js";

/** @param {Spec} spec */
export const isDrawable = ({ type, binding, steered_by, min, max }) =>
  binding === "live" &&
  !steered_by &&
  (type === "rectangle" || (/points|figures/.test(type) && min === 0 && max === 1));

/** The picture shows only what is left after a crop, so a new one is drawn inside the last. @param {Spec} spec */
export const isCrop = ({ type, name }) => type === "rectangle" && name === "crop";

/** @param {number} fraction */
export const tidy = (fraction) => Math.round(Math.min(1, Math.max(0, fraction)) * 1000) / 1000;

/** @type {(corners: Point[]) => number[]} */
export function boxOf([[x0, y0], [x1, y1]]) {
  return [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)].map(tidy);
}

/** @type {(spec: Spec) => Figure[]} */
export function readFigures(spec) {
  const [value, name] = [structuredClone(current(spec.key)), spec.name];
  if (!Array.isArray(value)) return Object.entries(value ?? {}).map(([name, points]) => ({ name, points }));
  if (!value.length || isCrop(spec)) return [];
  const [left, top, width, height] = value;
  /** @type {Point} */
  const far = [left + width, top + height];
  return [{ name, points: spec.type === "points" ? value : [[left, top], far] }];
}

/** Where a point of the cropped, turned and mirrored picture is in the input. @type {(key: string, point: Point) => Point} */
function inInput(key, [x, y]) {
  const [flip, degrees] = ["flip", "rotate"].map((name) => current(key.replace(/crop$/, name)));
  if (flip === "horizontal" || flip === "both") x = 1 - x;
  if (flip === "vertical" || flip === "both") y = 1 - y;
  for (let left = Number(degrees); left > 0; left -= 90) [x, y] = [y, 1 - x];
  const [left, top, width, height] = /** @type {number[]} */ (current(key));
  return [tidy(left + x * width), tidy(top + y * height)];
}

/** Sends them, unless one has collapsed. @type {(spec: Spec, figures: Figure[]) => void} */
export function writeFigures(spec, figures) {
  const { key, type } = spec;
  const first = figures[0]?.points;
  if (figures.some(({ points }) => points.some((point, index) => `${point}` === `${points[index + 1]}`))) return;
  if (type === "rectangle") {
    const box = first ? boxOf(isCrop(spec) ? first.map((point) => inInput(key, point)) : first) : [0, 0, 1, 1];
    if (box[2] && box[3]) change(key, box);
  } else {
    const named = Object.fromEntries(figures.map(({ name, points }) => [name, points]));
    change(key, structuredClone(type === "points" ? (first ?? []) : named));
  }
}

/** `lines` gives `line_1`, or the next that is free. @type {(spec: Spec, figures: Figure[]) => string} */
export function freshName({ name, type }, figures) {
  for (let number = 1; type === "figures"; number++) {
    const fresh = `${name.replace(/s$/, "").slice(0, 28)}_${number}`;
    if (!figures.some((figure) => figure.name === fresh)) return fresh;
  }
  return name;
}
