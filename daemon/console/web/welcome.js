// What an empty database shows: how to send the first reading.

import { curlCommand, urlOf } from "./api.js";
import { copy, find } from "./dom.js";
import { chooseFile } from "./import.js";
import { currentView } from "./view.js";

const curl = find("pre", "welcome-curl");

export function showWelcome() {
  const { namespace } = currentView();
  const url = urlOf("v1/readings", { namespace: namespace === "default" ? "" : namespace });
  curl.textContent = curlCommand(url, '{"sensor": "kitchen", "temperature": 21.5}');
  find("pre", "welcome-demo").textContent = `weft demo --url ${urlOf(".").href.slice(0, -1)}`;
}

find("button", "welcome-copy").onclick = () => copy(curl.textContent ?? "");
find("button", "welcome-file").onclick = chooseFile;
