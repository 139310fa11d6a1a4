// Requests to the firmware.

const PATIENCE_MS = 8000;

/** A refusal by the firmware, or with a status of 0 its silence. */
export class Failure extends Error {
  status = 0;
}

let token = "";

/** Keeps it for as long as the tab lives. @param {string} [given] */
export function useToken(given) {
  try {
    if (given) sessionStorage.token = given;
    token = sessionStorage.token ?? "";
  } catch {
    token = given ?? token;
  }
  return token;
}

/** @returns {never} */
function silent() {
  throw new Failure("The box does not answer");
}

/** @type {(path: string, options: RequestInit) => Promise<Response>} */
export async function request(path, options) {
  const headers = new Headers(options.body ? { "Content-Type": "application/json" } : {});
  // A header cannot hold other letters.
  if (/^[ -~]+$/.test(token)) headers.set("Authorization", `Bearer ${token}`);
  const response = await fetch(path, { ...options, headers, cache: "no-store" }).catch(silent);
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw Object.assign(new Failure(body.error ?? `The box answered ${response.status}`), { status: response.status });
}

/** The answer's JSON, or null if it is empty. @param {string} path @param {RequestInit} options */
export async function ask(path, options = {}) {
  const signal = AbortSignal.any([AbortSignal.timeout(PATIENCE_MS), ...(options.signal ? [options.signal] : [])]);
  const response = await request(path, { ...options, signal });
  return response.status === 204 ? null : response.json().catch(silent);
}

/** @type {(stream: string, signal: AbortSignal) => Promise<{frame: number, value: unknown} | null>} */
export const nextResult = (stream, signal) => ask(`streams/${encodeURIComponent(stream)}.json`, { signal });

/** @type {(clip: Clip, ending: string) => string} */
export const clipPath = (clip, ending) => `clips/${clip.id.split("/").map(encodeURIComponent).join("/")}.${ending}`;

/**
 * Reads a long answer as it comes. `take` says how many of the bytes so far it has used.
 * @type {(path: string, signal: AbortSignal, take: (bytes: Uint8Array<ArrayBuffer>) => number) => Promise<void>}
 */
export async function read(path, signal, take) {
  const reader = (await request(path, { signal })).body?.getReader();
  let rest = new Uint8Array();
  for (;;) {
    const chunk = (await reader?.read().catch(silent))?.value;
    if (!chunk || signal.aborted) return;
    const bytes = new Uint8Array(rest.length + chunk.length);
    bytes.set(rest);
    bytes.set(chunk, rest.length);
    rest = bytes.subarray(take(bytes));
  }
}

/** @param {number} ms */
export const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));

/** Anything else is a mistake of the page's, and is thrown on. @param {unknown} error */
export function asFailure(error) {
  if (error instanceof Failure) return error;
  throw error;
}

/**
 * Takes a `step` every `ms` at most, and never two at once. Not even a mistake of the page's ends it, or a tab would go
 * on showing its last figures as if they were new.
 * @type {(signal: AbortSignal, ms: number, step: () => Promise<unknown>, failed?: (why: string) => void) => Promise<void>}
 */
export async function repeat(signal, ms, step, failed) {
  while (!signal.aborted) {
    const pause = sleep(ms);
    try {
      await step();
    } catch (error) {
      if (signal.aborted) return;
      if (error instanceof Failure) failed?.(error.message);
      else reportError(error);
      await sleep(1000);
    }
    await pause;
  }
}
