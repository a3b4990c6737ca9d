// Times and numbers in the page's language.

import { language } from "./preferences.js";

const locale = navigator.languages.find((each) => each.startsWith(language) && Intl.DateTimeFormat.supportedLocalesOf(each.split("@")[0])[0] === each) ?? language;

let timeZone;
/** Times are shown on the owner's clock, which is the one that she speaks of. */
export function useZone(zone) {
  try {
    timeZone = new Intl.DateTimeFormat(locale, { timeZone: zone }).resolvedOptions().timeZone;
  } catch {
    timeZone = undefined; // a zone that is newer than the browser
  }
}

const formats = new Map();
/** Making one takes far longer than using it, and a list uses it for each row. */
function formatter(kind, options) {
  const key = JSON.stringify([kind.name, options]);
  if (!formats.has(key)) formats.set(key, new kind(locale, options));
  return formats.get(key);
}

/** `at` is in seconds since the epoch; `options` are those of Intl.DateTimeFormat. */
export const formatTime = (at, options) => formatter(Intl.DateTimeFormat, { timeZone, ...options }).format(at * 1000);

export const timeOfDay = (at) => formatTime(at, { timeStyle: "short" });
export const day = (at) => formatTime(at, { dateStyle: "medium" });
export const dateTime = (at) => formatTime(at, { dateStyle: "medium", timeStyle: "short" });
export const number = (n, options) => formatter(Intl.NumberFormat, options).format(n);
export const compact = (n) => number(n, { notation: "compact", maximumFractionDigits: 1 });

/** A job or a day often costs less than a cent, which must not read as nothing. */
export function money(amount, currency) {
  const digits = amount > 0 && amount < 0.1 ? { maximumSignificantDigits: 2 } : { minimumFractionDigits: 2, maximumFractionDigits: 2 };
  return number(amount, { ...digits, ...(currency && { style: "currency", currency, currencyDisplay: "narrowSymbol" }) });
}

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [["year", 31557600], ["month", 2629800], ["day", 86400], ["hour", 3600], ["minute", 60]];
/** "3 days ago", "in 2 hours". */
export function relative(at, now = Date.now() / 1000) {
  const [unit, length] = UNITS.find(([, s]) => Math.abs(at - now) >= s) ?? ["second", Infinity];
  const count = unit === "day" ? dayNumber(at) - dayNumber(now) : Math.round((at - now) / length);
  return formatter(Intl.RelativeTimeFormat, { numeric: "auto" }).format(count, unit);
}

/** Days count by the owner's calendar: tomorrow evening is "tomorrow", however early it is now. */
const dayNumber = (at) => Date.parse(`${new Date(at * 1000).toLocaleDateString("en-US", { timeZone })} UTC`) / 86_400_000;
