// A voice call, over the socket that docs/voice.md describes. The browser cancels the echo.

import { openSocket, UserError } from "../../common/api.js";
import { avatar, her } from "../../common/character.js";
import { iconButton } from "../../common/components.js";
import { h } from "../../common/dom.js";
import { t } from "../../common/i18n.js";
import { toast } from "../../common/overlays.js";
import { progressText } from "./progress.js";

/** Resolves when the owner hangs up, and rejects at any other end. */
export async function runCall() {
  if (!isSecureContext) throw new UserError(t("chat.needs_https"));
  const audio = new AudioContext(); // at once, while the click still allows sound
  let microphone, socket, bar;
  try {
    microphone = await openMicrophone();
    await audio.audioWorklet.addModule(new URL("duplex.js", import.meta.url));
    socket = await openSocket("api/call?via=page");
    await new Promise((hangUp, fail) => {
      const failWith = (text) => fail(new UserError(text));
      const [track] = microphone.getAudioTracks();
      track.onended = () => failWith(t("chat.no_microphone"));
      socket.onclose = () => failWith(t("chat.call_dropped"));
      bar = callBar(track, hangUp);
      relayAudio(socket, (rates) => connect(audio, microphone, rates), bar, failWith);
    });
  } finally {
    bar?.element.remove();
    socket?.close();
    for (const track of microphone?.getTracks() ?? []) track.stop();
    audio.close();
  }
}

function openMicrophone() {
  const audio = { echoCancellation: true, noiseSuppression: true, channelCount: 1 };
  return navigator.mediaDevices.getUserMedia({ audio }).catch((error) => {
    throw new UserError(t(error.name === "NotAllowedError" ? "chat.microphone_refused" : "chat.no_microphone"));
  });
}

function connect(audio, microphone, processorOptions) {
  const duplex = new AudioWorkletNode(audio, "duplex", { outputChannelCount: [1], processorOptions });
  audio.createMediaStreamSource(microphone).connect(duplex).connect(audio.destination);
  return duplex.port;
}

function relayAudio(socket, openDuplex, bar, failWith) {
  let duplex;
  let reported = 0;

  function pass({ data: { heard, played, level } }) {
    if (socket.readyState !== WebSocket.OPEN) return;
    socket.send(heard);
    if (played !== reported) socket.send(JSON.stringify({ type: "played", samples: played }));
    reported = played;
    bar.element.style.setProperty("--level", level);
  }

  socket.binaryType = "arraybuffer";
  socket.onmessage = ({ data }) => {
    const frame = typeof data === "string" ? JSON.parse(data) : { type: "sound", data };
    if (frame.type === "ready") duplex = Object.assign(openDuplex(frame), { onmessage: pass });
    else if (frame.type === "state") bar.setStatus(t(`chat.state_${frame.state}`));
    else if (frame.type === "progress" && !duplex) bar.setStatus(progressText(frame) || t("chat.state_loading"));
    else if (frame.type === "notice") toast(frame.text, "warn");
    else if (frame.type === "error") failWith(frame.text);
    else duplex?.postMessage(frame);
  };
}

/** It lies over every screen, so that an open microphone is always in sight. */
function callBar(track, hangUp) {
  const state = h("span", { role: "status" }, t("chat.state_loading"));
  const toggle = () => {
    track.enabled = !track.enabled;
    mute.ariaPressed = String(!track.enabled);
  };
  const mute = iconButton("microphone", t("chat.mute"), { "aria-pressed": false, onclick: toggle });
  const end = iconButton("phone", t("chat.hang_up"), { kind: "hang-up", onclick: hangUp });
  const words = h("div", h("strong", her.name), state);
  const element = h("section.call", { "aria-label": t("chat.on_a_call") }, avatar(), words, mute, end);
  document.body.append(element);
  end.focus();
  return { element, setStatus: (text) => (state.textContent = text) };
}
