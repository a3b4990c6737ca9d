"""Her mood, gestures and stickers: read from each reply, shown, and named in her next note."""

import asyncio
from dataclasses import dataclass, field, replace
from functools import partial

from aiohttp import web

from xiaoman.component import component
from xiaoman.errors import UserError
from xiaoman.feature import Command, CommandCall, Feature, Parts, Turn
from xiaoman.features.mood import markers, stickers
from xiaoman.features.mood.activity_feed import ActivityFeed
from xiaoman.features.mood.emotions import EMOTIONS, GESTURES
from xiaoman.features.mood.marker_model import MarkerModel, OriginalReplies
from xiaoman.features.mood.note import mood_note
from xiaoman.features.mood.sticker_sender import ROUTE, StickerSender
from xiaoman.features.mood.sticker_tool import StickerStore, asks_to_keep, keep_sticker
from xiaoman.features.mood.stickers import BUILT_IN, Sticker
from xiaoman.i18n import say
from xiaoman.messaging.events import Answered, EmbedderLoaded, ServiceEvent, TurnEnded
from xiaoman.messaging.replies import Answer
from xiaoman.messaging.terminal import channel_of
from xiaoman.process.background import Background
from xiaoman_harness.events import Status
from xiaoman_harness.run import Setup
from xiaoman_memory.inbox import InboxMessage
from xiaoman_memory.sessions import OWNER


@component
class MoodFeature(Feature):
    """The hooks of her mood, and the feed that open windows watch."""

    feed: ActivityFeed


def build(parts: Parts) -> MoodFeature:
    feed = ActivityFeed(parts.database, parts.clock)
    sender = StickerSender(parts.settings, parts.clock, parts.database, parts.announcer, feed)
    store = StickerStore(parts.database, parts.settings.home.media, sender.folder)
    hooks = MoodHooks(feed, sender, store, parts.background, not parts.settings.model.is_embedded)
    parts.events.listen(hooks.on_event)

    async def note(turn: Turn) -> str:
        if turn.session != OWNER or turn.job or not turn.mode.bubbles:
            return ""
        now = parts.clock.now().timestamp()
        return await mood_note(parts.database, await feed.load_mood(), turn, now)

    return MoodFeature(
        note=note,
        adjust=hooks.adjust,
        commands=[Command("gestures", "mood.help_gestures", hooks.gestures)],
        routes=[web.get(ROUTE + "{name:.+}", hooks.sticker)],
        feed=feed,
    )


@dataclass
class MoodHooks:
    """Reads emotions and gestures from each turn's reply, and shows them."""

    feed: ActivityFeed
    sender: StickerSender
    store: StickerStore
    background: Background
    can_write_markers: bool
    _originals: OriginalReplies = field(default_factory=OriginalReplies)
    _turns: dict[str, tuple[MarkerModel, list[Sticker] | None]] = field(default_factory=dict)
    """The running turns, by space, with the owner's stickers if any sticker may follow."""

    async def adjust(self, turn: Turn, setup: Setup) -> Setup:
        if turn.is_warm_up or turn.is_unattended:
            return setup
        last, feed = turn.messages[-1], self.feed if turn.session == OWNER else None
        small_talk = turn.mode.bubbles
        offered = await self.sender.offered_in(turn.session) if small_talk else []
        is_shown = bool(offered or (feed and feed.shows_mood))
        if feed:
            approved = turn.messages[0].consent
            feed.set_activity("working" if approved else "thinking", channel_of(last))
            await feed.load_mood()
        asked = feed and is_shown and small_talk and self.can_write_markers
        originals = self._originals if asked else None
        model = MarkerModel(setup.model, setup.system, channel_of(last), feed, originals)
        self._turns[turn.space] = model, offered if small_talk else None
        if feed and small_talk and asks_to_keep(turn.text):
            setup = replace(setup, tools=[*setup.tools, keep_sticker.bind(self.store)])
        system = f"{setup.system}\n\n{markers.REQUEST}" if asked else setup.system
        return replace(setup, model=model, system=system)

    def on_event(self, event: ServiceEvent) -> None:
        match event:
            case Answered([*_, last], answer) if last.state != "command":
                self._conclude(last, answer)
            case TurnEnded(session) if session == OWNER:
                self.feed.set_activity("idle")
            case EmbedderLoaded(embedder):
                self.sender.chooser.embedder = embedder

    def _conclude(self, last: InboxMessage, answer: Answer) -> None:
        if last.space not in self._turns:
            return
        model, offered = self._turns.pop(last.space)
        model.infer_from(answer.text)
        if model.feed and model.names:
            self.feed.note_cause(model.reply_id, model.names)
            self.background.start(self.feed.save_mood)
        plain = answer.status is Status.SUCCESS and answer.text and not answer.addendum
        if offered is not None and (offered or model.names) and plain:
            names = set(model.names)
            self.background.start(
                partial(self.sender.send_after, last, answer.text, names, offered)
            )

    async def gestures(self, call: CommandCall) -> str:
        language, name = call.language, call.argument.lower()
        names = {"emotions": ", ".join(EMOTIONS), "gestures": ", ".join(GESTURES)}
        if not name:
            await self.feed.load_mood()
            count, folder = len(await self.sender.offered_in(OWNER)), self.sender.folder
            mood = self.feed.mood["emotion"]
            return say(language, "mood.listed", **names, mood=mood, count=count, folder=folder)
        if name not in EMOTIONS + GESTURES:
            raise UserError(say(language, "mood.unknown", **names))
        if not self.feed.shows_mood:
            raise UserError(say(language, "mood.no_pet"))
        self.feed.show({"type": "gesture", "name": name})
        return say(language, "mood.shown", name=name)

    async def sticker(self, request: web.Request) -> web.StreamResponse:
        for sticker in (*await asyncio.to_thread(stickers.find, self.sender.folder), *BUILT_IN):
            if sticker.name == request.match_info["name"]:
                return web.FileResponse(sticker.path)
        raise web.HTTPNotFound
