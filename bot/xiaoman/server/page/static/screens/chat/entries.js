// The rows of the timeline: messages and tool steps.

import { call } from "../../common/api.js";
import { avatar, her } from "../../common/character.js";
import { codeBlock } from "../../common/code.js";
import { asyncView, copy, iconButton } from "../../common/components.js";
import { fill, h } from "../../common/dom.js";
import { dateTime, day, timeOfDay } from "../../common/format.js";
import { channelName, t, toolName } from "../../common/i18n.js";
import { icon } from "../../common/icons.js";
import { chip, download, picture } from "./attachments.js";
import { markdown } from "./markdown.js";
import { on } from "./socket.js";
import { branchButton } from "./stories.js";

const OUTCOME_ICONS = { success: "check", failure: "close", unknown: "warning", not_executed: "close" };

let inStory = false; // there the owner writes *actions* too
on("hello", ({ story }) => (inStory = Boolean(story)));

/** A row for each `entry` and `step` frame. */
export async function rowsOf(frames) {
  const written = frames.filter((frame) => frame.type === "entry" && (frame.who !== "owner" || (inStory && frame.text)));
  const bodies = await markdown(written.map((frame) => frame.text));
  return frames.map((frame) => {
    const row = frame.type === "step" ? stepRow(frame) : entryRow(frame, bodies[written.indexOf(frame)]);
    const stage = frame.outcome ?? frame.pictures?.length; // what may differ when a frame comes again
    row.classList.toggle("outside", Boolean(frame.outside));
    Object.assign(row.dataset, { id: frame.id, stage, day: day(frame.at) });
    return row;
  });
}

/** Names the day above its first row. */
export function addDateHeadings(list) {
  const today = day(Date.now() / 1000);
  let last;
  for (const { dataset, hidden } of list.children) {
    if (hidden || dataset.day === last) delete dataset.heading;
    else dataset.heading = dataset.day === today ? t("chat.today") : dataset.day;
    if (!hidden) last = dataset.day;
  }
}

export const channelOf = (entry) => channelName(entry.call ? "call" : entry.channel);

export function messageRow(who, content, caption) {
  const face = who === "her" && avatar({ alt: her.name });
  return h("li", { class: who }, h(".message", face, h(".bubble", content), caption && h("footer", caption)));
}

export function unsentElement({ text, files, outputs }) {
  const names = [...files.map((file) => file.name), ...outputs.map(({ command }) => `$ ${command}`)];
  const row = messageRow("owner", ownerContent(text, names), [h("span.if-up", t("chat.sending")), h("span.if-away", t("chat.unsent"))]);
  row.classList.add("unsent");
  return row;
}

function entryRow(entry, body) {
  const { who, text, at } = entry;
  if (who === "service" && !entry.download) return messageRow(who, body);
  const channel = entry.channel && h("span.channel", { "data-channel": entry.channel }, channelOf(entry));
  const caption = [channel, h("time", { title: dateTime(at) }, timeOfDay(at))];
  if (entry.download) return messageRow("her", download(entry.download, text), caption);
  const copier = who === "her" && iconButton("copy", t("common.copy"), { onclick: () => copy(text) });
  const brancher = entry.row && branchButton(entry.row);
  return messageRow(who, who === "owner" ? ownerContent(text, entry.files, entry.pictures, body) : body, [caption, copier, brancher]);
}

function ownerContent(text, names, pictures = [], body = text && h("p.words", text)) {
  const attached = [...pictures.map(picture), ...names.map((name) => chip(name))];
  return [h("span.visually-hidden", `${t("common.you")}: `), attached.length > 0 && h(".row", attached), body];
}

/** A call that was put to the owner has its card, and is a step of its own once approved. */
export function stepRow({ id, tool, target, outcome }) {
  const word = t(`chat.outcome_${outcome || "running"}`);
  const sign = outcome ? icon(OUTCOME_ICONS[outcome] ?? "clock") : h(".spinner");
  const told = h(["", "success"].includes(outcome) ? "span.visually-hidden" : "span.outcome", word);
  const body = h("div");
  const summary = h("summary", sign, h("strong", toolName(tool)), h("span.target", target), told, icon("down"));
  const ontoggle = (event) => event.target.open && fill(body, asyncView(() => stepInFull(id, tool)));
  return h("li.step", { "data-outcome": outcome, hidden: outcome === "asked" }, h("details", { ontoggle }, summary, body));
}

async function stepInFull(id, tool) {
  const [, message, number] = id.split("-");
  const step = await call("chat/step", { message, number });
  const part = (name, text) => h("div", h("p.hint", name), codeBlock(text));
  const given = Object.entries(step.arguments).filter(([name]) => !(step.diff && name === "path"));
  return [h("p.hint", h("code", tool)), given.map((each) => part(...each)), step.diff && codeBlock(step.diff, "diff"), step.result && part(t("chat.result"), step.result)];
}
