// Playing a clip on the stage, while it loads.

import { asFailure, clipPath, read } from "./api.js";
import { button, h, say } from "./dom.js";
import { demuxer } from "./matroska.js";
import { backButton, notice, paint, setBar, watch } from "./stage.js";
import { state, whenever } from "./state.js";

whenever(
  () => state.view.clip,
  async (clip, signal) => {
    /** @type {ClipFrame[]} */
    const frames = [];
    /** @type {Blob[]} */
    const pieces = [];
    let [seconds, isPlaying, isLoaded, shown] = [0, true, false, -1];
    const loadedS = () => (frames.length ? frames[frames.length - 1].seconds - frames[0].seconds : 0);

    const clock = h("span");
    const toggle = button(
      "",
      () => {
        isPlaying = !isPlaying;
        if (isPlaying && isLoaded && seconds >= loadedS()) seconds = 0;
      },
      "toggle",
    );
    const seek = h("input", { type: "range", ariaLabel: "Time", step: "any" });
    seek.oninput = () => {
      seconds = seek.valueAsNumber;
    };
    const download = h(
      "a",
      { className: "button", download: `${clip.id.split("/").at(-1)}.mkv`, hidden: true },
      "Download",
    );
    signal.onabort = () => URL.revokeObjectURL(download.href);
    setBar(clip.label || "Clip", clock, toggle, seek, download, backButton("Live"));
    watch(null);

    const demux = demuxer(frames);
    let kept = 0;
    read(clipPath(clip, "mkv"), signal, (bytes) => {
      pieces.push(new Blob([bytes.subarray(kept)]));
      const used = demux(bytes);
      kept = bytes.length - used;
      return used;
    })
      .then(() => {
        if (signal.aborted) return;
        Object.assign(download, { href: URL.createObjectURL(new Blob(pieces)), hidden: false });
        if (!frames.length) notice("This clip has no whole frame");
      })
      .catch((error) => signal.aborted || notice(asFailure(error).message))
      .finally(() => {
        isLoaded = true;
      });

    for (let last = performance.now(); !signal.aborted; ) {
      const time = await new Promise(requestAnimationFrame);
      // A hidden tab gets no frames, and goes on where it was.
      if (isPlaying) seconds += Math.min(0.25, Math.max(0, time - last) / 1000);
      [seconds, last] = [Math.min(seconds, loadedS()), time];
      if (isLoaded && seconds >= loadedS()) isPlaying = false;
      const lengthS = isLoaded ? loadedS() : Math.max(loadedS(), clip.seconds);
      Object.assign(seek, { max: lengthS, value: seconds });
      say(toggle, isPlaying ? "Pause" : "Play");
      say(clock, `${new Date(clip.start).toLocaleTimeString()} · ${seconds.toFixed(1)} of ${lengthS.toFixed(1)} s`);
      const index = frames.findLastIndex((frame) => frame.seconds - frames[0].seconds <= seconds);
      if (index !== shown) await paint(frames[index].jpeg, signal);
      shown = index;
    }
  },
);
