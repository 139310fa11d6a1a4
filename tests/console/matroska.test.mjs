import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { demuxer } from "../../runtime/console/page/matroska.js";

// Written to a pipe, its segment has no size. Each cluster has a few frames.
const flags = "-v error -f lavfi -i testsrc=s=32x24:r=10:d=2 -c:v mjpeg -cluster_time_limit 300 -f matroska -";
const file = execFileSync("ffmpeg", flags.split(" "));

function demux(bytes, step = bytes.length) {
  const frames = [];
  const take = demuxer(frames);
  for (let [used, end] = [0, step]; end < bytes.length + step; end += step) used += take(bytes.subarray(used, end));
  return frames;
}

async function assertWhole(frames) {
  for (const [index, { seconds, jpeg }] of frames.entries()) {
    const bytes = Buffer.from(await jpeg.arrayBuffer());
    assert.deepEqual([bytes.readUInt16BE(0), bytes.readUInt16BE(bytes.length - 2)], [0xffd8, 0xffd9]);
    assert.ok(Math.abs(seconds - index / 10) < 1e-3);
  }
}

test("every frame is found, however the bytes arrive", async () => {
  for (const step of [1, 7, 1000, file.length]) {
    const frames = demux(file, step);
    assert.equal(frames.length, 20);
    await assertWhole(frames);
  }
});

test("a file that is cut short gives its whole frames", async () => {
  let last = 0;
  for (let length = 1; length < file.length; length += 97) {
    const frames = demux(file.subarray(0, length));
    assert.ok(frames.length === last || frames.length === last + 1);
    last = frames.length;
    await assertWhole(frames);
  }
  assert.ok(last >= 19);
  assert.equal(demux(Buffer.concat([file, Buffer.alloc(4096)]), 100).length, 20);
});
