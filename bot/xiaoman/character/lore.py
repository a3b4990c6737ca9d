"""Selects a turn's lore: SillyTavern's rules decide what fires, and DMAE how long it lasts."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, field
from functools import cache
from random import Random
from typing import NamedTuple, Self

from xiaoman.character import dmae
from xiaoman.character.dmae import DmaeState
from xiaoman.character.keys import KeyMatcher, ScannedText
from xiaoman.character.lorebook import LoreEntry

MAX_ACTIVE = 8
MAX_LINKED = 8
MAX_LINKED_IN_STORY = 100
MAX_SCAN_DEPTH = 20
MESSAGES_PER_TURN = 2  # sticky, cooldown and delay count messages


@dataclass
class LoreState:
    """One session's lore activations and timers, by entry id."""

    turn: int = 0
    dmae_states: dict[str, DmaeState] = field(default_factory=dict)
    fired: dict[str, int] = field(default_factory=dict)
    """The turn from which an entry's sticky time and then its cooldown run."""
    has_greeting: bool = False
    """A story has one more message than its turns account for."""

    @classmethod
    def loads(cls, text: str) -> Self:
        turn, rows, fired = json.loads(text)
        states = {id: DmaeState(a, u, m, tuple(hits)) for id, (a, u, m, hits) in rows.items()}
        return cls(turn, states, fired)

    def dumps(self) -> str:
        rows = {id: astuple(each) for id, each in self.dmae_states.items()}
        return json.dumps([self.turn, rows, self.fired])

    def rewind_to(self, replies: int) -> None:
        """For a story's turn. Timers that began with a reply that is gone are dropped."""
        self.turn, self.has_greeting = replies, True
        self.fired = {id: turn for id, turn in self.fired.items() if turn < replies}

    def is_sticky(self, entry: LoreEntry) -> bool:
        return self._within(entry, entry.sticky)

    def is_on_cooldown(self, entry: LoreEntry) -> bool:
        if self.turn * MESSAGES_PER_TURN - 1 + self.has_greeting < entry.delay:
            return True
        return self._within(entry, entry.sticky + entry.cooldown) and not self.is_sticky(entry)

    def _within(self, entry: LoreEntry, count: int) -> bool:
        since = self.fired.get(entry.id)
        return since is not None and (self.turn - since) * MESSAGES_PER_TURN <= count


class RecentMessages(NamedTuple):
    """The messages that are scanned for lore keys."""

    said: str
    """The user's new words."""
    reply: str = ""
    """What she said last."""
    earlier: Sequence[str] = ()
    """The messages before `said`, oldest first."""


