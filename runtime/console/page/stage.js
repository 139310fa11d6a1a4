// The stage: the picture, and the bar under it. Each kind of view fills them in its own way.

import { read, repeat } from "./api.js";
import { $, button, h, say } from "./dom.js";
import { isAwake, state, update, whenever } from "./state.js";

const FPS = 15;
const SILENCE_MS = 3000;

const canvas = /** @type {HTMLCanvasElement} */ ($("picture"));
const latin = new TextDecoder("latin1");
/** The stream whose pictures are wanted. @type {string | null | undefined} */
let source;

/** @param {string} text */
export const notice = (text) => say($("notice"), text);

/** A broken picture is left out. @type {(jpeg: Blob, signal: AbortSignal, onto?: HTMLCanvasElement) => Promise<void>} */
export async function paint(jpeg, signal, onto = canvas) {
  const bitmap = await createImageBitmap(jpeg).catch(() => null);
  if (bitmap && !signal.aborted) {
    const { width, height } = bitmap;
    if (onto.width !== width || onto.height !== height) Object.assign(onto, { width, height });
    onto.getContext("2d")?.drawImage(bitmap, 0, 0);
    if (onto === canvas) {
      $("screen").style.setProperty("--ratio", `${width / height}`);
      canvas.className = "";
    }
  }
  bitmap?.close();
}

/** @param {string | null} [stream] */
export function watch(stream) {
  if (stream === source && stream) return;
  source = stream;
  canvas.className = "stale";
  notice("");
  update({});
}

/** @type {(title: string, detail: string | Node, ...tools: HTMLElement[]) => void} */
export function setBar(title, detail, ...tools) {
  const caption = h("div", "caption", h("h2", "", title), h("span", "dim", detail));
  const hadFocus = $("bar").contains(document.activeElement);
  $("bar").replaceChildren(caption, h("div", "tools", ...tools));
  if (hadFocus) tools.at(-1)?.focus();
}

/** @param {string} title */
export const backButton = (title) => button(title, () => update({ view: {}, chosen: "" }), "primary");

/** @type {(stream: string, signal: AbortSignal) => Promise<void>} */
async function play(stream, signal) {
  const wait = () => setTimeout(() => signal.aborted || notice("Nothing flows here at the moment"), SILENCE_MS);
  let silence = wait();
  let isBusy = false;
  await read(`streams/${encodeURIComponent(stream)}.mjpeg?fps=${FPS}`, signal, (bytes) => {
    let used = 0;
    let newest;
    for (;;) {
      const head = /content-length: *(\d+).*?\r\n\r\n/is.exec(latin.decode(bytes.subarray(used, used + 400)));
      const start = used + (head ? head.index + head[0].length : Infinity);
      const end = start + Number(head?.[1] ?? 0);
      if (end > bytes.length) break;
      [newest, used] = [bytes.subarray(start, end), end];
    }
    if (newest && !isBusy) {
      isBusy = true;
      paint(new Blob([newest]), signal).then(() => {
        isBusy = false;
      });
      notice("");
      clearTimeout(silence);
      silence = wait();
    }
    return used;
  }).finally(() => clearTimeout(silence));
}

whenever(
  () => isAwake() && source && `${state.graph?.run} ${source}`,
  (_, signal) => repeat(signal, 1000, () => play(source ?? "", signal), notice),
);

addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.defaultPrevented) update({ view: {}, chosen: "" });
});
