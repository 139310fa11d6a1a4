// The list of saved clips, and links to one of them.

import { asFailure, ask, clipPath, repeat, request } from "./api.js";
import { $, button, h, say, toast } from "./dom.js";
import { duration, round } from "./format.js";
import { paint } from "./stage.js";
import { isAwake, state, update, whenever } from "./state.js";

const PAGE = 100;

/** @type {Map<string, {element: HTMLElement, show: (clip: Clip) => void}>} */
const cards = new Map();
/** The thumbnails that are not loaded yet. @type {Map<HTMLCanvasElement, Clip>} */
const blanks = new Map();
let [newest, older] = /** @type {Clip[][]} */ ([[], []]);

const grid = h("div", "cards");
const empty = h("p", "hint");
const more = button("Older clips", async () => {
  try {
    const page = await list(`?before=${encodeURIComponent([...newest, ...older].at(-1)?.id ?? "")}`);
    // The newest are kept too, or those that later leave the first page would be missed.
    older = [...newest, ...older, ...page];
    more.hidden = page.length < PAGE;
    render();
  } catch (error) {
    toast(asFailure(error).message);
  }
});
more.hidden = true;
$("clips").append(grid, empty, more);

/** @type {(query: string, signal?: AbortSignal) => Promise<Clip[]>} */
const list = async (query, signal) => /** @type {{clips: Clip[]}} */ (await ask(`api/clips${query}`, { signal })).clips;

/** @param {Clip} clip */
function card(clip) {
  const [thumbnail, facts] = [h("canvas"), h("span", "dim")];
  const when = new Date(clip.start).toLocaleString([], {
    month: "short",
    day: "numeric",
    hour: "numeric",
    minute: "2-digit",
    second: "2-digit",
  });
  const element = button("", () => update({ view: { clip } }), "clip");
  element.append(thumbnail, h("b", "", clip.label || "clip"), h("span", "", when), facts);
  /** @param {Clip} news */
  const show = (news) => {
    if (!facts.textContent || news.complete !== clip.complete) blanks.set(thumbnail, news);
    clip = news;
    say(facts, clip.complete ? `${duration(clip.seconds)} · ${round(clip.bytes / 1e6, 2)} MB` : "recording");
  };
  return { element, show };
}

function render() {
  const clips = new Map([...newest, ...older, ...newest].map((clip) => [clip.id, clip]));
  for (const [id, { element }] of cards) if (!clips.has(id) && cards.delete(id)) element.remove();
  for (const [index, clip] of [...clips.values()].entries()) {
    const own = cards.get(clip.id) ?? card(clip);
    cards.set(clip.id, own);
    own.show(clip);
    if (grid.children[index] !== own.element) grid.insertBefore(own.element, grid.children[index] ?? null);
  }
  say(empty, clips.size ? "" : "No clips yet. They are saved only with --out.");
}

/** One at a time, and only those in view. @param {AbortSignal} signal */
async function loadThumbnails(signal) {
  for (const [canvas, clip] of blanks) {
    const { top, bottom } = canvas.getBoundingClientRect();
    if (top > innerHeight || bottom < 0) continue;
    const jpeg = await request(clipPath(clip, "jpg"), { signal })
      .then((answer) => answer.blob())
      .catch(() => null);
    if (jpeg) await paint(jpeg, signal, canvas);
    if (signal.aborted) return;
    blanks.delete(canvas);
  }
}

whenever(
  () => isAwake() && state.tab === "clips",
  (_, signal) => {
    const step = async () => {
      newest = await list("", signal);
      if (!older.length) more.hidden = newest.length < PAGE;
      render();
    };
    repeat(signal, 3000, step, (why) => say(empty, why));
    repeat(signal, 200, () => loadThumbnails(signal));
  },
);

whenever(
  () => state.view,
  ({ clip }) => {
    for (const [id, { element }] of cards) element.ariaPressed = `${id === clip?.id}`;
  },
);

/** @type {(id: string, signal: AbortSignal) => Promise<Clip | undefined>} */
async function find(id, signal) {
  for (let query = ""; ; ) {
    const page = await list(query, signal);
    const clip = page.find((one) => one.id === id);
    if (clip || page.length < PAGE) return clip;
    query = `?before=${encodeURIComponent(page[PAGE - 1].id)}`;
  }
}

whenever(
  () => state.online && state.linked,
  async (id, signal) => {
    try {
      const clip = await find(id, signal);
      if (!clip) toast("That clip is no longer on this box");
      update({ linked: null, tab: "clips", view: { clip } });
    } catch (error) {
      if (!signal.aborted) toast(asFailure(error).message);
    }
  },
);
