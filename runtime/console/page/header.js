// The box's name and health, and what is not yet saved.

import { $, say, toast } from "./dom.js";
import { duration } from "./format.js";
import { state, whenever } from "./state.js";
import { conclude } from "./values.js";

whenever(
  () => state.graph,
  ({ name, node }) => {
    const title = node ? `${name} · ${node}` : name;
    say($("name"), title);
    document.title = `${title} · Lenslet`;
  },
);

whenever(
  () => (state.online ? state.stats : state.failure || (state.locked ? "Locked" : "Connecting")),
  (news) => {
    const stats = typeof news === "string" ? null : news;
    const stranded = stats?.operators.filter(({ outage }) => outage) ?? [];
    const outage = stranded.length ? `${stranded.map(({ name }) => name).join(", ")}: ${stranded[0].outage}` : null;
    const health = outage ? "Degraded" : "Healthy";
    const word = stats ? (stats.healthy ? health : "Trouble") : state.failure ? "Offline" : `${news}`;
    say($("health"), word);
    document.body.dataset.health = word;
    say($("uptime"), stats ? `up ${duration(stats.uptime_s)}` : "");
    say($("trouble"), stats?.trouble ?? outage ?? (state.failure && `${state.failure}. Trying again…`));
  },
);

whenever(
  () => state.values,
  ({ unsaved, can_save }) => {
    $("changes").hidden = !unsaved.length;
    $("save").hidden = !can_save;
    say($("unsaved"), `${unsaved.length} unsaved${can_save ? "" : "; saving needs --settings or --state"}`);
    $("unsaved").title = unsaved.join("\n");
  },
);

$("save").onclick = async () => toast((await conclude("save")) || `Saved in ${state.values?.file}`);
$("revert").onclick = async () => toast((await conclude("revert")) || "Reverted");
