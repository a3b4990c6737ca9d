"""Takes markers out of her replies before anything stores or shows them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from xiaoman.features.mood import lexicon
from xiaoman.features.mood.activity_feed import ActivityFeed
from xiaoman.features.mood.emotions import EMOTIONS, GESTURES
from xiaoman.features.mood.markers import MarkerFilter, without_markers
from xiaoman_harness.messages import AssistantMessage, Message, ToolCall
from xiaoman_harness.models.model import Model, OnText, Reply, Request
from xiaoman_harness.models.wrapper import ModelWrapper

SPEAKING_TOOLS = ("ask_user", "remind")  # their arguments are shown as her words


class OriginalReplies:
    """Her replies with their markers. A model that saw none in its history would stop."""

    def __init__(self) -> None:
        self._texts: dict[tuple[str, str], str] = {}
        """By id and stored text, so that a reply that was edited since is left as it is."""

    def keep(self, stored: AssistantMessage, written: str) -> None:
        self._texts[stored.id, stored.text] = written

    def put_back(self, messages: Sequence[Message]) -> list[Message]:
        keys = [(message.id, message.text) for message in messages]
        texts = self._texts = {key: self._texts[key] for key in keys if key in self._texts}
        pairs = zip(messages, keys, strict=True)
        return [replace(each, text=texts[key]) if key in texts else each for each, key in pairs]


@dataclass
class MarkerModel(ModelWrapper):
    """Wraps one turn's model: it removes the markers, and reports them to the feed."""

    model: Model
    system: str
    """How the turn's own requests begin. Summaries and helpers use the same model."""
    channel: str
    feed: ActivityFeed | None
    """None outside the owner's session."""
    originals: OriginalReplies | None
    """None unless she was asked for markers."""
    names: list[str] = field(default_factory=list)
    """The emotions and gestures so far."""
    reply_id: str = ""
    _drafting: bool = False

    async def respond(self, request: Request, on_text: OnText | None = None) -> Reply:
        if request.max_tokens or request.schema or not request.system.startswith(self.system):
            return await self.model.respond(request, on_text)
        if self.originals:
            request = replace(request, messages=self.originals.put_back(request.messages))
        if self.feed:
            self.feed.set_activity("thinking", self.channel)
        reply = await self._streamed(request, on_text)
        self._drafting, self.reply_id = False, reply.message.id
        if self.feed and reply.message.calls:
            self.feed.set_activity("working", self.channel, reply.message.calls[0].name)
        return reply._replace(message=self._cleaned(reply.message))

    def infer_from(self, text: str) -> None:
        """For a reply with no marker, take the emotion and gesture from its words."""
        if not self.names:
            for name in lexicon.names_in(text):
                self._on_name(name)

    async def _streamed(self, request: Request, on_text: OnText | None) -> Reply:
        if on_text is None:
            watched = self.feed and self.feed.is_watched
            return await self.model.respond(
                replace(request, start_preview=self._start_preview) if watched else request
            )
        marker_filter = self._begin_draft()

        def show(text: str) -> None:
            if text:
                on_text(text)
                self._draft(text)

        reply = await self.model.respond(request, lambda piece: show(marker_filter.feed(piece)))
        show(marker_filter.finish())
        return reply

    def _start_preview(self) -> OnText:
        marker_filter = self._begin_draft()
        return lambda piece: self._draft(marker_filter.feed(piece))

    def _begin_draft(self) -> MarkerFilter:
        if self.feed and self._drafting:
            self.feed.show({"type": "retract"})
        self._drafting = False
        return MarkerFilter(self._on_name)

    def _draft(self, text: str) -> None:
        if self.feed and text:
            self._drafting = True
            self.feed.show({"type": "text", "delta": text, "channel": self.channel})

    def _on_name(self, word: str) -> None:
        """Each counts once in a turn. A name that the model made up is looked up in the lexicon."""
        for name in [word] if word in EMOTIONS + GESTURES else lexicon.names_in(word):
            if name not in self.names:
                self.names.append(name)
                if self.feed:
                    self.feed.express(name)

    def _cleaned(self, message: AssistantMessage) -> AssistantMessage:
        written, calls = message.text, tuple(map(self._cleaned_call, message.calls))
        if (text := without_markers(written, self._on_name)) == written:
            return replace(message, calls=calls)
        message = replace(message, text=text.rstrip() or ("" if calls else "…"), calls=calls)
        if self.originals:
            self.originals.keep(message, written)
        return message

    def _cleaned_call(self, call: ToolCall) -> ToolCall:
        if call.name not in SPEAKING_TOOLS:
            return call
        arguments = re.sub(r"(?<=<)\\u266[aA]", "♪", call.arguments)
        return replace(call, arguments=without_markers(arguments, self._on_name))
