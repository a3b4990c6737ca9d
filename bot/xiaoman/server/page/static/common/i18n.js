// The page's phrases. The service makes phrases.js from the catalogue in xiaoman/i18n/page/.

import PHRASES from "../phrases.js";
import { language } from "./preferences.js";

export { language };

/** For a phrase that may not exist, such as the name of a plugin's setting. */
export const findPhrase = (key) => PHRASES[key]?.[language];

/** The phrase `topic.name`, with its blanks filled in. `topic.name_one` is its form for an `n` of 1. */
export function t(key, /** @type {Record<string, any>} */ blanks = {}) {
  const phrase = (blanks.n === 1 && findPhrase(`${key}_one`)) || findPhrase(key);
  if (!phrase) reportError(new Error(`There is no phrase ${key}`));
  return (phrase ?? key).replace(/\{(\w+)\}/g, (_, name) => blanks[name] ?? "");
}

export const channelName = (name) => findPhrase(`common.channel_${name}`) ?? name;

/** Everyday tools have a word for their kind. The others go by their own names. */
export const toolName = (name) => findPhrase(`tool.${name}`) ?? name;
