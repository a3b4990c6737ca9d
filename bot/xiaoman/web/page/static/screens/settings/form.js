// A form of any settings. It sends only those that were changed.

import { call } from "../../frame/api.js";
import { h } from "../../frame/dom.js";
import { button, form } from "../../frame/parts.js";
import { control } from "./controls.js";
import { change } from "./saving.js";
import { t } from "./words.js";

export const allSettings = () => call("settings/fields");
export const under = (section, settings) => settings.filter(({ name }) => name.startsWith(`${section}.`));

/** Loads a form anew, and gives the keyboard's focus back to it. */
export async function redrawn(view) {
  await view.reload();
  view.querySelector("[type=submit]")?.focus({ preventScroll: true });
}

/**
 * Those that `isRare` picks are folded away. `offered` has texts, by name, that start out typed in.
 * `beside` stands by the button.
 */
export function settingsForm(settings, { onsaved, action = t("save"), isRare = () => false, offered = {}, beside }) {
  const controls = settings.map((setting) => {
    const { element, read } = control(setting);
    const before = JSON.stringify(read());
    if (offered[setting.name] && !setting.fixed_by) element.querySelector("input, select").value = offered[setting.name];
    return { name: setting.name, element, read, isChanged: () => JSON.stringify(read()) !== before };
  });
  const shown = (rare) => controls.filter(({ name }) => isRare(name) === rare).map(({ element }) => element);
  const folded = shown(true).length > 0 && h("details.rare", h("summary", t("more_options")), h(".stack", shown(true)));
  const element = form(submit, shown(false), folded, h(".row.end.actions", beside, button(action, { kind: "primary", type: "submit" })));
  element.addEventListener("invalid", (event) => event.target.closest("details")?.toggleAttribute("open", true), true);
  return element;

  async function submit() {
    const changed = controls.filter((each) => each.isChanged()).map(({ name, read }) => [name, read()]);
    if (!changed.length || (await change(Object.fromEntries(changed)))) await onsaved();
  }
}
