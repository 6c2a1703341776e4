// Chooses the table and the page, from the URL and from what the server holds.

import { watchAlerts } from "./alerts.js";
import { get, getText, Refusal } from "./api.js";
import { hideDetail, showDetail } from "./detail.js";
import { choice, find, refill } from "./dom.js";
import "./focus.js";
import { hideSensorList, showSensorList } from "./sensor_list.js";
import { hideStatus, showStatus } from "./status.js";
import { hideTables, showTables } from "./tables.js";
import { Task } from "./tasks.js";
import { currentView, go, goAfresh } from "./view.js";
import { showWelcome } from "./welcome.js";

const namespaceMenu = find("select", "namespace");
const tableMenu = find("select", "table");
const markPage = choice(find("nav", "pages"), (page) => go({ page }));
const catalog = new Task();

/**
 * Null until the server has answered. `refusal` is why the token may not read here.
 * @type {{namespace: string, tables: string[], refusal?: string} | null}
 */
let known = null;

/** @param {AbortSignal} signal */
async function readCatalog(signal) {
  const view = currentView();
  let namespace = view.namespace;
  try {
    /** @type {{namespaces: string[]}} */
    const { namespaces } = await get("v1/namespaces", {}, signal);
    namespace ||= preferred(namespaces, "default") || "default";
    fillMenu(namespaceMenu, namespaces, namespace);
    namespaceMenu.hidden = namespaceMenu.length === 1 && namespace === "default";
    refill(
      find("datalist", "namespaces"),
      namespaces.map((name) => new Option(name)),
    );
    /** @type {{tables: {name: string}[]}} */
    const { tables } = await get("v1/tables", { namespace }, signal);
    known = { namespace, tables: tables.map(({ name }) => name) };
  } catch (error) {
    if (!(error instanceof Refusal) || ![403, 404].includes(error.status)) throw error;
    known = { namespace, tables: [], refusal: error.status === 403 ? error.message : undefined };
  }
  watchAlerts(!known.refusal);

  const table = view.table || preferred(known.tables, "readings");
  fillMenu(tableMenu, known.tables, table);
  find("label", "everywhere-label").hidden = known.tables.length < 2 && !view.everywhere;
  tableMenu.hidden = !table || Boolean(known.refusal);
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

/** @param {import("./view.js").View} view */
function pageOf(view) {
  if (view.page === "import" || view.page === "status") return view.page;
  if (!known) return "";
  return known.refusal ? "unreadable" : known.tables.length === 0 ? "welcome" : view.table && "explore";
}

function showPage() {
  const view = currentView();
  const page = pageOf(view);
  markPage(page === view.page ? page : "explore");
  for (const main of document.querySelectorAll("main")) main.hidden = main.id !== page;
  document.title = [...(page === "explore" ? [view.sensor[0], view.table] : []), "Weft"].filter(Boolean).join(" · ");
  find("p", "unreadable-reason").textContent = known?.refusal ?? "";

  if (page === "status" && known?.tables.length) showTables(known.namespace);
  else hideTables(known?.refusal ?? (known ? "No tables yet." : ""));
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
// A tab out of sight reads nothing else, but its title must not outlast its token.
setInterval(
  () => document.hidden && known && getText("v1/namespaces", AbortSignal.timeout(5000)).catch(() => {}),
  15_000,
);
route();
