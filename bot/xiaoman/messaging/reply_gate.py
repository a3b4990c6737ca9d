"""Decides whether a message gets a reply: by a rate limit and loop detection."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from xiaoman.messaging.access import group_of
from xiaoman.messaging.events import ServiceEvent, TurnEnded
from xiaoman_harness.clock import Clock
from xiaoman_memory.inbox import InboxMessage


class HoldReason(StrEnum):
    """Why a message starts no turn."""

    TOO_FAST = "too_fast"
    LOOP = "loop"
    MUTED = "muted"


class FollowUp(NamedTuple):
    """A message that follows her reply."""

    seconds_after_reply: float
    same_sender: bool
    same_text: bool
    from_owner: bool
    from_bot: bool
    in_group: bool


# How many follow-ups in a row of which kind make a loop.
LOOPS: Sequence[tuple[int, Callable[[FollowUp], bool]]] = (
    (3, lambda e: e.from_bot and e.seconds_after_reply < 120),
    (3, lambda e: e.same_text and not e.from_owner and e.seconds_after_reply < 30),
    (6, lambda e: e.same_text and e.seconds_after_reply < 2),  # the owner's own auto-reply
    (8, lambda e: e.same_sender and not e.from_owner and e.seconds_after_reply < 2),
    (20, lambda e: e.same_sender and e.in_group and e.seconds_after_reply < 30),
    (40, lambda e: not e.from_owner and e.seconds_after_reply < 15),
)


@dataclass
class SessionActivity:
    """The recent messages and replies of one session."""

    admitted: deque[float] = field(default_factory=deque)
    in_a_row: Sequence[int] = (0,) * len(LOOPS)
    """For each of `LOOPS`, how many of the latest follow-ups were of its kind."""
    last: InboxMessage | None = None
    replied_at: float | None = None
    """When she replied, unless she has taken up a message since."""
    held: HoldReason | None = None

    def counted_with(self, follow_up: FollowUp) -> list[int]:
        runs = zip(self.in_a_row, LOOPS, strict=True)
        return [count + 1 if is_kind(follow_up) else 0 for count, (_, is_kind) in runs]


class ReplyGate:
    """Holds back messages that come too fast, or that look like a loop with a bot."""

    def __init__(self, guest_messages_per_minute: int, clock: Clock) -> None:
        self._per_minute, self._clock = guest_messages_per_minute, clock
        self._activity: defaultdict[str, SessionActivity] = defaultdict(SessionActivity)

    def hold(self, message: InboxMessage, from_owner: bool, from_bot: bool) -> HoldReason | None:
        """Why this message should start no turn. It is kept as context for the next one."""
        activity = self._activity[message.session]
        while activity.admitted and activity.admitted[0] <= self._now() - 60:
            activity.admitted.popleft()
        if not from_owner and len(activity.admitted) >= self._per_minute:
            return HoldReason.TOO_FAST
        follow_up = self._follow_up(message, from_owner, from_bot)
        counts = activity.counted_with(follow_up) if follow_up else []
        if any(count >= most for count, (most, _) in zip(counts, LOOPS, strict=False)):
            return HoldReason.LOOP
        return None

    def admit(self, message: InboxMessage, from_owner: bool, from_bot: bool) -> None:
        activity = self._activity[message.session]
        if follow_up := self._follow_up(message, from_owner, from_bot):
            activity.in_a_row = activity.counted_with(follow_up)
        activity.admitted.append(self._now())
        activity.last, activity.replied_at, activity.held = message, None, None

    def is_news(self, session: str, hold: HoldReason) -> bool:
        """She says once that she is pausing; more would feed the loop."""
        if hold is HoldReason.MUTED:
            return False
        activity = self._activity[session]
        first, activity.held = activity.held is None, hold
        return first

    def on_event(self, event: ServiceEvent) -> None:
        if isinstance(event, TurnEnded):
            self._activity[event.session].replied_at = self._now()

    def _follow_up(
        self, message: InboxMessage, from_owner: bool, from_bot: bool
    ) -> FollowUp | None:
        activity = self._activity[message.session]
        if activity.replied_at is None or activity.last is None:
            return None
        return FollowUp(
            seconds_after_reply=self._now() - activity.replied_at,
            same_sender=message.sender == activity.last.sender,
            same_text=(message.text, message.outside, message.attachments)
            == (activity.last.text, activity.last.outside, activity.last.attachments),
            from_owner=from_owner,
            from_bot=from_bot,
            in_group=group_of(message.session) is not None,
        )

    def _now(self) -> float:
        return self._clock.monotonic()
