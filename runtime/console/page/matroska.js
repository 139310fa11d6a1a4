// The JPEG frames of a Matroska file, as its bytes arrive. Sizes of containers are never needed, so a cut file plays.

const [SEGMENT, INFO, CLUSTER, GROUP] = [0x18538067, 0x1549a966, 0x1f43b675, 0xa0];
const [SCALE, TIMESTAMP, SIMPLE_BLOCK, BLOCK] = [0x2ad7b1, 0xe7, 0xa3, 0xa1];

/** @param {Uint8Array} bytes */
const whole = (bytes, first = 0) => bytes.reduce((sum, byte) => sum * 256 + byte, first);

/** The length of a number of variable size, from its first byte. @param {number} first */
const lengthOf = (first) => Math.clz32(first) - 23;

/**
 * Gives a function that adds the whole frames in some bytes to `frames`, and says how many bytes it has used.
 * @type {(frames: ClipFrame[]) => (bytes: Uint8Array<ArrayBuffer>) => number}
 */
export function demuxer(frames) {
  let [tickS, clusterTicks, isBroken] = [1e-3, 0, false];
  return (bytes) => {
    for (let at = 0; !isBroken; ) {
      const sizeAt = at + lengthOf(bytes[at]);
      const start = sizeAt + lengthOf(bytes[sizeAt]);
      // A power cut can leave zeros.
      isBroken = bytes[at] < 0x10 || bytes[sizeAt] === 0;
      if (isBroken) break;
      if (start > bytes.length) return at;
      const id = whole(bytes.subarray(at, sizeAt));
      if ([SEGMENT, INFO, CLUSTER, GROUP].includes(id)) {
        at = start;
        continue;
      }
      const end = start + whole(bytes.subarray(sizeAt + 1, start), bytes[sizeAt] & (0xff >> (start - sizeAt)));
      if (end > bytes.length) return at;
      const body = bytes.subarray(start, end);
      if (id === SCALE) tickS = whole(body) / 1e9;
      if (id === TIMESTAMP) clusterTicks = whole(body);
      if (id === SIMPLE_BLOCK || id === BLOCK) {
        const timeAt = lengthOf(body[0]);
        const ticks = (whole(body.subarray(timeAt, timeAt + 2)) << 16) >> 16;
        frames.push({ seconds: (clusterTicks + ticks) * tickS, jpeg: new Blob([body.subarray(timeAt + 3)]) });
      }
      at = end;
    }
    return bytes.length;
  };
}
