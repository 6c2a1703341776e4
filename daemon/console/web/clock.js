// The server's clock. It dates the readings, and the browser's may be far from it.

/** A server may take its Date header from a clock that ticks coarsely. */
const slackMs = 50;
let skewMs = 0;

/** In ms since 1970. */
export function now() {
  return Date.now() + skewMs;
}

/**
 * Moves the clock only as far as an answer proves it wrong: its Date header has whole seconds.
 * @param {Response} response
 * @param {number} sentAt By the browser's clock.
 */
export function setClockBy(response, sentAt) {
  const stamp = Date.parse(response.headers.get("Date") ?? "");
  if (stamp) skewMs = Math.min(Math.max(skewMs, stamp - Date.now()), stamp + 1000 + slackMs - sentAt);
}
