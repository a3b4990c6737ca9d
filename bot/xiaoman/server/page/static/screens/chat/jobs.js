// The jobs that run beside the conversation, kept up to date for this screen and for Jobs.

import { call, sleep } from "../../common/api.js";
import { fill, h } from "../../common/dom.js";
import { t } from "../../common/i18n.js";
import { icon } from "../../common/icons.js";
import { on } from "./socket.js";

const PAUSE_MS = 300;
const MOST_SHOWN = 3;

/** Emits "change". `items` is null until they are known. `asks` are the cards that wait. */
export const jobs = Object.assign(new EventTarget(), { items: /** @type {any[] | null} */ (null), currency: null, asks: /** @type {any[]} */ ([]) });

let isStale = false;
let isLoading = false;

/** However fast the frames come, one request is under way at a time. */
async function refresh() {
  isStale = true;
  if (isLoading) return;
  isLoading = true;
  while (isStale) {
    isStale = false;
    Object.assign(jobs, await call("chat/jobs").catch(() => null)); // the next `hello` tries again
    jobs.dispatchEvent(new Event("change"));
    await sleep(PAUSE_MS);
  }
  isLoading = false;
}

for (const type of ["hello", "job"]) on(type, () => void refresh());
on("asks", ({ open }) => {
  jobs.asks = open;
  refresh();
});
on("lost", () => {
  jobs.asks = []; // their buttons would do nothing
  jobs.dispatchEvent(new Event("change"));
});

export const jobLabel = ({ id }) => t("jobs.number", { id });

/** The step that it is at, without the backticks of its Markdown, or else its state. */
export const activityOf = ({ state, doing }) => (state === "running" && doing ? doing.replaceAll("`", "") : t(`jobs.state_${state}`));

/** Sends `/job` or `/jobs`, and throws if it is refused. */
export const jobCommand = (text) => call("chat/job_command", { text });

/** A line for each open job, below the chat's header. */
export function jobBar() {
  const element = h("nav.job-bar.if-up", { "aria-label": t("jobs.open"), hidden: true });
  jobs.addEventListener("change", () => {
    const open = (jobs.items ?? []).filter((job) => job.open && job.kind !== "subagent");
    const more = open.length > MOST_SHOWN && h("a", { href: "#/jobs" }, t("jobs.more", { n: open.length - MOST_SHOWN }));
    fill(element, open.slice(0, MOST_SHOWN).map(line), more).hidden = open.length === 0;
  });
  return element;
}

function line(job) {
  const sign = job.state === "running" ? h(".spinner") : icon(job.state === "asking" ? "bell" : "clock");
  return h("a", { href: `#/jobs/${job.id}`, "data-state": job.state }, sign, h("strong", `${jobLabel(job)} · ${job.title}`), h("span", activityOf(job)));
}
