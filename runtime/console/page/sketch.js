// The figures of one value while they are edited, whatever the means.

import { freshName, readFigures, tidy, writeFigures } from "./figures.js";

export class Sketch {
  /** @type {Figure[]} */
  figures = [];
  /** The corners of a figure that is not finished. @type {Point[]} */
  draft = [];
  /** The name of the selected figure, and the number of its selected corner. */
  name = "";
  corner = -1;
  /** The points that the operator has chosen by itself. They stand in while the value is empty. @type {Point[]} */
  proposed = [];

  /** @param {Spec} spec */
  constructor(spec) {
    this.spec = spec;
    this.least = spec.min_points || 2;
    this.most = spec.max_points || 2;
    this.load();
    this.name = this.figures[0]?.name;
  }

  get selected() {
    return this.figures.find(({ name }) => name === this.name);
  }

  get canDropCorner() {
    return this.corner >= 0 && (this.selected?.points.length ?? 0) > this.least;
  }

  load() {
    this.figures = readFigures(this.spec);
    if (!this.figures.length && this.proposed.length) this.figures = [{ name: this.spec.name, points: this.proposed }];
  }

  store() {
    this.proposed = [];
    writeFigures(this.spec, this.figures);
  }

  finish() {
    const figure = { name: freshName(this.spec, this.figures), points: this.draft };
    this.figures = [...(this.spec.type === "figures" ? this.figures : []), figure];
    Object.assign(this, { draft: [], name: figure.name, corner: -1 });
    this.store();
  }

  /** Adds a regular figure in the middle. */
  add() {
    const count = Math.min(this.most, Math.max(this.least, 4));
    const start = count > 2 || this.spec.type === "rectangle" ? 1.25 : 1;
    this.draft = Array.from({ length: count }, (_, index) => {
      const angle = Math.PI * (start + (2 * index) / count);
      return [tidy(0.5 + Math.cos(angle) / 4), tidy(0.5 + Math.sin(angle) / 4)];
    });
    this.finish();
  }

  /** Moves the selected corner, or else the whole figure, from where it was. @type {(was: Point[], step: number[]) => void} */
  move(was, step) {
    if (!this.selected || this.corner >= was.length) return;
    const moving = this.corner < 0 ? was : [was[this.corner]];
    const [dx, dy] = step.map((by, axis) => {
      const along = moving.map((point) => point[axis]);
      return Math.max(-Math.min(...along), Math.min(1 - Math.max(...along), by));
    });
    this.selected.points = was.map((point) =>
      moving.includes(point) ? [tidy(point[0] + dx), tidy(point[1] + dy)] : point,
    );
    this.store();
  }

  /** Says whether the name was free. @param {string} name */
  rename(name) {
    if (!this.selected || this.figures.some((figure) => figure.name === name)) return name === this.name;
    this.selected.name = name;
    this.name = name;
    this.store();
    return true;
  }

  /** Removes the selected corner if the figure can spare it, or else the figure. */
  remove() {
    if (this.canDropCorner) this.selected?.points.splice(this.corner, 1);
    else this.figures = this.figures.filter(({ name }) => name !== this.name);
    this.corner = -1;
    this.store();
  }
}
