import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Box, DESKTOP, look, openControls, press, seesFramesChange, until } from "./rig.mjs";

test("a clip is listed with its thumbnail, played, paused, sought in, downloaded and linked to", async (t) => {
  const box = await Box.start(t, "MOTION", { flags: ["--out", "out", "--set", "clips.after=1"] });
  const page = await box.open(t);
  const clips = async () => (await box.get("/api/clips")).clips;
  await until("a clip is begun", async () => (await clips()).length);
  await press(page, "Clips", "#tabs");
  await page.locator(".clip", { hasText: "recording" }).waitFor();
  // The demo's traffic never stops, but disarming ends the event.
  await (await openControls(page, "motion")).getByLabel("armed").uncheck();
  const clip = await until("it is finished", async () => (await clips()).find(({ complete }) => complete));

  await press(page, "Clips", "#tabs");
  await until("it has a thumbnail", async () => (await look(page, ".clip canvas")).coloured > 0.3);
  await page.locator(".clip").last().click();
  const [seek, link] = [page.getByLabel("Time", { exact: true }), page.getByRole("link", { name: "Download" })];
  await link.waitFor();
  assert.ok(Math.abs((await seek.getAttribute("max")) - clip.seconds) < 0.5);
  await page.getByRole("button", { name: "Play" }).waitFor();
  const end = (await look(page)).sum;
  assert.ok((await seek.inputValue()) > clip.seconds - 0.5);

  await seek.press("Home");
  await until("it shows its start", async () => (await look(page)).sum !== end);
  // Within the page, since a slow test would find the clip over.
  await page.locator(".toggle").evaluate(async (toggle) => {
    toggle.click();
    while (document.querySelector("#bar [type=range]").value < 0.1) await new Promise(requestAnimationFrame);
    toggle.click();
  });
  const pausedAt = await seek.inputValue();
  await sleep(300);
  assert.ok(pausedAt < clip.seconds - 0.2 && pausedAt === (await seek.inputValue()));

  const [download] = await Promise.all([page.waitForEvent("download"), link.click()]);
  assert.ok(readFileSync(await download.path()).equals(readFileSync(join(box.folder, "out", `${clip.id}.mkv`))));
  await press(page, "Live");
  await seesFramesChange(page);
  assert.deepEqual(page.errors, []);

  const linked = await box.open(t, DESKTOP, `#clip=${clip.id}`);
  await linked.locator(`a[download="${clip.id.split("/")[1]}.mkv"]`).waitFor();
  const widthOfImage = (src) =>
    new Promise((resolve, onerror) => {
      const image = Object.assign(new Image(), { src, onerror, onload: () => resolve(image.naturalWidth) });
    });
  assert.ok((await linked.evaluate(widthOfImage, `clips/${clip.id}.mjpeg`)) > 0);
  await linked.goto(`http://${box.address}/#clip=clips/gone`);
  await linked.getByText("no longer on this box").waitFor();
});
