// The character in use: her name, greeting and avatar.

import { call } from "./api.js";
import { h } from "./dom.js";
import { useZone } from "./format.js";
import { t } from "./i18n.js";

export const her = { name: t("common.xiaoman"), greeting: "", portrait: null, zone: "" };
/** Emits "change" for her character, and "connected" and "lost" for the service. */
export const serviceEvents = new EventTarget();

const picture = () => her.portrait ?? import.meta.resolve("../avatar.png");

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
