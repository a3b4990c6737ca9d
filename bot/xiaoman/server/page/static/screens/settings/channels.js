// The platforms: the state of each, and a dialog that leads through connecting it.

import { call, sleep } from "../../common/api.js";
import { asyncView, badge, button, card, copyable, item, list, notice } from "../../common/components.js";
import { fill, h } from "../../common/dom.js";
import { channelName, t } from "../../common/i18n.js";
import { confirm, dialog } from "../../common/overlays.js";
import { accounts } from "./accounts.js";
import { advice } from "./advice.js";
import { allSettings, reloadForm, settingsForm, under } from "./form.js";
import { GUIDES } from "./guides.js";
import { change, refreshAndRethrow } from "./saving.js";

const POLL_MS = 1500;
const NOT_BLANK = { required: true, pattern: ".*\\S.*" };
const TONES = { up: "good", connecting: "warn", down: "warn", needs_owner: "bad" };

export function channels({ signal }) {
  const live = watch(signal);
  const row = (name) => item({ icon: GUIDES[name].icon, title: channelName(name), detail: t(`settings.about_${name}`), aside: live(name, statusBadge), onclick: () => guide(name, live) });
  return [card({}, list(Object.keys(GUIDES).map(row))), live("accounts", accounts)];
}

/** Gives `live(name, draw)`: an element that is drawn anew whenever that channel's state, or `accounts`, changes. */
function watch(signal) {
  const views = new Set();
  let states;
  const redraw = (view) => {
    const now = JSON.stringify(states[view.name]);
    if (now !== view.drawn) fill(view.element, view.draw(states[view.name]));
    view.drawn = now;
  };
  (async () => {
    while (!signal.aborted) {
      states = await call("settings/channels", {}, { signal }).catch(() => states); // the service may be restarting
      for (const view of views) view.element.isConnected ? states && redraw(view) : views.delete(view);
      await sleep(POLL_MS);
    }
  })();
  return (name, draw) => {
    const view = { name, draw, element: h("span.live", { role: "status" }) };
    views.add(view);
    if (states) redraw(view);
    return view.element;
  };
}

function statusBadge(state) {
  if (!state) return badge(t("settings.off"));
  return state.health === "up" && !state.owners.length ? badge(t("settings.unpaired"), "warn") : badge(t(`settings.health_${state.health}`), TONES[state.health]);
}

async function guide(name, live) {
  const { needs, steps } = GUIDES[name];
  const own = async () => under(name, await allSettings());
  const first = (await own()).find((setting) => setting.name === needs[0]);
  const closing = new AbortController();
  const { shown, offered } = await steps({ first, signal: closing.signal, onsaved: () => fields.reload() });
  const fields = asyncView(async () => {
    const settings = (await own()).sort((a, b) => needs.includes(b.name) - needs.includes(a.name));
    const isOn = Boolean(settings[0].value);
    const beside = isOn && !first.fixed_by && button(t("settings.turn_off"), { kind: "danger", onclick: () => turnOff(settings.slice(0, needs.length)) });
    const options = { onsaved: () => reloadForm(fields), beside, offered: isOn ? {} : offered };
    // WeChat's token comes from the scan, so nothing of it has to be typed.
    if (name === "wechat") return h("details.advanced", h("summary", t("settings.more_options")), settingsForm(settings, options));
    const form = settingsForm(settings, { ...options, action: t(isOn ? "common.save" : "settings.turn_on"), isAdvanced: (each) => !needs.includes(each) && !(isOn && each.endsWith(".allow")) });
    const missing = isOn ? [] : settings.slice(0, needs.length).filter(({ value }) => !value);
    for (const each of missing) Object.assign(form.querySelector(`[data-setting="${each.name}"] input`) ?? {}, NOT_BLANK);
    return form;
  });
  const open = dialog({ title: channelName(name) }, live(name, (state) => progress(name, state)), shown, fields);
  open.closed.then(() => closing.abort());

  async function turnOff(shown) {
    const asking = { title: t("settings.turn_off_named", { name: channelName(name) }), text: t("settings.turn_off_text"), action: t("settings.turn_off"), danger: true };
    if (await confirm(asking)) await change(Object.fromEntries(needs.map((each) => [each, null])), shown).then(() => open.close(), refreshAndRethrow(fields.reload));
  }
}

function progress(name, state) {
  if (!state) return null;
  document.querySelector("dialog")?.scrollTo(0, 0); // the status is at the top
  if (state.health !== "up") return notice(TONES[state.health], h("strong", t(`settings.health_${state.health}`)), state.reason ? advice({ name, ...state }) : h("p", t("settings.waiting")));
  return state.owners.length ? notice("good", t("settings.linked", { owner: state.owners.join(", ") })) : pairing(name);
}

function pairing(name) {
  let expiry;
  const renew = () => call("settings/pair", { renew: true }).then(view.reload);
  const view = asyncView(async () => {
    const { code, minutes, seconds } = await call("settings/pair");
    clearTimeout(expiry);
    expiry = setTimeout(() => view.isConnected && view.reload(), (seconds + 1) * 1000);
    const again = button(t("settings.new_code"), { kind: "quiet", icon: "retry", onclick: renew });
    const how = t(name === "qq" ? "settings.pair_on_qq" : "settings.pair_in_private");
    return h(".pairing", h("h3", t("settings.pair_title")), copyable(code), h("p", how), h("p.hint", t("settings.pair_text", { minutes })), again);
  });
  return view;
}
