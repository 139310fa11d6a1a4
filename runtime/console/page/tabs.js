// Which panels are shown.

import { $, button } from "./dom.js";
import { isShown, state, update, whenever } from "./state.js";

const tabs = ["Graph", "Controls", "Plots", "Clips"].map((title) => {
  const name = title.toLowerCase();
  return Object.assign(
    button(title, () => update({ tab: name })),
    { name },
  );
});
$("tabs").append(...tabs);

// The same width as in the styles.
const wide = matchMedia("(min-width: 960px) and (min-height: 600px)");
state.wide = wide.matches;
wide.onchange = () => update({ wide: wide.matches, tab: state.tab === "plots" ? "graph" : state.tab });

whenever(
  () => state.values,
  ({ operators }) => {
    $("tabs")
      .children.namedItem("clips")
      ?.toggleAttribute("hidden", !operators.some((one) => one.function === "clips"));
  },
);

whenever(
  () => `${state.tab} ${state.wide}`,
  () => {
    for (const tab of tabs) {
      tab.ariaPressed = `${tab.name === state.tab}`;
      $(tab.name).hidden = !isShown(tab.name);
    }
    scrollTo(0, Math.min(scrollY, $("main").offsetTop));
  },
);
