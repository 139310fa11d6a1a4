// Finding the shapes in a result. Positions are fractions of the frame.

import { h, place, sheet, svg } from "./dom.js";

/** Narrower boxes would vanish under their labels. */
const LEAST_LABELLED = 0.045;

/** The types of stream that hold shapes. */
export const SHAPED = /segments|lines|clusters|pairs|regions|points|boxes|blobs|components|tracks|event|motion$/;

/** @param {unknown} value @param {number} length @returns {value is number[]} */
const isNumbers = (value, length) => Array.isArray(value) && value.length === length && value.every(Number.isFinite);

/** @param {number[][]} points */
export const outline = (points) => `M${points.join("L")}${points.length > 2 ? "Z" : ""}`;

/** @param {number[]} box */
export const boxOutline = ([left, top, width, height]) => `M${left},${top}h${width}v${height}h${-width}Z`;

/** @param {unknown} result */
export function drawShapes(result) {
  const paths = { line: "", area: "", dot: "" };
  /** @type {HTMLElement[]} */
  const labels = [];

  /** @type {(value: unknown, key: string) => void} */
  function visit(value, key) {
    if (!value || typeof value !== "object") return;
    if (isNumbers(value, 4) && /^box(es)?$/.test(key)) {
      paths.area += boxOutline(value);
    } else if (isNumbers(value, 2)) {
      if (/^(points|centroid|mean)$/.test(key)) paths.dot += `M${value}h1e-5`;
    } else if (!Array.isArray(value)) {
      const { box, id } = /** @type {Record<string, unknown>} */ (value);
      if (isNumbers(box, 4) && id !== undefined && box[2] > LEAST_LABELLED)
        labels.push(place(h("span", "tag", `${id}`), [box[0], box[1]]));
      for (const [name, part] of Object.entries(value)) visit(part, name);
    } else if (key !== "points" && value.length > 1 && value.every((point) => isNumbers(point, 2))) {
      paths[value.length > 2 ? "area" : "line"] += outline(value);
    } else {
      for (const item of value) visit(item, key);
    }
  }

  visit(result, "");
  const drawn = Object.entries(paths).flatMap(([kind, d]) => (d ? [svg("path", { class: kind, d })] : []));
  return [sheet(...drawn), ...labels];
}
