// Listens for new readings.

import { groupsForUrl, request } from "./api.js";

/** @import { View } from "./view.js" */

/**
 * Calls `changed` whenever one of the view's sensors reports, and once on connecting, to cover what was missed.
 * Returns when the server ends the stream. Uses `fetch`, because an `EventSource` cannot send a token.
 * @param {View} view
 * @param {() => void} changed
 * @param {AbortSignal} signal
 */
export async function follow({ namespace, table, sensor }, changed, signal) {
  // A browser allows few connections, so ids that overflow one URL are followed through their whole table.
  const selector = groupsForUrl(sensor).length === 1 ? sensor : [];
  const response = await request("v1/live", { namespace, table, sensor: selector }, { signal });
  const reader = response.body?.getReader();
  do changed();
  while (reader && !(await reader.read()).done);
}
