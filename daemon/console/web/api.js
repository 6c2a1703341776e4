// Calls to Weft's public API. Paths are relative, so the console also works under a proxy's prefix.

import { setClockBy } from "./clock.js";
import { checkConnection, nextOutage, NoAnswer } from "./connection.js";
import { token, tokenAccepted, tokenRefused } from "./token.js";

/** @typedef {string | number | bigint | boolean | null} Cell */
/** @typedef {{columns: string[], rows: Cell[][], next?: string | null}} Result */
/** @typedef {Record<string, string | number | string[]>} Query Empty text is left out, except in a list. */

/** A connection can die unseen while the daemon answers on others. */
const longestReadMs = 120_000;
/** @type {Record<string, string>} */
const credentials = token === null ? {} : { Authorization: `Bearer ${token}` };

/** An answer other than 2xx. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {{error: string} & Record<string, any>} answer
   */
  constructor(status, answer) {
    super(answer.error);
    this.status = status;
    this.answer = answer;
  }
}

/** @param {Query} query */
export function encode(query) {
  const form = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    if (value === "") continue;
    for (const item of [value].flat()) form.append(name, String(item));
  }
  return form;
}

/**
 * @param {string} path
 * @param {Query} query
 */
export function urlOf(path, query = {}) {
  const url = new URL(path, location.href);
  url.search = encode(query).toString();
  return url;
}

/** Finds out whether the daemon is away, or only this request failed. */
async function noAnswer() {
  await checkConnection();
  return new NoAnswer();
}

/**
 * Reads JSON, keeping every digit of integers past 2^53.
 * @param {string} text
 */
function exactJson(text) {
  /** @type {(key: string, value: unknown, context?: {source?: string}) => unknown} */
  const revive = (_, value, { source = "" } = {}) =>
    typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? BigInt(source) : value;
  return text ? JSON.parse(text, /\d{16}/.test(text) ? revive : undefined) : null;
}

/**
 * The error that an answer other than 2xx stands for.
 * @param {number} status
 * @param {string} text
 */
async function failureOf(status, text) {
  // A proxy's errors are not JSON.
  const isOwn = text.startsWith('{"');
  if (!isOwn && status >= 502) return noAnswer();
  const answer = isOwn ? exactJson(text) : { error: `A proxy in front of Weft answered ${status}.` };
  if (status === 401) tokenRefused(answer.error);
  return new Refusal(status, answer);
}

/**
 * Gives up when the daemon stops answering.
 * @template Body
 * @param {URL} url
 * @param {RequestInit} options
 * @param {(response: Response) => Promise<Body>} readBody
 */
async function request(url, options, readBody) {
  const signal = AbortSignal.any([nextOutage(), ...(options.signal ? [options.signal] : [])]);
  const sentAt = Date.now();
  try {
    const response = await fetch(url, { ...options, headers: credentials, cache: "no-store", signal });
    setClockBy(response, sentAt);
    if (!response.ok) throw await failureOf(response.status, await response.text());
    tokenAccepted();
    return await readBody(response);
  } catch (error) {
    if (signal.reason?.name === "TimeoutError") throw new Error("Weft took more than two minutes to answer.");
    signal.throwIfAborted();
    throw error instanceof Refusal || error instanceof NoAnswer ? error : await noAnswer();
  }
}

/**
 * @param {URL} url
 * @param {RequestInit & {signal: AbortSignal}} options
 */
function read(url, options) {
  const signal = AbortSignal.any([options.signal, AbortSignal.timeout(longestReadMs)]);
  return request(url, { ...options, signal }, (response) => response.text());
}

/**
 * @param {string} path
 * @param {AbortSignal} signal
 */
export function getText(path, signal) {
  return read(urlOf(path), { signal });
}

/**
 * @param {string} path
 * @param {Query} query
 * @param {AbortSignal} signal
 */
export async function get(path, query, signal) {
  return exactJson(await read(urlOf(path, query), { signal }));
}

/**
 * Reads readings with the parameters in the body, where there is room for many long ids.
 * @param {Query} query
 * @param {AbortSignal} signal
 * @returns {Promise<Result>}
 */
export async function readResult(query, signal) {
  return exactJson(await read(urlOf("v1/query"), { method: "POST", body: encode(query), signal }));
}

/** @param {Query} query */
export function readFile(query) {
  return request(urlOf("v1/query"), { method: "POST", body: encode(query) }, (response) => response.blob());
}

/**
 * @param {"PUT" | "POST" | "DELETE"} method
 * @param {string} path
 * @param {Query} query
 * @param {object} [body]
 */
export async function change(method, path, query, body) {
  return exactJson(
    await request(urlOf(path, query), { method, body: JSON.stringify(body) }, (answer) => answer.text()),
  );
}

/**
 * Posts a file. It outlasts a stall, which a large upload can itself cause. `fetch` cannot tell how much it has sent.
 * @param {string} path
 * @param {Query} query
 * @param {File} file
 * @param {{encoding: string, signal: AbortSignal, onProgress: (bytes: number) => void}} options
 */
export async function upload(path, query, file, { encoding, signal, onProgress }) {
  const call = new XMLHttpRequest();
  call.open("POST", urlOf(path, query));
  for (const header of Object.entries({ ...credentials, "Content-Encoding": encoding }))
    call.setRequestHeader(...header);
  call.upload.onprogress = ({ loaded }) => onProgress(loaded);
  signal.onabort = () => call.abort();
  await new Promise((resolve) => {
    call.onloadend = resolve;
    call.send(file.slice()); // A slice has no Content-Type, which the browser would only guess from the name.
  });
  signal.throwIfAborted();
  if (call.status === 0) throw await noAnswer();
  if (call.status >= 300) throw await failureOf(call.status, call.responseText);
  return exactJson(call.responseText);
}

/**
 * Splits sensor ids into groups that each fit in a URL.
 * @param {string[]} ids
 */
export function groupsForUrl(ids) {
  const maxBytes = 4000;
  /** @type {string[][]} */
  const groups = [];
  let bytes = Infinity;
  for (const id of ids) {
    const size = encode({ sensor: [id] }).toString().length + 1;
    if (bytes + size > maxBytes) {
      groups.push([]);
      bytes = 0;
    }
    groups[groups.length - 1].push(id);
    bytes += size;
  }
  return groups;
}

/**
 * A shell command. It names the token's variable, not the token, so it is safe to pass on.
 * @param {URL} url
 * @param {string} [body]
 */
export function curlCommand(url, body) {
  const quote = (/** @type {string} */ text) => `'${text.replaceAll("'", "'\\''")}'`;
  const header = token === null ? "" : ' -H "Authorization: Bearer $WEFT_TOKEN"';
  return `curl${header} ${quote(url.href)}${body ? ` \\\n  -d ${quote(body)}` : ""}`;
}
