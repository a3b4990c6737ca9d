// Who she is, and whether she can be reached. `news` tells of "change", "connected" and "lost".

import { call } from "./api.js";
import { useZone } from "./language.js";
import { t } from "./words.js";

export const her = { name: t("xiaoman"), greeting: "", avatar: "page/avatar.png" };
export const news = new EventTarget();

/** Call it after changing her character or time zone. */
export async function refreshHer() {
  Object.assign(her, await call("chat/her"));
  useZone(her.zone);
  news.dispatchEvent(new Event("change"));
}