class LoreScan:
    """Scans one turn's messages, and selects the lore entries that apply."""

    def __init__(
        self, state: LoreState, messages: RecentMessages, matcher: KeyMatcher, random: Random
    ) -> None:
        self._state, self._messages, self._matcher, self._random = state, messages, matcher, random
        self._context = cache(self._last_messages)

    def advance(self, entries: Sequence[LoreEntry]) -> list[LoreEntry]:
        """Move the state on by a turn, and give the entries that apply, most important first."""
        state = self._state
        state.turn += 1
        said, reply = ScannedText(self._messages.said), ScannedText(self._messages.reply)
        triggered = [entry for entry in entries if self._is_triggered(entry, said)]
        fired = self._draw(triggered)
        hit = {entry.id for entry in fired}
        for entry in entries:
            self._update_activation(entry, entry.id in hit, reply)

        def rank(entry: LoreEntry) -> tuple[bool, bool, float, int]:
            activation = state.dmae_states[entry.id].activation
            return entry.id in hit, entry.constant, activation, entry.order

        active = sorted(filter(self._is_active, entries), key=rank, reverse=True)
        chosen = _one_of_each_group(active)[:MAX_ACTIVE]
        settled = {entry.id for entry in (*chosen, *triggered)}
        sources = [entry for entry in chosen if entry.id in hit]
        others = [entry for entry in entries if entry.id not in settled]
        return _one_of_each_group([*chosen, *self._linked(sources, others, MAX_LINKED)])

    def fire(self, entries: Sequence[LoreEntry]) -> list[LoreEntry]:
        """A story's entries, most important first: by SillyTavern's rules alone, with no DMAE."""
        state = self._state
        triggered = [
            e for e in entries if state.is_sticky(e) or self._is_triggered(e, self._scanned_for(e))
        ]
        first = self._draw(triggered)
        first.sort(key=lambda e: (state.is_sticky(e), e.constant, e.order), reverse=True)
        settled = {entry.id for entry in triggered}
        others = [entry for entry in entries if entry.id not in settled]
        fired = _one_of_each_group([*first, *self._linked(first, others, MAX_LINKED_IN_STORY)])
        timed = (e for e in fired if (e.sticky or e.cooldown) and not state.is_sticky(e))
        state.fired |= {entry.id: state.turn for entry in timed}
        return fired

    def _is_triggered(self, entry: LoreEntry, said: ScannedText) -> bool:
        if entry.recursion_level:
            return False
        if entry.constant:
            return True
        if entry.scan_depth <= 0 or not self._matcher.mentions(entry, said):
            return False
        return self._matcher.allows(entry, self._scanned_for(entry))

    def _scanned_for(self, entry: LoreEntry) -> ScannedText:
        return self._context(min(max(entry.scan_depth, 1), MAX_SCAN_DEPTH))

    def _last_messages(self, depth: int) -> ScannedText:
        return ScannedText(
            "\n".join([*self._messages.earlier[-depth:], self._messages.said][-depth:])
        )

    def _draw(self, triggered: Iterable[LoreEntry]) -> list[LoreEntry]:
        """The entries that pass their timers, probability and groups."""
        state, random = self._state, self._random

        def priority(entry: LoreEntry) -> tuple[bool, bool, float]:
            weighted = random.random() ** (1 / entry.group_weight)
            place = entry.order if entry.group_override else weighted
            return self._is_active(entry), entry.group_override, place

        ready = self._best_scoring([e for e in triggered if not state.is_on_cooldown(e)])
        winners = _one_of_each_group(sorted(ready, key=priority, reverse=True))
        return [e for e in winners if state.is_sticky(e) or random.random() * 100 < e.probability]

    def _best_scoring(self, entries: list[LoreEntry]) -> list[LoreEntry]:
        """An entry with group scoring gives way to one of its group that has more keys present."""
        scored = {group for entry in entries if entry.group_scoring for group in entry.groups}
        rivals = [entry for entry in entries if scored.intersection(entry.groups)]
        scores = {e.id: self._matcher.score(e, self._scanned_for(e)) for e in rivals}
        best = {group: max(scores[e.id] for e in rivals if group in e.groups) for group in scored}
        return [
            entry
            for entry in entries
            if not entry.group_scoring
            or self._state.is_sticky(entry)
            or all(scores[entry.id] == best[group] for group in entry.groups)
        ]

    def _update_activation(self, entry: LoreEntry, hit: bool, reply: ScannedText) -> None:
        state = self._state
        old = state.dmae_states.get(entry.id)
        if not hit and (old is None or old.archived):
            return
        echoed = not hit and self._matcher.mentions(entry, reply)
        new = dmae.advance(old or DmaeState(), state.turn, user_hit=hit, model_hit=echoed)
        state.dmae_states[entry.id] = new
        if hit and not state.is_sticky(entry):
            state.fired[entry.id] = state.turn

    def _is_active(self, entry: LoreEntry) -> bool:
        dmae_state = self._state.dmae_states.get(entry.id)
        return bool(dmae_state and dmae_state.active) or self._state.is_sticky(entry)

    def _linked(
        self, sources: list[LoreEntry], others: list[LoreEntry], most: int
    ) -> list[LoreEntry]:
        """Entries whose keys appear in the text of fired ones. They apply to this turn only."""
        linked: list[LoreEntry] = []
        others = [entry for entry in others if entry.fired_by_lore]
        levels = sorted({entry.recursion_level for entry in others} - {0}) or [0]
        matcher, lore = self._matcher, ""
        while levels and len(linked) < most:
            lore += "".join(f"{entry.content}\n" for entry in sources if entry.fires_lore)
            if not lore:
                break
            text, context = ScannedText(lore), ScannedText(lore + self._messages.said)
            due = (e for e in others if e.recursion_level <= levels[0] and e.scan_depth > 0)
            named = {
                e.id: e
                for e in due
                if e.constant or matcher.mentions(e, context if e.recursion_level else text)
            }
            sources = self._draw(e for e in named.values() if matcher.allows(e, context))
            linked += sorted(sources, key=lambda entry: -entry.order)
            others = [entry for entry in others if entry.id not in named]
            levels = levels if sources else levels[1:]
        return linked[:most]


def _one_of_each_group(ranked: Iterable[LoreEntry]) -> list[LoreEntry]:
    kept: list[LoreEntry] = []
    taken: set[str] = set()
    for entry in ranked:
        if taken.isdisjoint(entry.groups):
            kept.append(entry)
            taken.update(entry.groups)
    return kept
