// The components that screens are built from. Their styles are in components.css.

import { serviceEvents } from "./character.js";
import { fill, h, newId } from "./dom.js";
import { t } from "./i18n.js";
import { icon } from "./icons.js";
import { dialog, toast } from "./overlays.js";

/** @typedef {{ title?: Child, lead?: Child, actions?: Child }} Heading */

/** A screen's outermost element. @param {Heading} heading */
export function screen({ title, lead, actions }, ...children) {
  const text = h("div", h("h1", title), lead && h("p.muted", lead));
  return h(".screen", h("header.screen-head", text, actions && h(".row", actions)), children);
}

/** @param {Heading} heading */
export function card({ title, lead, actions }, ...children) {
  const text = h("div", title && h("h2", title), lead && h("p.muted", lead));
  return h("section.card", (title || actions) && h("header", text, actions && h(".row", actions)), children);
}

export const list = (...items) => h("ul.list", items);

/**
 * A row of a list. With `onclick`, all but its `actions` can be pressed.
 * @param {{ icon?: string, title: Child, detail?: Child, aside?: Child, actions?: Child, onclick?: (event: Event) => unknown }} row
 */
export function item({ icon: name, title, detail, aside, actions, onclick }) {
  const [tag, more] = onclick ? ["button", { onclick, type: "button" }] : ["div", {}];
  const text = h("span.item-text", h("span.item-title", title), detail && h("span.item-detail", detail));
  const body = h(`${tag}.item-body`, more, name && h("span.item-icon", icon(name)), text, aside && h("span.item-aside", aside));
  return h("li.item", body, actions && h(".row", actions));
}

/**
 * `kind` is primary, quiet or danger. While a promise from `onclick` is pending it is busy.
 * @param {Child} label
 * @param {{ kind?: string | null, icon?: string, onclick?: (event: MouseEvent) => unknown, [attribute: string]: unknown }} options
 */
export function button(label, { kind, icon: name, onclick, ...attributes } = {}) {
  const element = h("button.button", { type: "button", class: kind, ...attributes }, name && icon(name), label);
  if (onclick) element.addEventListener("click", (event) => whileBusy(element, () => onclick(event)));
  return element;
}

export function iconButton(name, label, options) {
  const element = button(null, { kind: "quiet", icon: name, "aria-label": label, title: label, ...options });
  element.classList.add("round");
  return element;
}

/** Not `disabled`, which would take the keyboard's focus away. */
export async function whileBusy(element, work) {
  if (element.ariaBusy === "true") return;
  element.ariaBusy = "true";
  try {
    await work();
  } finally {
    element.ariaBusy = null;
  }
}

/** `tone` is accent, good, warn or bad. */
export const badge = (text, tone) => h("span.badge", { class: tone }, text);

export function notice(tone, ...children) {
  const name = { good: "check", warn: "warning", bad: "warning" }[tone] ?? "info";
  return h(".notice", { class: tone, role: tone === "bad" ? "alert" : null }, icon(name), h("div", children));
}

/** @param {{ icon?: string, title: Child, text?: Child, action?: Child }} content */
export function empty({ icon: name = "grain", title, text, action }) {
  return h(".empty", h("span.empty-icon", icon(name)), h("h3", title), text && h("p.muted", text), action);
}

export const spinner = () => h(".spinner", { role: "status", "aria-label": t("common.loading") });

/** An element that shows what `render` resolves to, or why it failed. `.reload()` runs it again. */
export function asyncView(render) {
  const element = h(".stack", spinner());
  let latest;
  async function reload() {
    const mine = Symbol();
    latest = mine;
    const content = await Promise.resolve().then(render).catch((error) => {
      if (error.status === undefined && error.name !== "AbortError") reportError(error);
      if (error.status === 0) serviceEvents.addEventListener("connected", () => element.isConnected && reload(), { once: true });
      const action = button(t("common.retry"), { onclick: reload });
      return empty({ icon: "warning", title: t("common.went_wrong"), text: error.message, action });
    });
    if (mine === latest) fill(element, content);
  }
  reload();
  return Object.assign(element, { reload });
}

/** Links between the parts of a screen: `tabs([{ href, label }], hrefOfTheCurrent)`. */
export function tabs(all, current) {
  const link = ({ href, label }) => h("a", { href, "aria-current": href === current ? "page" : null }, label);
  return h("nav.tabs", all.map(link));
}

/** A label, a control (`h("input", { name })`, a select, a textarea) and a hint. */
export function field(label, control, hint) {
  control.id ||= newId();
  const help = hint && h("p.hint", { id: newId() }, hint);
  if (help) control.setAttribute("aria-describedby", help.id);
  return h(".field", h("label", { for: control.id }, label), control, help);
}

/** `options` are `[value, label]` pairs, here and in `choices`. */
export function select(options, attributes = {}) {
  return h("select", attributes, options.map(([value, label]) => h("option", { value }, label)));
}

export function toggle(label, attributes = {}, hint) {
  const text = h("span", label, hint && h("span.hint", hint));
  return h("label.toggle", text, h("input", { type: "checkbox", role: "switch", ...attributes }));
}

/** A few radio buttons, side by side. */
export function choices(label, options, { value: current, onchange }) {
  const name = newId();
  const option = ([value, text]) => {
    const input = h("input", { type: "radio", name, value, checked: value === current, onchange: () => onchange(value) });
    return h("label", input, h("span", text));
  };
  return h("fieldset.choices", h("legend", label), h("div", options.map(option)));
}

/** `onsubmit` gets the named controls' values. What it throws is shown below the form. */
export function form(onsubmit, ...children) {
  const problem = h("div", { hidden: true });
  const element = h("form.stack", children, problem);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    whileBusy(element.querySelector("[type=submit]") ?? element, async () => {
      problem.hidden = true;
      try {
        await onsubmit(Object.fromEntries(new FormData(element)));
      } catch (error) {
        fill(problem, notice("bad", error.message)).hidden = false;
        problem.scrollIntoView({ block: "nearest" });
      }
    });
  });
  return element;
}

/** A form in a dialog, which stays open while `work` refuses. Resolves to whether it was done. */
export async function formDialog(title, work, ...fields) {
  const submit = (values) => Promise.resolve(work(values)).then(() => opened.close("done"));
  const opened = dialog({ title }, form(submit, fields, h(".row.end", button(t("common.save"), { kind: "primary", type: "submit" }))));
  opened.querySelector("input")?.select();
  opened.querySelector("input")?.focus();
  return (await opened.closed) === "done";
}

export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    toast(t("common.copied"));
  } catch {
    toast(t("common.not_copied"), "warn");
  }
}

/** Something to type or paste elsewhere, with a button that copies it. */
export function copyable(text) {
  return h(".copyable", h("code", text), iconButton("copy", t("common.copy"), { onclick: () => copy(text) }));
}

/** Names and values, side by side. A pair without a value is left out. */
export function descriptionList(...pairs) {
  return h("dl.description-list", pairs.filter(([, value]) => value).map(([name, value]) => [h("dt", name), h("dd", value)]));
}

/** The parts of a row's second line. */
export const joinWithDots = (...parts) => parts.filter(Boolean).join(" · ");

/** Calls `work` when the typing in `input` pauses, but not while an input method is choosing a word. */
export function afterTyping(input, work) {
  let timer;
  const wait = (event) => {
    clearTimeout(timer);
    if (!event.isComposing) timer = setTimeout(work, 250);
  };
  input.addEventListener("input", wait);
  input.addEventListener("compositionend", wait);
}
