// One plot of numbers over time.

import { h, say, sheet, svg } from "./dom.js";
import { duration, round } from "./format.js";

const KEPT_S = 3600;
/** A line is broken where nothing was measured for this long. */
const GAP_S = 8;

const now = () => Date.now() / 1000;

/** Round ends for an axis that holds `all`. @param {number[]} all */
function scale(all) {
  // An hour of many lines is more than a call can take as arguments.
  const [low, high] = [Math.min, Math.max].map((pick) => all.reduce((best, one) => pick(best, one)));
  const step = 10 ** Math.floor(Math.log10(high - low || Math.abs(high) || 1));
  return [Math.floor(low / step) * step, Math.floor(high / step + 1) * step];
}

export class Chart {
  /** @type {Sample[]} */
  samples = [];
  /** Where the pointer is, from 0 to 1. */
  cursor = 1;
  spanS = 60;
  isFromZero = false;
  /** The lines to draw, if not all. @type {string[] | undefined} */
  names;
  /** @type {(number: number) => string} */
  spell = (number) => `${round(number, 4)}`;
  legend = h("div", "legend");
  field = h("div", "field");
  when = h("span", "dim");

  /** @type {(title: string, ...tools: HTMLElement[]) => Chart} */
  static titled(title, ...tools) {
    const chart = new Chart();
    chart.element.prepend(h("figcaption", "", h("b", "", title), chart.when, ...tools));
    return chart;
  }

  constructor() {
    this.element = h("figure", "", this.field, this.legend);
    this.field.onpointermove = this.field.onpointerleave = ({ type, clientX }) => {
      const { left, width } = this.field.getBoundingClientRect();
      this.cursor = type === "pointermove" ? (clientX - left) / width : 1;
      this.draw();
    };
  }

  /** @param {Record<string, number>} numbers */
  add(numbers) {
    const time = now();
    // The clock may have been set back.
    while ((this.samples.at(-1)?.time ?? 0) > time) this.samples.pop();
    if (time - (this.samples.at(-1)?.time ?? 0) > 0.5) this.samples.push({ time, numbers });
    while (this.samples[0].time < time - KEPT_S) this.samples.shift();
  }

  draw(spanS = this.spanS) {
    this.spanS = spanS;
    const start = now() - spanS;
    const samples = this.samples.filter(({ time }) => time >= start);
    const names = this.names ?? Object.keys(samples.at(-1)?.numbers ?? {});
    const all = samples.flatMap(({ numbers }) => names.map((name) => numbers[name] ?? 0));
    const [low, top] = scale(this.isFromZero || !all.length ? [0, ...all] : all);
    const lines = names.map((name, index) => {
      let last = 0;
      const steps = samples.map(({ time, numbers }) => {
        if (numbers[name] === undefined) return "";
        const at = `${round((time - start) / spanS, 4)},${round((top - numbers[name]) / (top - low))}`;
        const step = time - last > GAP_S ? `M${at}h1e-5` : `L${at}`;
        last = time;
        return step;
      });
      return svg("path", { class: `series${index % 6}`, d: steps.join("") });
    });
    if (this.cursor < 1) lines.push(svg("path", { class: "cursor", d: `M${this.cursor},0v1` }));
    this.field.replaceChildren(
      sheet(...lines),
      h("span", "", this.spell(top)),
      h("span", "", low ? this.spell(low) : ""),
    );

    const read = samples.findLast(({ time }) => time <= start + this.cursor * spanS);
    say(this.when, this.cursor < 1 ? `${duration((1 - this.cursor) * spanS)} ago` : "");
    const keys = names.map((name, index) => {
      const number = read?.numbers[name];
      return h("span", `series${index % 6}`, `${name} `, h("b", "", number === undefined ? "–" : this.spell(number)));
    });
    this.legend.replaceChildren(...keys);
  }
}
