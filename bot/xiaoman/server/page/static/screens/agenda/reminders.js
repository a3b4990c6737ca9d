// Upcoming and recent reminders, with all that `/reminders` can do.

import { call } from "../../common/api.js";
import { afterTyping, badge, card, empty, field, formDialog, iconButton, item, joinWithDots, list } from "../../common/components.js";
import { fill, h } from "../../common/dom.js";
import { dateTime, formatTime, relative, timeOfDay } from "../../common/format.js";
import { channelName, t } from "../../common/i18n.js";
import { confirm, toast } from "../../common/overlays.js";
import { pagedList } from "../../common/paged-list.js";
import { unread } from "../../common/unread.js";
import { addReminderForm, fullTime, preview } from "./add-form.js";

const nameOf = (reminder) => ({ text: reminder.text || t("agenda.alarm") });
const confirmed = ({ due }) => toast(t("agenda.set", { when: fullTime(due) }));

export function reminders(signal) {
  const none = () => empty({ icon: "bell", title: t("agenda.none"), text: t("agenda.none_text") });
  const upcoming = pagedList("agenda/upcoming", {}, { row: (each) => upcomingRow(each, refresh), none, signal });
  const recent = h("div");

  async function showRecent() {
    const fired = await call("agenda/recent", {}, { signal });
    fill(recent, fired.length > 0 && card({ title: t("agenda.recent") }, list(fired.map((each) => recentRow(each, upcoming.refresh)))));
  }
  const refresh = () => Promise.all([upcoming.refresh(), showRecent()]);

  unread.addEventListener("change", refresh, { signal }); // one may just have come
  showRecent();
  return [addReminderForm(refresh, signal), card({ title: t("agenda.upcoming") }, upcoming), recent];
}

function upcomingRow(reminder, refresh) {
  const { due, channel, group } = reminder;
  const place = channel && t(group ? "agenda.in_group" : "agenda.on", { channel: channelName(channel), id: group });
  const later = reminder.later?.length && t("agenda.then", { times: reminder.later.map(dateTime).join("; ") });
  const action = (icon, label, work) => iconButton(icon, t(label, nameOf(reminder)), { onclick: async () => (await work(reminder)) && refresh() });
  const row = item({
    title: h("span.clamped", nameOf(reminder).text, " ", reminder.task && badge(t("agenda.task"), "accent")),
    detail: joinWithDots(`${formatTime(due, { weekday: "short" })} ${timeOfDay(due)}`, relative(due), reminder.repeats, later, place),
    actions: [action("edit", "agenda.change_it", change), action("trash", "agenda.cancel_it", cancel)],
  });
  const date = [h("span", formatTime(due, { month: "short" })), h("strong", formatTime(due, { day: "numeric" }).replace(/\D/g, ""))];
  row.prepend(h("time.date-badge", { title: fullTime(due) }, date));
  return row;
}

function recentRow(reminder, refresh) {
  const again = iconButton("retry", t("agenda.snooze_it", nameOf(reminder)), { onclick: async () => (await snooze(reminder)) && refresh() });
  return item({ icon: "check", title: h("span.clamped", nameOf(reminder).text), detail: dateTime(reminder.fired_at), actions: again });
}

function change({ number, text, due }) {
  const when = h("input", { name: "when", autocomplete: "off" });
  const previewBox = h(".reminder-preview", { role: "status" });
  afterTyping(when, async () => {
    const said = when.value;
    const reading = said.trim() && when.isConnected ? await call("agenda/preview", { sentence: said, number }) : null;
    if (said === when.value) fill(previewBox, reading && preview({ ...reading, text: "" }));
  });
  return formDialog(
    t("agenda.change"),
    // Words that were not edited are not sent: they may have been changed elsewhere meanwhile.
    (values) => call("agenda/change", { number, ...values, text: values.text === text ? "" : values.text }).then(confirmed),
    field(t("agenda.what"), h("input", { name: "text", value: text, autocomplete: "off" })),
    field(t("agenda.new_time"), when, t("agenda.new_time_hint", { when: fullTime(due) })),
    previewBox,
  );
}

function snooze({ number }) {
  const when = h("input", { name: "when", value: t("agenda.ten_minutes"), autocomplete: "off" });
  return formDialog(t("agenda.snooze"), (values) => call("agenda/snooze", { number, ...values }).then(confirmed), field(t("agenda.again"), when));
}

async function cancel(reminder) {
  const text = joinWithDots(nameOf(reminder).text, reminder.repeats || fullTime(reminder.due));
  const sure = await confirm({ title: t("agenda.cancel_title"), text, action: t("agenda.cancel"), danger: true });
  if (sure) toast(await call("agenda/cancel", { number: reminder.number }));
  return sure;
}
