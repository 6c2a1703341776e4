// Whether the daemon answers, and what it says of its health. A short request every two seconds tells, so a query may
// take its time, and no tab holds one of the browser's few connections.

import { now, setClockBy } from "./clock.js";

const periodMs = 2000;
const patienceMs = 3000;

/** Fires "change" when `isUp` changes, and "health" after each answer. */
export const connection = Object.assign(new EventTarget(), {
  isUp: true,
  heardAt: now(),
  problems: /** @type {string[]} */ ([]),
});

let outage = new AbortController();
/** @type {Promise<void> | null} */
let checking = null;

/** A request that got no whole answer. */
export class NoAnswer extends Error {
  constructor() {
    super(connection.isUp ? "Weft's answer broke off." : "Weft does not answer.");
  }
}

/** Aborts when the daemon next fails to answer, to free the requests that would wait for ever. */
export function nextOutage() {
  return outage.signal;
}

/** Resolves once `connection` is up to date. */
export function checkConnection() {
  return (checking ??= askHealth().finally(() => (checking = null)));
}

async function askHealth() {
  const wasUp = connection.isUp;
  try {
    const sentAt = Date.now();
    const response = await fetch("health", { cache: "no-store", signal: AbortSignal.timeout(patienceMs) });
    const { problems = [] } = await response.json(); // A proxy's error page is not JSON.
    setClockBy(response, sentAt);
    Object.assign(connection, { isUp: true, heardAt: now(), problems });
    connection.dispatchEvent(new Event("health"));
  } catch {
    connection.isUp = false;
    outage.abort(new NoAnswer());
    outage = new AbortController();
  }
  if (connection.isUp !== wasUp) connection.dispatchEvent(new Event("change"));
}

const checkIfSeen = () => document.hidden || checkConnection();
setInterval(checkIfSeen, periodMs);
document.addEventListener("visibilitychange", checkIfSeen);
checkIfSeen();
