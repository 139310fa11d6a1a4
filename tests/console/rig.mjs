// Real firmware on the demo scene, and headless Chromium. `cargo xtask trial console` builds the firmware and runs this.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

const { chromium } = createRequire(new URL("../../runtime/console/", import.meta.url))("playwright-core");

/** It only turns a hang into a failure. */
const DEADLINE_MS = 60_000;
export const DESKTOP = { viewport: { width: 1280, height: 800 } };
export const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };

const browser = await chromium.launch({
  executablePath: process.env.PATH.split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync),
  args: ["--disable-gpu", "--no-proxy-server"],
});
after(() => browser.close());

/** Gives the first thing that `condition` gives. */
export async function until(what, condition) {
  for (const began = Date.now(); Date.now() - began < DEADLINE_MS; await sleep(50)) {
    const found = await condition();
    if (found) return found;
  }
  assert.fail(`waited in vain until ${what}`);
}

export class Box {
  address = "127.0.0.1:0";
  folder = mkdtempSync(join(tmpdir(), "lenslet-"));

  /** Runs the firmware that the variable LENSLET_`name` names, until the end of `test`. */
  static async start(test, name, { flags = [], token } = {}) {
    const box = Object.assign(new Box(), { program: process.env[`LENSLET_${name}`], flags, token });
    test.after(async () => {
      await box.stop();
      rmSync(box.folder, { recursive: true });
    });
    await box.run();
    return box;
  }

  async run() {
    const flags = ["--listen", this.address, "--state", "state", ...this.flags];
    const env = this.token ? { LENSLET_TOKEN: this.token } : {};
    this.child = spawn(this.program, flags, { cwd: this.folder, env, stdio: ["ignore", "ignore", "pipe"] });
    this.ended = once(this.child, "exit");
    let log = "";
    this.child.stderr.on("data", (text) => {
      log += text;
    });
    this.address = await until("the firmware prints its address", () => {
      assert.equal(this.child.exitCode, null, log);
      return /http:\/\/(127\.0\.0\.1:\d+)\D/.exec(log)?.[1];
    });
  }

  /** As a power cut does. */
  async stop() {
    this.child.kill("SIGKILL");
    await this.ended;
  }

  async get(route) {
    return (await fetch(`http://${this.address}${route}`)).json();
  }

  async value(key) {
    const functions = (await this.get("/api/values")).operators.flatMap((operator) => operator.functions);
    return functions.flatMap(({ values }) => values).find((spec) => spec.key === key).value;
  }

  /** Waits until the firmware has a value that passes `check`. */
  untilValue(key, check) {
    return until(`${key} passes ${check}`, async () => {
      const value = await this.value(key);
      return check(value) && value;
    });
  }

  /** The page, whose `errors` are what its console has complained of. */
  async open(test, device = DESKTOP, rest = "") {
    const page = Object.assign(await browser.newPage(device), { errors: [] });
    test.after(() => page.close());
    page.setDefaultTimeout(DEADLINE_MS);
    page.on("pageerror", (error) => page.errors.push(error.stack));
    page.on("console", (message) => /error|warning/.test(message.type()) && page.errors.push(message.text()));
    await page.goto(`http://${this.address}/${rest}`);
    return page;
  }
}

/** Takes out the browser's own notes of requests that a test made fail. */
export function excuse(page, pattern) {
  page.errors = page.errors.filter((text) => !(text.startsWith("Failed to load resource") && pattern.test(text)));
}

/** A sum of the pixels of a canvas, and the share of them that are coloured. */
export function look(page, selector = "#picture") {
  return page
    .locator(selector)
    .first()
    .evaluate((canvas) => {
      const { width, height } = canvas;
      const copy = new OffscreenCanvas(width, height).getContext("2d");
      copy.drawImage(canvas, 0, 0);
      const { data } = copy.getImageData(0, 0, width, height);
      let [sum, coloured] = [0, 0];
      for (let at = 0; at < data.length; at += 4) {
        sum = (sum * 31 + data[at]) | 0;
        coloured += Math.abs(data[at + 1] - data[at + 2]) > 12;
      }
      return { sum, coloured: coloured / (width * height) };
    });
}

export async function seesFramesChange(page) {
  const sums = new Set();
  await until("frames change", async () => sums.add((await look(page)).sum).size > 3);
}

export const press = (page, name, within = "body") =>
  page.locator(within).getByRole("button", { name, exact: true }).click();

/** The place on the screen of a point of the picture. */
export async function spot(page, [x, y]) {
  const box = await page.locator("#frame").boundingBox();
  return [box.x + x * box.width, box.y + y * box.height];
}

export async function drag(page, from, to) {
  await page.mouse.move(...(await spot(page, from)));
  await page.mouse.down();
  await page.mouse.move(...(await spot(page, to)), { steps: 4 });
  await page.mouse.up();
}

export function isNear(found, wanted) {
  const [some, others] = [found ?? [], wanted].map((points) => points.flat());
  return some.length === others.length && some.every((number, index) => Math.abs(number - others[index]) < 0.015);
}

export async function openControls(page, operator) {
  await press(page, "Controls", "#tabs");
  const section = page.locator(`details[data-name=${operator}]`);
  if (!(await section.evaluate((details) => details.open))) await section.locator("summary").click();
  return section;
}
