// Requests to the service. URLs are relative, so that a proxy may serve the page under a path.

import { language, t } from "./i18n.js";

const KEY = "sign-in";
/** The browser's database of messages that are not yet sent. */
export const UNSENT = "unsent";

/** An error whose message is for the user. `status` is 0 when the service was not reached. */
export class UserError extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }
}

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export const isSignedIn = () => localStorage.getItem(KEY) !== null;

export async function signIn(secret) {
  const response = await request("api/sign-in", { method: "POST", secret });
  localStorage.setItem(KEY, (await response.json()).key);
}

export async function signOut() {
  await request("api/sign-out", { method: "POST" });
  for (const name of Object.keys(localStorage)) if (!name.startsWith("look.")) localStorage.removeItem(name);
  indexedDB.deleteDatabase(UNSENT);
  location.reload();
}

/** `call("memory/search", { query })` runs that function of the screen's Python module. */
export async function call(name, values, options) {
  return (await post(name, values, options)).json();
}

/** The same, for a call that returns a file. */
export async function callForBlob(name, values, options) {
  return (await post(name, values, options)).blob();
}

function post(name, values = {}, options = {}) {
  return request(`api/page/${name}?language=${language}`, { method: "POST", body: JSON.stringify(values), signal: options.signal });
}

/** @type {(path: string, options?: RequestInit & { secret?: string }) => Promise<Response>} */
export async function request(path, { secret, ...options } = {}) {
  const key = localStorage.getItem(KEY);
  const headers = { Authorization: `Bearer ${secret ?? key}` };
  const response = await fetch(path, { headers, ...options }).catch((error) => {
    throw error.name === "AbortError" ? error : new UserError(t("common.unreachable"));
  });
  if (response.ok) return response;
  const { status } = response;
  if (status === 401 && secret === undefined && key === localStorage.getItem(KEY)) {
    localStorage.removeItem(KEY);
    location.reload();
  }
  const message = (await response.json().catch(() => null))?.error?.message;
  throw new UserError(message ?? t(status === 413 ? "common.too_large" : "common.failed", { status }), status);
}

export async function openSocket(path) {
  const { ticket } = await (await request("api/ticket", { method: "POST" })).json();
  const url = new URL(path, document.baseURI);
  url.protocol = url.protocol.replace("http", "ws");
  url.searchParams.set("ticket", ticket);
  return new WebSocket(url);
}

/** A picked file as base64, for an argument of the type `Base64Bytes`. */
export function base64Of(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",").at(-1));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}

/** Offers a download. The type is dropped, so that the file cannot be opened as part of the page. */
export function save(blob, name) {
  const href = URL.createObjectURL(new Blob([blob], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

addEventListener("storage", (event) => event.key === KEY && !(event.oldValue && event.newValue) && location.reload());
