// Whether she may write first just now, and each decision with its reason and its score.

import { call } from "../../common/api.js";
import { asyncView, badge, button, card, descriptionList, empty, field, formDialog, joinWithDots } from "../../common/components.js";
import { h } from "../../common/dom.js";
import { dateTime, number } from "../../common/format.js";
import { t } from "../../common/i18n.js";
import { icon } from "../../common/icons.js";
import { pagedList } from "../../common/paged-list.js";
import { fullTime } from "./add-form.js";

const TONES = { act: "good", escalate: "accent", queue: "warn" };
const TEN_YEARS = 10 * 365 * 86400;

const capital = (text) => text[0].toUpperCase() + text.slice(1);

export function checkIns(signal) {
  const none = () => empty({ icon: "chat", title: t("agenda.no_decisions"), text: t("agenda.no_decisions_text") });
  const decisions = pagedList("agenda/decisions", {}, { row: decisionRow, none, signal });
  const now = asyncView(async () => statusCard(await call("agenda/check_in_status", {}, { signal }), changed));
  async function changed() {
    await Promise.all([now.reload().then(() => now.querySelector("button")?.focus()), decisions.refresh()]);
  }
  return [now, card({ title: t("agenda.decisions"), lead: t("agenda.decisions_lead") }, decisions)];
}

function statusCard({ quiet, limits }, changed) {
  const setQuiet = (words) => call("agenda/quiet", { words });
  const howLong = () => field(t("agenda.how_long"), h("input", { name: "words", required: true, autocomplete: "off" }), t("agenda.how_long_hint"));
  const actions = quiet
    ? button(t("agenda.quiet_off"), { onclick: () => setQuiet("off").then(changed) })
    : [
        button(t("agenda.quiet_today"), { onclick: () => setQuiet("").then(changed) }),
        button(t("agenda.quiet_for"), { onclick: async () => (await formDialog(t("agenda.quiet_for"), ({ words }) => setQuiet(words), howLong())) && changed() }),
      ];
  const [from, until] = [limits.quiet_from, limits.quiet_until].map((time) => time.slice(0, 5));
  const rules = [t("agenda.limits", { n: limits.daily_check_ins, hours: limits.gap_hours }), from !== until && t("agenda.quiet_hours", { from, until }), t("agenda.reminders_unaffected")];
  return card({ title: headline(quiet, limits), lead: rules.filter(Boolean).join(" "), actions });
}

function headline(quiet, limits) {
  if (!quiet) return t(limits.autonomy === "observe" ? "agenda.observing" : "agenda.open");
  return quiet.seconds_left > TEN_YEARS ? t("agenda.quiet_for_good") : t("agenda.quiet_until", { when: fullTime(quiet.until) });
}

function decisionRow({ at, about, fact, verdict, reason, outcome, score }) {
  const times = (factor) => `× ${number(factor, { minimumFractionDigits: 2, maximumFractionDigits: 2 })}`;
  const words = h(
    "span.item-text",
    h("span.item-title", joinWithDots(capital(about), fact), " ", h("span.reason", t("agenda.because", { reason: capital(reason) }))),
    h("span.item-detail", joinWithDots(dateTime(at), outcome && t(`agenda.outcome_${outcome}`))),
  );
  const sum = descriptionList(
    [t("agenda.base"), String(score.base)],
    [t("agenda.weight"), times(score.weight)],
    [t("agenda.receptivity"), times(score.receptivity)],
    [t("agenda.extra"), score.extra && number(score.extra, { signDisplay: "always" })],
    [t("agenda.score"), h("strong", t("agenda.score_of", score))],
  );
  return h("li.item", h("details.expandable", h("summary.item-body", words, badge(t(`agenda.verdict_${verdict}`), TONES[verdict]), icon("down")), sum));
}
