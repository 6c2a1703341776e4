// Chooses the table and the page, from the URL and from what the server holds.

import { get, Refusal } from "./api.js";
import { hideDetail, showDetail } from "./detail.js";
import { choice, find, refill } from "./dom.js";
import { hideSensorList, showSensorList } from "./sensor_list.js";
import { hideStatus, showSizes, showStatus } from "./status.js";
import { Task } from "./tasks.js";
import { currentView, go, goAfresh } from "./view.js";
import { showWelcome } from "./welcome.js";

const namespaceMenu = find("select", "namespace");
const tableMenu = find("select", "table");
const markPage = choice(find("nav", "pages"), (page) => go({ page }));
const catalog = new Task();

/** @type {{namespace: string, tables: string[]} | null} Null until the server has answered. */
let known = null;

/** @param {AbortSignal} signal */
async function readCatalog(signal) {
  /** @type {{namespaces: string[]}} */
  const { namespaces } = await get("v1/namespaces", {}, signal);
  const namespace = currentView().namespace || preferred(namespaces, "default") || "default";
  /** @type {{tables: import("./status.js").Table[]}} */
  const answer = await get("v1/tables", { namespace }, signal).catch((error) => {
    if (error instanceof Refusal && error.status === 404) return { tables: [] };
    throw error;
  });
  const tables = answer.tables.map(({ name }) => name);
  known = { namespace, tables };
  showSizes(answer.tables);

  const view = currentView();
  const table = view.table || preferred(tables, "readings");
  fillMenu(namespaceMenu, namespaces, namespace);
  fillMenu(tableMenu, tables, table);
  namespaceMenu.hidden = namespaceMenu.length === 1 && namespace === "default";
  tableMenu.hidden = !table;
  if (table && (table !== view.table || namespace !== view.namespace)) go({ namespace, table }, { replace: true });
  else showPage();
}

/**
 * @param {string[]} names
 * @param {string} usual
 */
function preferred(names, usual) {
  return names.includes(usual) ? usual : (names[0] ?? "");
}

/**
 * @param {HTMLSelectElement} menu
 * @param {string[]} names
 * @param {string} chosen
 */
function fillMenu(menu, names, chosen) {
  const options = (names.includes(chosen) ? names : [...names, chosen]).map((name) => new Option(name, name));
  refill(menu, options);
  if (menu.value !== chosen) menu.value = chosen;
}

function showPage() {
  const view = currentView();
  const exploring = view.page !== "import" && view.page !== "status";
  const page = !exploring ? view.page : !known ? "" : known.tables.length ? view.table && "explore" : "welcome";
  markPage(exploring ? "explore" : view.page);
  for (const main of document.querySelectorAll("main")) main.hidden = main.id !== page;
  document.title = [view.sensor[0], view.table, "Weft"].filter(Boolean).join(" · ");

  if (page === "welcome") showWelcome();
  if (page === "status") showStatus();
  else hideStatus();
  if (page === "explore") {
    showSensorList();
    showDetail();
  } else {
    hideSensorList();
    hideDetail();
  }
}

function route() {
  const { namespace, table, page } = currentView();
  if (catalog.outdatedBy([namespace, table, page])) {
    if (namespace !== known?.namespace) known = null;
    catalog.start(readCatalog, 2000);
  }
  showPage();
}

namespaceMenu.onchange = () => goAfresh({ page: currentView().page, namespace: namespaceMenu.value });
tableMenu.onchange = () => goAfresh({ namespace: currentView().namespace, table: tableMenu.value });
addEventListener("hashchange", route);
route();
