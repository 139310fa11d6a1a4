// The graph's edges. Operators stand in a column, and each stream that skips a row has a rail beside them.

import { svg } from "./dom.js";

const GAP_PX = 11;
const MOST_PX = 66;

/**
 * Short streams get the inner rails, and a rail is shared by streams that do not overlap.
 * @param {Operator[]} rows
 */
export function layRails(rows) {
  const edges = rows.flatMap((operator, to) =>
    operator.inputs.map((input) => ({ ...input, to, start: rows.findIndex(({ name }) => name === input.from) })),
  );
  const spans = [...new Set(edges.map((edge) => edge.stream))].map((stream) => {
    const ends = edges.flatMap((edge) =>
      edge.stream === stream && edge.to !== edge.start + 1 ? [edge.start, edge.to] : [],
    );
    return { stream, low: Math.min(...ends), high: Math.max(...ends), rail: 0 };
  });
  for (const span of spans.filter(({ low }) => low < Infinity).sort((a, b) => a.high - a.low - (b.high - b.low))) {
    const taken = spans.filter(({ low, high }) => low <= span.high && high >= span.low).map(({ rail }) => rail);
    while (taken.includes(span.rail)) span.rail++;
  }
  const rails = Math.max(1, ...spans.map(({ rail }) => rail));
  const gap = Math.min(GAP_PX, MOST_PX / rails);
  const x = 22 + rails * gap;

  /** @type {(heights: number[], probed: string | undefined, pick: (stream: string, from: string) => void) => SVGElement[]} */
  function draw(heights, probed, pick) {
    const drawn = edges.map(({ stream, from, policy, start, to }) => {
      const [top, end] = [heights[start] ?? 0, heights[to]];
      const rail = x - 11 - gap * (spans.find((span) => span.stream === stream)?.rail ?? 0);
      const turn = end > top ? 7 : -7;
      const isStraight = to === start + 1;
      const d = isStraight
        ? `M${x},${top}V${end - 8}`
        : `M${x},${top}l-9,${turn * 1.3}H${rail + 7}q-7,0 -7,${turn}V${end - turn}q0,${turn} 7,${turn}H${x - 8}`;
      const tip = isStraight ? `M${x},${end - 5}l-3.5,-6h7Z` : `M${x - 5},${end}l-6,-3.5v7Z`;
      const edge = svg(
        "g",
        { class: `edge${stream === probed ? " probed" : ""}`, "data-stream": stream },
        svg("title", {}, `${stream} → ${rows[to].name} (${policy})`),
        svg("path", { class: "reach", d }),
        svg("path", { class: /sample|latest/.test(policy) ? "dashed" : "", d }),
        svg("path", { class: "tip", d: tip }),
      );
      edge.onclick = () => pick(stream, from);
      return edge;
    });
    const dots = rows.map(({ kind }, row) => svg("circle", { class: kind, cx: `${x}`, cy: `${heights[row]}`, r: "4" }));
    return [...drawn.sort((a, b) => a.classList.length - b.classList.length), ...dots];
  }

  return { width: x + 14, draw };
}
