// Finding a message, and reading it among its neighbours.

import { call } from "../../common/api.js";
import { her } from "../../common/character.js";
import { afterTyping, button, empty, item, joinWithDots, list } from "../../common/components.js";
import { fill, h } from "../../common/dom.js";
import { dateTime } from "../../common/format.js";
import { t } from "../../common/i18n.js";
import { dialog } from "../../common/overlays.js";
import { addDateHeadings, channelOf, rowsOf } from "./entries.js";

const [BEFORE, AFTER] = [40, 140]; // characters around the first word

export function openSearch() {
  const input = h("input", { type: "search", autofocus: true, maxlength: 200, placeholder: t("chat.search_hint"), "aria-label": t("chat.search") });
  const results = h(".stack", { "aria-live": "polite" });
  const finding = h(".stack", input, results);
  const reading = h(".stack.chat", { hidden: true });
  afterTyping(input, () => search(input.value));

  async function search(query) {
    const { items, cut } = await call("chat/search", { query });
    if (query !== input.value) return;
    const words = query.split(/\s+/).filter(Boolean);
    const hit = (entry) => {
      const detail = joinWithDots(entry.who === "owner" ? t("common.you") : her.name, channelOf(entry), dateTime(entry.at));
      return item({ title: excerpt(entry.text, words), detail, onclick: (event) => read(entry, event.currentTarget) });
    };
    const nothing = words.length > 0 && empty({ icon: "search", title: t("chat.nothing_found") });
    fill(results, items.length ? list(items.map(hit)) : nothing, cut && h("p.hint", t("chat.only_latest")));
  }

  async function read({ id, at }, from) {
    const rows = h("ol.entries", await rowsOf(await call("chat/around", { at })));
    const turn = (isReading, focused) => {
      [finding.hidden, reading.hidden] = [isReading, !isReading];
      focused.focus();
    };
    const back = button(t("chat.back"), { icon: "left", onclick: () => turn(false, from) });
    addDateHeadings(rows);
    fill(reading, h(".row.back", back), rows);
    turn(true, back);
    const found = rows.querySelector(`[data-id="${id}"]`);
    found?.classList.add("found");
    found?.scrollIntoView({ block: "center" });
  }

  dialog({ title: t("chat.search"), wide: true }, finding, reading).classList.add("searching");
}

function excerpt(text, words) {
  const pattern = new RegExp(`(${words.map((word) => word.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")).join("|")})`, "i");
  const first = Math.max(0, text.search(pattern));
  const [start, end] = [Math.max(0, first - BEFORE), first + AFTER];
  const parts = text.slice(start, end).split(pattern);
  return [start > 0 && "…", parts.map((part, number) => (number % 2 ? h("mark", part) : part)), end < text.length && "…"];
}
