// The navigation, and the screen that the address names: `#/memory/facts` is the screen `memory`.

import { request, UserError } from "./api.js";
import { showAppearance } from "./appearance.js";
import { avatar, her, serviceEvents } from "./character.js";
import { button, empty } from "./components.js";
import { fill, h } from "./dom.js";
import { t } from "./i18n.js";
import { icon } from "./icons.js";
import { unread, unreadBar } from "./unread.js";

const LISTED = ["chat", "jobs", "memory", "agenda", "groups", "health", "settings"];
const SCREENS = [...LISTED, "welcome"];

const links = LISTED.map((name) => h("a", { href: `#/${name}`, "data-screen": name }, icon(name), h("span", t(`common.screen_${name}`))));
const chat = h(".pane"); // it stays while other screens are shown, and so does a call
const other = h(".pane");
const main = h("main", { tabindex: -1 }, unreadBar, chat, other);
const styles = new Map();
let leaving = new AbortController();

export async function shell() {
  const name = h("strong");
  const banner = h("p.offline-banner", { role: "status", hidden: true }, t("common.reconnecting"));
  const appearanceButton = button(t("common.appearance"), { kind: "quiet", icon: "theme", onclick: showAppearance });
  const skip = button(t("common.skip"), { class: "skip", onclick: () => (chat.hidden ? main : chat.querySelector("textarea"))?.focus() });
  const sidebar = h("header.sidebar", h(".portrait", avatar(), name), h("nav", { "aria-label": t("common.screens") }, links), appearanceButton, h("p.motto", t("common.motto")));
  const showName = () => {
    name.textContent = her.name;
    updateTitle();
  };
  const count = h("span.count");
  links[0].append(count);
  unread.addEventListener("change", () => {
    count.textContent = String(unread.count || "");
    updateTitle();
  });
  serviceEvents.addEventListener("change", showName);
  serviceEvents.addEventListener("lost", () => (banner.hidden = false));
  serviceEvents.addEventListener("connected", () => (banner.hidden = true));
  showName();
  fill(document.body, h(".shell", skip, sidebar, main, banner));
  addEventListener("hashchange", show);
  await Promise.all([show(), load("chat").then((module) => module.mount(chat))]);
}

function currentRoute() {
  const [screen, ...path] = location.hash.slice(2).split("/");
  return SCREENS.includes(screen) ? { screen, path: path.map(decodeURIComponent) } : { screen: "chat", path: [] };
}

function updateTitle() {
  const title = currentRoute().screen === "chat" ? her.name : `${t(`common.screen_${currentRoute().screen}`)} · ${her.name}`;
  document.title = unread.count ? `(${unread.count}) ${title}` : title;
}

async function show() {
  const { screen, path } = currentRoute();
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  for (const each of document.querySelectorAll("dialog")) each.close();
  const stays = document.body.dataset.screen === screen;
  const focused = stays && other.contains(document.activeElement) && document.activeElement?.getAttribute("href");
  document.body.dataset.screen = screen;
  for (const link of links) link.ariaCurrent = link.dataset.screen === screen ? "page" : null;
  updateTitle();
  const root = h("div", { class: `${screen}-screen` });
  fill(other, root);
  [chat.hidden, other.hidden] = [screen !== "chat", screen === "chat"];
  if (screen === "chat") return;
  try {
    const module = await load(screen);
    if (!signal.aborted) await module.mount(root, { path, signal });
    if (focused) [...root.querySelectorAll("a")].find((each) => each.getAttribute("href") === focused)?.focus();
  } catch (error) {
    if (signal.aborted) return;
    if (error.status === undefined) reportError(error);
    const action = button(t("common.retry"), { onclick: () => retry(error) });
    serviceEvents.addEventListener("connected", () => error.status === 0 && retry(error), { signal });
    fill(root, empty({ icon: "warning", title: t("common.went_wrong"), text: error.message, action }));
  }
}

/** A browser never fetches a module again that once failed, so that takes a reload. It waits for the service. */
async function retry(error) {
  if (!error.needsReload) return show();
  await request("page/avatar.png", { method: "HEAD", cache: "no-store" });
  location.reload();
}

async function load(screen) {
  if (!styles.has(screen)) {
    const link = h("link", { rel: "stylesheet", href: import.meta.resolve(`../screens/${screen}/style.css`) });
    styles.set(screen, new Promise((resolve) => (link.onload = link.onerror = resolve)));
    document.head.append(link);
  }
  const [module] = await Promise.all([import(`../screens/${screen}/index.js`).catch(notFetched), styles.get(screen)]);
  return module;
}

function notFetched(error) {
  throw error instanceof TypeError && /import/i.test(error.message) ? Object.assign(new UserError(t("common.unreachable")), { needsReload: true }) : error;
}
