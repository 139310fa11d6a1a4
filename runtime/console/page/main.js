// Each module follows the state, and keeps its own part of the page.

import "./clips.js";
import "./controls.js";
import "./editor.js";
import "./graph.js";
import "./header.js";
import "./live.js";
import "./player.js";
import "./plots.js";
import "./probe.js";
import "./session.js";
import "./tabs.js";
import { update } from "./state.js";

update({});
