// The WebSocket to the service, which reconnects whenever it drops. Its frames are in docs/api.md.

import { openSocket, sleep } from "../../common/api.js";
import { serviceEvents } from "../../common/character.js";

const FIRST_RETRY_MS = 200;
const LONGEST_RETRY_MS = 4000;
const ACK_TIMEOUT_MS = 20_000;
const listeners = new Map();
const pressed = new Set();
let handled = Promise.resolve();
let socket, giveUp, watchdog;

/** Frames are handled one by one: the next waits for a listener's promise. "lost" is sent by this file. */
export function on(type, listener) {
  listeners.set(type, [...(listeners.get(type) ?? []), listener]);
}

export const isConnected = () => socket?.readyState === WebSocket.OPEN;

/** Does nothing while offline. Only a `stored` frame says that a message has arrived. */
export function send(frame) {
  if (!isConnected()) return;
  socket.send(JSON.stringify(frame));
  if (frame.key) expectAck();
}

/** Keys sort by when they were made. */
export const newKey = () => `${Date.now()}-${crypto.getRandomValues(new Uint32Array(2)).join("")}`;

/** For a button. It is not resent after a reconnect, when it could mean something else. */
export function sendCommand(text) {
  if (isConnected() && text.startsWith("/")) pressed.add(text);
  send({ key: newKey(), text });
}

/** Whether a button sent this command, which the owner therefore never wrote. */
export const wasPressed = (text) => pressed.delete(text);

export async function stayConnected() {
  const reportVisibility = () => send({ seen: !document.hidden });
  document.addEventListener("visibilitychange", reportVisibility);
  on("hello", reportVisibility);
  on("hello", () => serviceEvents.dispatchEvent(new Event("connected")));
  let pause = FIRST_RETRY_MS;
  on("hello", () => (pause = FIRST_RETRY_MS));
  while (true) {
    socket = await openSocket("api/page").catch(() => null);
    if (socket) await listen();
    handle({ type: "lost" });
    if (pause > FIRST_RETRY_MS) serviceEvents.dispatchEvent(new Event("lost"));
    await sleep(pause);
    pause = Math.min(pause * 2, LONGEST_RETRY_MS);
  }
}

// The first listener, so that it closes no dialog that was opened on the new timeline.
on("hello", ({ forgot }) => forgot && showScreenAgain());

/** Any list or dialog may show what was forgotten. A form shows none of it, and may be half filled in. */
function showScreenAgain() {
  if (!["settings", "welcome"].includes(document.body.dataset.screen ?? "")) dispatchEvent(new Event("hashchange"));
}

async function listen() {
  socket.onmessage = (event) => {
    clearTimeout(watchdog);
    handle(JSON.parse(event.data));
  };
  await new Promise((resolve) => (socket.onclose = giveUp = resolve));
  clearTimeout(watchdog);
  socket.onmessage = null;
  socket.close();
}

/** A phone that has changed networks is left with a socket that looks open and leads nowhere. */
function expectAck() {
  const waiting = socket.bufferedAmount;
  clearTimeout(watchdog);
  watchdog = setTimeout(() => (socket.bufferedAmount < waiting ? expectAck() : giveUp()), ACK_TIMEOUT_MS);
}

function handle(frame) {
  for (const listener of listeners.get(frame.type) ?? []) {
    handled = handled.then(() => listener(frame)).catch(reportError);
  }
}
