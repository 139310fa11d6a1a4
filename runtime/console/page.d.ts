// The shapes that the page's modules share. Those from the firmware are described in docs/http.md.

type Point = [number, number];

interface Graph {
  version: number;
  name: string;
  node: string | null;
  run: string;
  picture: string | null;
  camera: string | null;
  operators: Operator[];
  streams: Stream[];
}

interface Operator {
  name: string;
  kind: string;
  node: string | null;
  here: boolean;
  lane: string | null;
  replicas: number;
  inputs: { stream: string; from: string; port: string; policy: string }[];
  commands: string[];
}

interface Stream {
  name: string;
  from: string;
  type: string;
  views: ("picture" | "json" | "number")[];
}

interface Stats {
  run: string;
  uptime_s: number;
  healthy: boolean;
  trouble: string | null;
  bottleneck: string | null;
  lanes: { name: string; load: number }[];
  operators: Work[];
  steered: Record<string, unknown>;
}

interface Work {
  name: string;
  count: number;
  rate_hz: number;
  compute_us: number;
  p99_us: number;
  load: number;
  drops: number;
  overflows: number;
  faults: number;
  outage: string | null;
}

interface Values {
  can_save: boolean;
  file: string | null;
  unsaved: string[];
  operators: Settings[];
}

interface Settings {
  name: string;
  function: string;
  steered_by: string | null;
  functions: { name: string; help: string; values: Spec[] }[];
}

interface Spec {
  key: string;
  name: string;
  help: string;
  unit: string;
  type:
    | "flag"
    | "whole"
    | "number"
    | "number_or_auto"
    | "choice"
    | "size"
    | "rectangle"
    | "points"
    | "figures"
    | "text";
  binding: "build" | "start" | "live";
  min: number;
  max: number;
  min_points?: number;
  max_points?: number;
  choices?: string[];
  value: unknown;
  default: unknown;
  steered_by: string | null;
}

interface Clip {
  id: string;
  start: string;
  seconds: number;
  bytes: number;
  label: string;
  complete: boolean;
}

/** What the stage shows. With none of these, it is the main picture. */
interface View {
  probe?: string;
  draw?: Spec;
  clip?: Clip;
}

interface State {
  visible: boolean;
  online: boolean;
  /** A token must be given first. */
  locked: boolean;
  /** Why it is not online. */
  failure: string;
  wide: boolean;
  tab: string;
  view: View;
  /** The id of a clip that the address names, until it has been looked for. */
  linked?: string | null;
  /** The operator whose row is open. */
  chosen: string;
  /** Counts the changes of values, those not yet sent included. */
  edits: number;
  graph?: Graph;
  stats?: Stats;
  values?: Values;
}

interface Figure {
  name: string;
  points: Point[];
}

/** A control, and how it shows a value. */
interface Input {
  parts: HTMLElement[];
  show(value: unknown): void;
}

/** Numbers by name, at a time in seconds. */
interface Sample {
  time: number;
  numbers: Record<string, number>;
}

interface ClipFrame {
  seconds: number;
  jpeg: Blob;
}
