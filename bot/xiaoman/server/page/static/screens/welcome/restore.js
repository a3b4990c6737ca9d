// Moving in with a backup, in place of setting her up anew.

import { request, UserError } from "../../common/api.js";
import { button, notice, whileBusy } from "../../common/components.js";
import { fill, h } from "../../common/dom.js";
import { findPhrase, language, t } from "../../common/i18n.js";
import { labelOf } from "../settings/labels.js";
import { restarted } from "../settings/saving.js";

const SECONDS_TO_RESTORE = 1800;

export function restoreOffer() {
  const told = h("div", { hidden: true });
  const take = async () => {
    const [file] = picker.files ?? [];
    if (!file) return;
    fill(told, notice("accent", t("welcome.restoring"))).hidden = false;
    await restore(file).catch((error) => fill(told, notice("bad", error.message)));
    picker.value = "";
  };
  const picker = h("input", { type: "file", accept: ".zip", hidden: true, onchange: () => whileBusy(choose, take) });
  const choose = button(t("welcome.restore"), { kind: "quiet", icon: "upload" });
  choose.addEventListener("click", () => picker.click());
  return h(".restore", h(".row", h("span.muted", t("welcome.have_backup")), choose), picker, told);
}

async function restore(file) {
  const query = new URLSearchParams({ language, name: file.name });
  const begun = await request(`api/page/settings/restore?${query}`, { method: "POST", body: new Blob([file], { type: "application/zip" }) });
  const now = await restarted(await begun.json(), SECONDS_TO_RESTORE);
  if (!now || now.failure) throw new UserError(now?.failure ?? t("settings.not_back"));
  location.reload(); // every screen holds data of the old home
}

/** What the owner must know after a restore. A backup holds no keys. */
export function restoreReport({ enter_again: missing, notes }) {
  const named = (name) => {
    const [section] = name.split(".");
    const where = findPhrase(`common.channel_${section}`) ?? (name.startsWith("model.") && t("welcome.step_model"));
    return where ? `${where} · ${labelOf(name)}` : name;
  };
  const lines = [...(missing.length ? [t("welcome.enter_again", { names: missing.map(named).join(t("welcome.comma")) })] : []), ...notes];
  return notice("good", h("strong", t("welcome.restored")), lines.map((line) => h("p", line)));
}
