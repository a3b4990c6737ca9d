// The character in use: her name, greeting and avatar.

import { call } from "./api.js";
import { h } from "./dom.js";
import { useZone } from "./format.js";
import { t } from "./i18n.js";

export const her = { name: t("common.xiaoman"), greeting: "", portrait: null, built_in: true, zone: "" };
/** Emits "change" for her character, and "connected" and "lost" for the service. */
export const serviceEvents = new EventTarget();

const picture = () => her.portrait ?? (her.built_in ? import.meta.resolve("../avatar.png") : initial(her.name));

/** As a picture, so that it also serves as the tab's icon. */
function initial(name) {
  const letter = ([...name][0] ?? "").replace(/[<&]/, "?");
  const drawing = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 64 64"><circle cx="32" cy="32" r="32" fill="#e4e9db"/><text x="32" y="43" text-anchor="middle" font-family="Georgia, serif" font-size="30" font-weight="600" fill="#4a7336">${letter}</text></svg>`;
  return `data:image/svg+xml,${encodeURIComponent(drawing)}`;
}

/** It changes with her character. */
export const avatar = (attributes) => h("img.avatar.hers", { src: picture(), alt: "", ...attributes });

/** Call it after changing her character or time zone. */
export async function refreshCharacter() {
  Object.assign(her, await call("chat/her"));
  useZone(her.zone);
  document.querySelector("link[rel=icon]")?.setAttribute("href", picture());
  for (const each of document.querySelectorAll(".avatar.hers")) each.setAttribute("src", picture());
  serviceEvents.dispatchEvent(new Event("change"));
}
