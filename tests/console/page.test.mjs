import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Box, drag, excuse, isNear, look, openControls, PHONE, press, seesFramesChange, until } from "./rig.mjs";

const LINE = [
  [0.2, 0.7],
  [0.8, 0.75],
];

/** With the mouse, on the edge itself. */
async function clickEdge(page, stream, reader) {
  const path = page.locator(`.edge:has(title:text("${stream} → ${reader} ")) .reach`);
  await page.locator(`.operator[data-name=${reader}]`).evaluate((row) => row.scrollIntoView({ block: "center" }));
  const place = await path.evaluate((path) => {
    const { x, y } = path.getPointAtLength(path.getTotalLength() / 2).matrixTransform(path.getScreenCTM());
    return [x, y];
  });
  await page.mouse.click(...place);
}

test("a camera is watched, probed, adjusted and drawn on, and has it all after a restart", async (t) => {
  const box = await Box.start(t, "TRAFFIC");
  const page = await box.open(t);
  await page.getByText("Healthy").waitFor();
  await seesFramesChange(page);
  await page.locator(".badge:visible").waitFor();
  assert.equal(await page.locator(".operator").count(), (await box.get("/api/graph")).operators.length);

  await clickEdge(page, "moving", "parts");
  await until("a mask is shown", async () => (await look(page)).coloured < 0.01);
  await clickEdge(page, "segments", "clusters");
  await page.locator("#json", { hasText: '"segments"' }).waitFor();
  await page.locator("#marks .line").waitFor({ state: "attached" });
  await page
    .locator("figure", { hasText: /segments \d/ })
    .getByText("Keep")
    .waitFor();

  const camera = await openControls(page, "camera");
  await until("the frame is behind the segments", async () => (await look(page)).coloured > 0.3);
  await camera.getByLabel("colour", { exact: true }).uncheck();
  await until("the picture turns grey", async () => (await look(page)).coloured < 0.01);
  await press(page, "Revert");
  await until("it is coloured again", async () => (await look(page)).coloured > 0.3);
  assert.ok(await camera.getByLabel("colour", { exact: true }).isChecked());

  const slider = (await openControls(page, "segments")).getByRole("slider", { name: "min_length" });
  await page.locator("#marks .line").waitFor({ state: "attached" });
  await slider.click({ position: { x: (await slider.boundingBox()).width - 2, y: 16 } });
  await page.locator("#json", { hasText: '"segments": []' }).waitFor();
  const length = await box.value("segments.min_length");

  await press(page, "Live");
  await page.getByLabel("Draw").selectOption("counter.lines");
  await drag(page, ...LINE);
  await page.getByLabel("Name", { exact: true }).fill("north");
  await page.keyboard.press("Enter");
  await box.untilValue("counter.lines", (lines) => isNear(lines.north, LINE));
  await page.getByText("2 unsaved").waitFor();
  const isWhole = (hint) => hint.scrollWidth <= hint.clientWidth;
  assert.ok(await page.locator(".caption > span").evaluate(isWhole), "the hint is cut short");
  await press(page, "Save");
  await page.locator("#toast", { hasText: /Saved in .*state\/settings\.toml/ }).waitFor();
  await page.locator("#changes").waitFor({ state: "hidden" });
  assert.match(readFileSync(join(box.folder, "state/settings.toml"), "utf8"), /north/);
  assert.deepEqual(page.errors, []);

  // This is not saved, so the page must forget it.
  await press(page, "Delete");
  await page.getByText("1 unsaved").waitFor();
  await box.stop();
  await page.getByText("Offline").waitFor();
  await box.run();
  await page.getByText("Healthy").waitFor();
  excuse(page, /net::ERR_/);
  await seesFramesChange(page);
  await page.getByLabel("Draw").selectOption("counter.lines");
  await page.locator("#sketch .tag", { hasText: "north" }).waitFor();
  assert.ok(isNear((await box.value("counter.lines")).north, LINE));
  assert.equal(Number(await page.locator('[id="segments.min_length"]').inputValue()), length);
  assert.deepEqual(page.errors, []);
});

