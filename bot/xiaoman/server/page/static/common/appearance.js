// The choice of theme, accent, font and language.

import { signOut } from "./api.js";
import { button, choices } from "./components.js";
import { h } from "./dom.js";
import { t } from "./i18n.js";
import { dialog } from "./overlays.js";
import { CHOICES, choose, chosen } from "./preferences.js";

export function preferencePicker(name) {
  const sample = (value) => h("span.sample", { [`data-${name}`]: value }, t(`common.option_${value}`));
  const options = CHOICES[name].map((value) => [value, name === "theme" ? t(`common.option_${value}`) : sample(value)]);
  return choices(t(`common.appearance_${name}`), options, { value: chosen(name), onchange: (value) => choose(name, value) });
}

export function appearance() {
  const leave = button(t("common.sign_out"), { icon: "logout", onclick: signOut });
  return h(".stack", Object.keys(CHOICES).map(preferencePicker), h(".row", leave));
}

export const showAppearance = () => dialog({ title: t("common.appearance") }, appearance());
