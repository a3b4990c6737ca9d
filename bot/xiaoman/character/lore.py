"""Which lore a turn calls for: SillyTavern's rules say what fires, DMAE how long it lasts."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, field
from functools import cache
from random import Random
from typing import Self

from xiaoman.character import dmae
from xiaoman.character.dmae import Warmth
from xiaoman.character.keys import Matcher, Text
from xiaoman.character.lorebook import Entry

MAX_ACTIVE = 8
MAX_LINKED = 8
MAX_SCAN_DEPTH = 20
MESSAGES_PER_TURN = 2  # sticky, cooldown and delay count messages


@dataclass
class LoreState:
    """One session's state, by entry id."""

    turn: int = 0
    warmth: dict[str, Warmth] = field(default_factory=dict)
    fired: dict[str, int] = field(default_factory=dict)
    """The turn from which an entry's sticky time and then its cooldown run."""

    @classmethod
    def loads(cls, text: str) -> Self:
        turn, warmth, fired = json.loads(text)
        rows = warmth.items()
        return cls(turn, {id: Warmth(a, u, m, tuple(hits)) for id, (a, u, m, hits) in rows}, fired)

    def dumps(self) -> str:
        warmth = {id: astuple(each) for id, each in self.warmth.items()}
        return json.dumps([self.turn, warmth, self.fired])

    def is_stuck(self, entry: Entry) -> bool:
        return self._within(entry, entry.sticky)

    def is_resting(self, entry: Entry) -> bool:
        if self.turn * MESSAGES_PER_TURN - 1 < entry.delay:
            return True
        return self._within(entry, entry.sticky + entry.cooldown) and not self.is_stuck(entry)

    def _within(self, entry: Entry, messages: int) -> bool:
        since = self.fired.get(entry.id)
        return since is not None and (self.turn - since) * MESSAGES_PER_TURN <= messages


@dataclass(frozen=True)
class Talk:
    said: str
    """The user's new words."""
    reply: str = ""
    """What she said last."""
    earlier: Sequence[str] = ()
    """The messages before `said`, oldest first."""


class Scan:
    """One turn's look at the entries."""

    def __init__(self, state: LoreState, talk: Talk, matcher: Matcher, chance: Random) -> None:
        self._state, self._talk, self._matcher, self._chance = state, talk, matcher, chance
        self._context = cache(self._last_messages)

    def advance(self, entries: Sequence[Entry]) -> list[Entry]:
        """Move the state on by a turn, and give the entries that apply, most important first."""
        state = self._state
        state.turn += 1
        said, reply = Text(self._talk.said), Text(self._talk.reply)
        called = [entry for entry in entries if self._is_called(entry, said)]
        fired = self._draw(called)
        hit = {entry.id for entry in fired}
        for entry in entries:
            self._warm(entry, entry.id in hit, reply)

        def rank(entry: Entry) -> tuple[bool, bool, float, int]:
            activation = state.warmth[entry.id].activation
            return entry.id in hit, entry.constant, activation, entry.order

        active = sorted(filter(self._is_active, entries), key=rank, reverse=True)
        chosen = _one_of_each_group(active)[:MAX_ACTIVE]
        settled = {entry.id for entry in (*chosen, *called)}
        sources = [entry for entry in chosen if entry.id in hit]
        linked = self._linked(sources, [entry for entry in entries if entry.id not in settled])
        return _one_of_each_group([*chosen, *linked])

    def _is_called(self, entry: Entry, said: Text) -> bool:
        if entry.constant:
            return True
        if entry.scan_depth <= 0 or not self._matcher.mentions(entry, said):
            return False
        return self._matcher.allows(entry, self._context(min(entry.scan_depth, MAX_SCAN_DEPTH)))

    def _last_messages(self, depth: int) -> Text:
        return Text("\n".join([*self._talk.earlier[-depth:], self._talk.said][-depth:]))

    def _draw(self, called: Iterable[Entry]) -> list[Entry]:
        """Those that timers, probability and groups let through."""
        state, chance = self._state, self._chance

        def lot(entry: Entry) -> tuple[bool, bool, float]:
            weighted = chance.random() ** (1 / entry.group_weight)
            place = entry.order if entry.group_override else weighted
            return self._is_active(entry), entry.group_override, place

        ready = (entry for entry in called if not state.is_resting(entry))
        lucky = [e for e in ready if state.is_stuck(e) or chance.random() * 100 < e.probability]
        return _one_of_each_group(sorted(lucky, key=lot, reverse=True))

    def _warm(self, entry: Entry, hit: bool, reply: Text) -> None:
        state = self._state
        old = state.warmth.get(entry.id)
        if not hit and (old is None or old.archived):
            return
        echoed = not hit and self._matcher.mentions(entry, reply)
        new = dmae.advance(old or Warmth(), state.turn, user_hit=hit, model_hit=echoed)
        state.warmth[entry.id] = new
        if hit and not state.is_stuck(entry):
            state.fired[entry.id] = state.turn

    def _is_active(self, entry: Entry) -> bool:
        warmth = self._state.warmth.get(entry.id)
        return warmth is not None and (warmth.active or self._state.is_stuck(entry))

    def _linked(self, sources: list[Entry], others: list[Entry]) -> list[Entry]:
        """Entries whose keys stand in the text of fired ones. They apply to this turn only."""
        linked: list[Entry] = []
        matcher = self._matcher
        while len(linked) < MAX_LINKED:
            lore = "\n".join(entry.content for entry in sources if entry.fires_lore)
            if not lore:
                break
            text, context = Text(lore), Text(f"{lore}\n{self._talk.said}")
            named = {e.id: e for e in others if e.fired_by_lore and matcher.mentions(e, text)}
            sources = self._draw(e for e in named.values() if matcher.allows(e, context))
            linked += sorted(sources, key=lambda entry: -entry.order)
            others = [entry for entry in others if entry.id not in named]
        return linked[:MAX_LINKED]


def _one_of_each_group(ranked: Iterable[Entry]) -> list[Entry]:
    kept: list[Entry] = []
    taken: set[str] = set()
    for entry in ranked:
        if taken.isdisjoint(entry.groups):
            kept.append(entry)
            taken.update(entry.groups)
    return kept
