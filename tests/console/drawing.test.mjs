import assert from "node:assert/strict";
import { test } from "node:test";
import { Box, drag, excuse, isNear, openControls, PHONE, press, seesFramesChange, spot, until } from "./rig.mjs";

const [A, B, C, D] = [
  [0.2, 0.9],
  [0.8, 0.9],
  [0.7, 0.4],
  [0.3, 0.4],
];

async function draw(page, key) {
  await seesFramesChange(page);
  await page.getByLabel("Draw").selectOption(key);
}

test("a finger draws a polygon, moves and adds corners, and deletes it", async (t) => {
  const box = await Box.start(t, "TRAFFIC");
  const page = await box.open(t, PHONE);
  const session = await page.context().newCDPSession(page);
  async function swipe(from, to) {
    for (const [type, ...points] of [["touchStart", from], ["touchMove", to], ["touchEnd"]]) {
      const places = await Promise.all(points.map((point) => spot(page, point)));
      await session.send("Input.dispatchTouchEvent", { type, touchPoints: places.map(([x, y]) => ({ x, y })) });
    }
  }
  const has = (...corners) => box.untilValue("counter.lanes", (lanes) => isNear(lanes.lane_1, corners));

  await draw(page, "counter.lanes");
  for (const corner of [A, B, C]) await page.touchscreen.tap(...(await spot(page, corner)));
  await press(page, "Finish");
  await has(A, B, C);
  await swipe([0.45, 0.65], D);
  await has(A, B, C, D);
  await swipe(C, [0.9, 0.1]);
  await has(A, B, [0.9, 0.1], D);
  await press(page, "Delete corner");
  await has(A, B, D);
  // It stops at the edge, and keeps its shape.
  await swipe([0.4, 0.72], [0.9, 0.72]);
  await has(...[A, B, D].map(([x, y]) => [x + 0.2, y]));
  await press(page, "Delete");
  await box.untilValue("counter.lanes", (lanes) => !lanes.lane_1);
  assert.deepEqual(page.errors, []);
});

test("keys draw a line, the ground is given in two steps, and a crop is drawn inside the last", async (t) => {
  const box = await Box.start(t, "TRAFFIC", {
    flags: ["--set", 'camera.rotate="90"', "--set", "camera.crop=[0.5,0,0.5,1]", "--set", "counter.propose_after=1000"],
  });
  const page = await box.open(t);

  await draw(page, "counter.line");
  await page.getByRole("button", { name: "Add", exact: true }).press("Enter");
  await page.getByLabel("line corner 2").focus();
  await page.keyboard.press("Shift+ArrowDown");
  await page.keyboard.press("Shift+ArrowDown");
  await box.untilValue("counter.line", (ends) => isNear(ends, [0.25, 0.5, 0.75, 0.6]));
  await page.keyboard.press("Escape");

  await draw(page, "counter.ground");
  for (const corner of [A, B, C, D]) await page.mouse.click(...(await spot(page, corner)));

  const metres = (await openControls(page, "counter")).getByLabel("ground_metres");
  await metres.fill("[[0, 0], [7, 0], [7, 24], [0, 24]]");
  await metres.press("Enter");
  await box.untilValue("counter.ground", (corners) => isNear(corners, [A, B, C, D]));
  await press(page, "Done");

  await draw(page, "camera.crop");
  await drag(page, [0.1, 0.2], [0.5, 0.8]);
  await box.untilValue("camera.crop", (crop) => isNear(crop, [0.6, 0.5, 0.3, 0.4]));
  await press(page, "Show all");
  await box.untilValue("camera.crop", (crop) => isNear(crop, [0, 0, 1, 1]));
  excuse(page, /status of 4/);
  assert.deepEqual(page.errors, []);
});

test("a proposed line is shown, and becomes the value once it is dragged", async (t) => {
  const box = await Box.start(t, "TRAFFIC", { flags: ["--set", "counter.propose_after=1"] });
  const page = await box.open(t);
  const result = () => box.get("/streams/counter.json").catch(() => null);
  const [start, end] = await until("a line is proposed", async () => (await result())?.value?.line);

  await draw(page, "counter.line");
  await page.getByLabel("line corner 2").waitFor();
  assert.deepEqual(await box.value("counter.line"), []);
  await drag(page, end, [0.8, 0.8]);
  await box.untilValue("counter.line", (ends) => isNear(ends, [start, [0.8, 0.8]]));
  assert.deepEqual(page.errors, []);
});
