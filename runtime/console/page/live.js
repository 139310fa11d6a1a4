// The main picture.

import { $, button, menu } from "./dom.js";
import { isDrawable } from "./figures.js";
import { notice, setBar, watch } from "./stage.js";
import { state, update, whenever } from "./state.js";
import { allSpecs } from "./values.js";

const drawable = () => allSpecs().filter(isDrawable);

whenever(
  () => !Object.keys(state.view).length && state.graph && `${state.graph.run} ${drawable().map(({ key }) => key)}`,
  () => {
    const picture = state.graph?.picture;
    const draw = menu(
      "Draw",
      drawable().map(({ key }) => key),
      (key) => update({ view: { draw: drawable().find((spec) => spec.key === key) } }),
    );
    const enlarge = button("Full screen", () =>
      document.fullscreenElement ? document.exitFullscreen() : $("stage").requestFullscreen(),
    );
    enlarge.hidden = !document.fullscreenEnabled;
    setBar("Live", picture ?? "", draw, enlarge);
    watch(picture);
    if (!picture) notice("There is no picture here. Choose a stream in the graph.");
  },
);
