// Stories: the list in which one is entered, begun or imported, and the bar of the one under way.

import { base64Of, call, callForBlob, save } from "../../common/api.js";
import { asyncView, badge, button, field, form, formDialog, iconButton, item, list, select } from "../../common/components.js";
import { fill, h } from "../../common/dom.js";
import { t } from "../../common/i18n.js";
import { icon } from "../../common/icons.js";
import { confirm, dialog, toast } from "../../common/overlays.js";
import { on } from "./socket.js";

const BRANCH = "M12 21v-8L5 5M12 13l7-8M4.5 9.5v-5h5M19.5 9.5v-5h-5";
const titleOf = ({ id, name }) => t("stories.title_of", { id, name });

export const storiesButton = () => iconButton("spark", t("stories.title"), { onclick: openStories });

/** For a line of hers in a story. */
export function branchButton(row) {
  const onclick = async () => toast(t("stories.branched", await call("chat/branch_story", { row })));
  return iconButton(BRANCH, t("stories.branch"), { onclick });
}

/** Below the chat's header, while the owner is in a story. */
export function storyBar() {
  const element = h("nav.story-bar", { "aria-label": t("stories.this_one"), hidden: true });
  on("hello", ({ story }) => {
    const parts = story && [
      icon("spark"),
      h("strong", titleOf(story)),
      button(story.persona_name || t("stories.persona"), { kind: "quiet", icon: "edit", "aria-label": t("stories.setup"), onclick: () => openSetup(story) }),
      button(t("stories.leave"), { onclick: () => call("chat/leave_story") }),
    ];
    fill(element, parts).hidden = !story;
  });
  return element;
}

function openStories() {
  const view = asyncView(async () => {
    const { items, cards, chosen } = await call("chat/stories");
    const options = cards.map((name) => [name, name]);
    const begin = form(({ card }) => go("begin_story", { card }), h(".row", select(options, { name: "card", "aria-label": t("stories.character") }), button(t("stories.begin"), { kind: "primary", type: "submit" })));
    const usual = select([["", t("stories.default")], ...options], { onchange: () => call("chat/choose_character", { card: usual.value }) });
    usual.value = chosen;
    return [
      h("p.muted", t("stories.lead")),
      items.length > 0 && list(items.map(row)),
      begin,
      h(".row", button(t("stories.import"), { icon: "upload", onclick: () => picker.click() })),
      field(t("stories.outside_character"), usual, t("stories.outside_character_hint")),
    ];
  });
  const picker = h("input", { type: "file", accept: ".jsonl", hidden: true, onchange: upload });
  const opened = dialog({ title: t("stories.title") }, view, picker);
  opened.classList.add("stories");

  async function go(name, values) {
    await call(`chat/${name}`, values);
    opened.close();
  }

  async function upload() {
    const data = await base64Of(picker.files?.[0]);
    picker.value = "";
    toast(await call("chat/import_story", { data }));
    await view.reload();
  }

  async function remove(story) {
    if (!(await confirm({ title: titleOf(story), text: t("stories.delete_text"), action: t("stories.delete"), danger: true }))) return;
    await call("chat/delete_story", { number: story.id });
    await view.reload();
  }

  function row(story) {
    const download = async () => save(await callForBlob("chat/export_story", { number: story.id }), `${story.name} ${story.id}.jsonl`);
    return item({
      title: [titleOf(story), " ", story.current && badge(t("stories.here"), "accent")],
      detail: `${t("stories.messages", { n: story.messages })} · ${story.last}`,
      actions: [iconButton("download", t("stories.export"), { onclick: download }), iconButton("trash", t("stories.delete"), { onclick: () => remove(story) })],
      onclick: () => go("enter_story", { number: story.id }),
    });
  }
}

function openSetup(story) {
  const text = (name) => h("textarea", { name, rows: 3, value: story[name] });
  const fields = [
    field(t("stories.persona_name"), h("input", { name: "persona_name", value: story.persona_name })),
    field(t("stories.persona_text"), text("persona")),
    field(t("stories.note"), text("note"), t("stories.note_hint")),
    field(t("stories.note_depth"), h("input", { name: "note_depth", type: "number", min: 0, max: 1000, required: true, value: story.note_depth })),
  ];
  formDialog(t("stories.setup"), (values) => call("chat/change_story", { number: story.id, ...values }), fields);
}
