// Figures, as people read them.

/** @param {number} number */
export const round = (number, digits = 3) =>
  Math.abs(number) >= 10 ** digits ? Math.round(number) : Number(number.toPrecision(digits));

/** @param {number} us */
export function micros(us) {
  if (us < 1) return "<1 µs";
  if (us < 1e3) return `${round(us, 2)} µs`;
  return us < 1e6 ? `${round(us / 1e3, 2)} ms` : `${round(us / 1e6, 2)} s`;
}

/** @param {number} share */
export const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`);

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 120) return `${Math.round(seconds)} s`;
  if (seconds < 7200) return `${Math.floor(seconds / 60)} min`;
  return seconds < 172800 ? `${Math.floor(seconds / 3600)} h` : `${Math.floor(seconds / 86400)} days`;
}

/** JSON on one line, with short numbers. @param {unknown} value */
export const brief = (value) =>
  JSON.stringify(value ?? null, (_, part) => (typeof part === "number" && part % 1 ? round(part, 4) : part), 1).replace(
    /(,?)\n */g,
    (_, comma) => comma && ", ",
  );
