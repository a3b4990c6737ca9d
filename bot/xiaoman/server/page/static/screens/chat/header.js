// The chat's header: her name and status, and the search and call buttons.

import { showAppearance } from "../../common/appearance.js";
import { avatar, her, serviceEvents } from "../../common/character.js";
import { iconButton } from "../../common/components.js";
import { h } from "../../common/dom.js";
import { t, toolName } from "../../common/i18n.js";
import { runCall } from "./call.js";
import { progressText } from "./progress.js";
import { openSearch } from "./search.js";
import { on } from "./socket.js";
import { storiesButton } from "./stories.js";

export function header() {
  const name = h("h1", her.name);
  const status = h("p.status", "\u00a0");
  const now = { state: "away", tool: "", progress: "", asks: 0 };

  function update(change) {
    const { state, tool, progress, asks } = Object.assign(now, change);
    status.dataset.state = state === "idle" && asks ? "waiting" : state;
    status.textContent = progress || (tool ? t("chat.using", { tool: toolName(tool) }) : t(`chat.state_${status.dataset.state}`));
  }

  on("activity", ({ state, tool }) => update({ state, tool, progress: "" }));
  on("progress", (frame) => update({ progress: progressText(frame) }));
  on("asks", ({ open }) => update({ asks: open.length }));
  on("lost", () => update({ state: "away", tool: "", progress: "" }));
  serviceEvents.addEventListener("change", () => (name.textContent = her.name));
  return h(
    "header.chat-head",
    avatar({ class: "if-narrow" }),
    h("div", name, status),
    storiesButton(),
    iconButton("search", t("chat.search"), { onclick: openSearch }),
    iconButton("phone", t("chat.call"), { onclick: runCall }),
    iconButton("theme", t("common.appearance"), { kind: "quiet if-narrow", onclick: showAppearance }),
  );
}
