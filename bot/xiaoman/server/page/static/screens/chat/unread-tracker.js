// Tracks what has arrived while the end of the conversation was out of view, as on another screen.

import { h } from "../../common/dom.js";
import { t } from "../../common/i18n.js";
import { showUnread } from "../../common/unread.js";
import { on } from "./socket.js";

const LAST_SEEN = "chat.seen";

/** What she says unasked has no channel. An answer in a chat app is read there, and one on a call is heard. */
const isForThePage = ({ who, channel, call }) => who !== "owner" && !call && ["", "page"].includes(channel);

/** Returns an element for the end of the conversation. */
export function unreadTracker(toEnd) {
  const end = h("div");
  let entries = [];
  let asks = [];
  let seenAsks = [];
  let lastId, shown, isAtEnd;

  function update() {
    if (isAtEnd === undefined) return;
    if (isAtEnd && !document.hidden) {
      [entries, seenAsks] = [[], asks.map(({ id }) => id)];
      if (lastId) localStorage.setItem(LAST_SEEN, lastId);
    }
    const waiting = asks.filter(({ id }) => !seenAsks.includes(id));
    const texts = [...entries.map(({ text }) => text.replaceAll("`", "")), ...waiting.map(({ kind }) => t(`chat.ask_${kind}`))];
    if (shown !== JSON.stringify(texts)) showUnread(texts, toEnd);
    shown = JSON.stringify(texts);
  }

  function add(entry) {
    if (entry.who !== "service") lastId = entry.id;
    const isReceipt = entry.who === "service" && entry.channel && document.body.dataset.screen === "jobs";
    if (isForThePage(entry) && !isReceipt) entries.push(entry);
  }

  on("hello", ({ history }) => {
    entries = [];
    const seen = history.findLastIndex(({ id, who }) => who === "owner" || id === localStorage.getItem(LAST_SEEN));
    history.slice(seen + 1).filter(({ type }) => type === "entry").forEach(add);
  });
  on("entry", add);
  on("asks", ({ open }) => (asks = open));
  for (const type of ["hello", "entry", "asks"]) on(type, update);
  document.addEventListener("visibilitychange", update);
  new IntersectionObserver((seen) => {
    isAtEnd = seen.at(-1)?.isIntersecting;
    update();
  }).observe(end);
  return end;
}
