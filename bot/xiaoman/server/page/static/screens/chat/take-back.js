// The buttons below the last exchange. Each sends the command that any chat could.

import { button, formDialog, iconButton } from "../../common/components.js";
import { fill, h } from "../../common/dom.js";
import { t } from "../../common/i18n.js";
import { on, sendCommand } from "./socket.js";

export function takeBackBar() {
  const element = h(".take-back.if-up", { role: "group", "aria-label": t("stories.last_exchange"), hidden: true });
  let inStory = false;
  on("hello", ({ story }) => (inStory = Boolean(story)));
  on("exchange", ({ message, reply, alternatives, chosen }) => {
    const action = (name, icon, onclick) => button(t(`stories.${name}`), { kind: "quiet", icon, onclick });
    const ofMessage = message !== null && [
      action("retry", "retry", () => sendCommand("/retry")),
      action("edit", "edit", () => rewrite("edit", message)),
      action("back", "trash", () => sendCommand("/back")),
    ];
    const ofReply = inStory && reply !== null && [action("continue", "plus", () => sendCommand("/continue")), action("reword", "edit", () => rewrite("reword", reply))];
    fill(element, alternatives > 1 && alternativePicker(chosen, alternatives), ofMessage, ofReply).hidden = element.children.length === 0;
  });
  return element;
}

function alternativePicker(chosen, count) {
  const to = (number, icon, label) => iconButton(icon, t(label), { disabled: number < 1 || number > count, onclick: () => sendCommand(`/retry ${number}`) });
  return h("span.alternatives", to(chosen - 1, "left", "stories.previous"), `${chosen} / ${count}`, to(chosen + 1, "right", "stories.next"));
}

function rewrite(command, old) {
  const title = t(`stories.${command}_title`);
  const box = h("textarea", { name: "text", rows: 8, required: true, autofocus: true, value: old, "aria-label": title });
  formDialog(title, ({ text }) => sendCommand(`/${command} ${text.toWellFormed()}`), box);
}
