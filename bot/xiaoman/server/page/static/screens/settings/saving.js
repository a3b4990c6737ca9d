// A change restarts the service. It has succeeded once that is back and reports no failure.

import { call, request, sleep, UserError } from "../../common/api.js";
import { refreshCharacter } from "../../common/character.js";
import { language, t } from "../../common/i18n.js";
import { confirm, toast } from "../../common/overlays.js";

const SECONDS_TO_RESTART = 60;
const SECONDS_TO_MOVE = 10; // at a new address it never answers here, unless the move fails
export const ACCESS_SETTINGS = ["host", "port", "hosts", "token"];

/** By name, the version of each setting or model that the page shows. */
export const versionsOf = (shown) => Object.fromEntries(shown.map(({ slot, name, version }) => [slot ?? name, version]));

/**
 * `values` are by dotted name; null is the default. It is refused if one of the settings `shown` has
 * changed meanwhile. False if the owner cancels.
 */
export async function change(values, shown) {
  const moves = ACCESS_SETTINGS.some((name) => name in values);
  if (moves && !(await confirm({ title: t("settings.move_title"), text: t("settings.move_text"), action: t("common.save") }))) return false;
  await waitForRestart(await call("settings/change", { values, seen: versionsOf(shown) }), moves);
  return true;
}

/** For `catch`: what was refused may be stale, so it is shown anew before the error is. */
export const refreshAndRethrow = (refresh) => async (error) => {
  if (error.status === 400) await refresh();
  throw error;
};

/** Takes the answer of a call that has begun a restart. */
export async function waitForRestart(begun, moves = false) {
  const now = await restarted(begun, moves ? SECONDS_TO_MOVE : SECONDS_TO_RESTART);
  if (!now) throw new UserError(t(moves ? "settings.moved" : "settings.not_back"));
  if (now.failure) throw new UserError(t("settings.not_saved", { cause: now.failure }));
  await refreshCharacter();
  toast(t("settings.saved"));
}

/** The outcome of the restart, or null if the service is not back in time. */
export async function restarted({ restarts }, seconds) {
  const deadline = Date.now() + seconds * 1000;
  while (Date.now() < deadline) {
    await sleep(250);
    const now = await request(`api/restart?language=${language}`).then((response) => response.json()).catch(() => null);
    if (now && now.restarts !== restarts) return now;
  }
  return null;
}