test("functions are switched, values are reset, and a refusal is explained", async (t) => {
  const box = await Box.start(t, "TRAFFIC", { flags: ["--set", "records.site=<img src=x>"] });
  const page = await box.open(t);
  const superpixels = await openControls(page, "superpixels");
  await superpixels.getByLabel("function").selectOption("slic");
  await superpixels.getByRole("slider", { name: "compactness" }).waitFor();
  await superpixels.getByRole("slider", { name: "count" }).press("Home");
  await box.untilValue("superpixels.count", (count) => count === 25);
  await superpixels.getByRole("button", { name: "Reset" }).click();
  await box.untilValue("superpixels.count", (count) => count === 100);

  await page.getByLabel("Find a value").fill("crop");
  const field = page.locator('[id="camera.crop"]');
  await field.fill("[0.5, 0, 1, 1]");
  await field.press("Enter");
  await page.locator("#toast", { hasText: "inside the frame" }).waitFor();
  assert.equal(await field.inputValue(), "[0,0,1,1]");

  await page.getByLabel("Find a value").fill("site");
  await page.locator(".fixed", { hasText: "<img src=x>" }).waitFor();
  excuse(page, /status of 4/);
  assert.deepEqual(page.errors, []);
});

test("the tuner's score and values are plotted", async (t) => {
  const page = await (await Box.start(t, "TUNED")).open(t);
  for (const title of ["Operator time", "read by tuner", "foreground.tolerance", "superpixels.count"]) {
    await page.locator("figure", { hasText: title }).locator('path[d*="L"]').first().waitFor({ state: "attached" });
  }
  assert.ok(await (await openControls(page, "foreground")).getByRole("slider", { name: "tolerance" }).isDisabled());
  assert.deepEqual(page.errors, []);
});

test("on a phone everything fits, and nothing is asked for that is not shown", async (t) => {
  const page = await (await Box.start(t, "TUNED")).open(t, PHONE);
  const [asked, open] = [[], new Set()];
  page.on("request", (request) => asked.push(request.url()) && open.add(request));
  for (const end of ["requestfinished", "requestfailed"]) page.on(end, (request) => open.delete(request));
  await seesFramesChange(page);
  await until("figures come", () => asked.filter((url) => url.endsWith("stats")).length > 2);
  assert.deepEqual(
    asked.filter((url) => /\.json|clips$/.test(url)),
    [],
  );

  await page.locator("details").evaluateAll((all) => all.map((details) => details.toggleAttribute("open", true)));
  assert.ok(await page.locator("#tabs [name=clips]").isHidden(), "this pipeline makes no clips");
  for (const tab of ["Controls", "Plots", "Graph"]) {
    await press(page, tab, "#tabs");
    const misfits = await page
      .locator(":is(button, select, input, summary):visible")
      .evaluateAll((all) =>
        all
          .filter((one) => one.getBoundingClientRect().right > 360 || one.offsetHeight < 44)
          .map((one) => one.outerHTML),
      );
    assert.deepEqual(misfits, []);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  }

  const hide = (value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  };
  await page.evaluate(hide, true);
  await until("every request has ended", () => !open.size);
  const before = asked.length;
  await sleep(2500);
  assert.deepEqual(asked.slice(before), []);
  await page.evaluate(hide, false);
  await seesFramesChange(page);
  assert.deepEqual(page.errors, []);
});

test("a token is asked for, or taken from the address", async (t) => {
  const token = "sixteen+letters/and=more";
  const box = await Box.start(t, "TRAFFIC", { token });
  const page = await box.open(t);
  for (const wrong of ["not-this-box's-token", "ünïcödé ☃"]) {
    await page.getByLabel("token").fill(wrong);
    await press(page, "Open");
    await page.getByText("That token was refused").waitFor();
  }
  await page.getByLabel("token").fill(token);
  await press(page, "Open");
  await seesFramesChange(page);
  await page.reload();
  await seesFramesChange(page);
  assert.deepEqual(page.errors, []);
  await page.close();

  const linked = await box.open(t, PHONE, `#token=${token}`);
  await seesFramesChange(linked);
  assert.equal(linked.url(), `http://${box.address}/`);
  assert.deepEqual(linked.errors, []);
});
