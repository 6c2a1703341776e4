// Calls to Weft's public API. Paths are relative, so the console also works under a proxy's prefix.

import { askForToken, token } from "./token.js";

/** @typedef {string | number | bigint | boolean | null} Cell */
/** @typedef {{columns: string[], rows: Cell[][], next?: string | null}} Result */
/** @typedef {Record<string, string | number | string[]>} Query Empty text is left out, except in a list. */

/** An answer other than 2xx. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {{error: string}} answer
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

/**
 * @param {string} path
 * @param {Query} query
 * @param {RequestInit & {headers?: Record<string, string>}} options
 */
export async function request(path, query, options) {
  const secret = token();
  const headers = { ...options.headers, ...(secret === null ? {} : { Authorization: `Bearer ${secret}` }) };
  const response = await fetch(urlOf(path, query), { ...options, headers }).catch((error) => {
    throw error instanceof TypeError ? new Error("Weft does not answer. Is weftd running?", { cause: error }) : error;
  });
  if (response.ok) return response;
  // A proxy's errors are not JSON.
  const answer = await response.json().catch(() => ({ error: `${response.status} ${response.statusText}` }));
  if (response.status === 401) askForToken(secret === null ? "" : answer.error);
  if (response.status === 401 && secret === null) answer.error = "This server needs a token.";
  throw new Refusal(response.status, answer);
}

/**
 * Reads JSON, keeping every digit of integers past 2^53.
 * @param {Response} response
 */
export async function exactJson(response) {
  /** @type {(key: string, value: unknown, context?: {source?: string}) => unknown} */
  const revive = (_, value, { source = "" } = {}) =>
    typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? BigInt(source) : value;
  return JSON.parse(await response.text(), revive);
}

/**
 * @param {string} path
 * @param {Query} query
 * @param {AbortSignal} signal
 */
export async function get(path, query, signal) {
  return exactJson(await request(path, query, { signal }));
}

/**
 * Reads readings with the parameters in the body, where there is room for many long ids.
 * @param {Query} query
 * @param {AbortSignal} [signal]
 */
export function readReadings(query, signal) {
  return request("v1/query", {}, { method: "POST", body: encode(query), signal });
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
  const header = token() === null ? "" : ' -H "Authorization: Bearer $WEFT_TOKEN"';
  return `curl${header} ${quote(url.href)}${body ? ` \\\n  -d ${quote(body)}` : ""}`;
}
