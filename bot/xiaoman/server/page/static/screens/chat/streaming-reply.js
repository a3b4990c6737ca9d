// Her reply while it is streamed.

import { sleep } from "../../common/api.js";
import { fill, h } from "../../common/dom.js";
import { messageRow } from "./entries.js";
import { markdown } from "./markdown.js";
import { on } from "./socket.js";

const REDRAW_MS = 50;

export function streamingReply() {
  const element = h("ol.entries.draft", { "aria-hidden": true });
  let text = "";
  let generation = 0; // so that a drawing which comes back late is not shown
  let isDrawing = false;
  let isThinking = false;

  function show(content) {
    const bubble = element.querySelector(".bubble");
    if (content && bubble) fill(bubble, content);
    else fill(element, content && messageRow("her", content));
  }

  function drop() {
    [text, generation] = ["", generation + 1];
    show(isThinking && h(".dots", h("i"), h("i"), h("i")));
  }

  async function draw() {
    isDrawing = true;
    for (let drawn = ""; text && drawn !== text; ) {
      const began = generation;
      drawn = text;
      const [body] = await markdown([drawn]);
      if (began === generation) show(body);
      await sleep(REDRAW_MS + text.length / 50);
    }
    isDrawing = false;
  }

  function setActivity(state) {
    isThinking = state === "thinking";
    if (state !== "working" || !text) drop();
  }

  on("text", ({ delta }) => {
    text += delta;
    if (!isDrawing) draw();
  });
  // A report or a reminder has no channel, and may come in the middle of a reply.
  on("entry", ({ who, channel }) => who === "her" && channel && setActivity("idle"));
  on("activity", ({ state }) => setActivity(state));
  on("retract", drop);
  on("lost", () => setActivity("idle"));
  return element;
}
