"""Passes a run's events on to whoever watches, and speaks up when the wait grows long."""

from dataclasses import dataclass

from xiaoman.alerts import OUTAGE, Alerts
from xiaoman.feature import Turn
from xiaoman.phrases import say
from xiaoman.session.presence import Presence
from xiaoman.session.replies import Notice, Replies
from xiaoman_harness.events import Ending, Event, HistoryRefused, Retrying, Status
from xiaoman_memory.sessions import OWNER

SECONDS_UNTIL_OUTAGE = 8  # a shorter one passes as a slow reply


@dataclass
class Reporter:
    turn: Turn
    presence: Presence
    replies: Replies
    alerts: Alerts
    _outage_told: bool = False

    def see(self, event: Event) -> None:
        self.presence.see(event)
        self.replies.tell_waiters(self.turn.messages, event)
        if isinstance(event, Retrying) and event.seconds_waited >= SECONDS_UNTIL_OUTAGE:
            self._outage(event)
        elif isinstance(event, HistoryRefused) and self.turn.session == OWNER:
            self.replies.notice(self.turn.messages, say(self.turn.language, "turn.history_refused"))

    def end(self, ending: Ending) -> None:
        if ending.status is Status.SUCCESS:
            self.alerts.over(OUTAGE)

    def _outage(self, event: Retrying) -> None:
        if self._outage_told:
            return
        self._outage_told = True
        text = say(self.turn.language, "turn.outage", detail=event.error)
        if self.turn.session != OWNER:
            self.alerts.tell(OUTAGE, "turn.outage", detail=event.error)
        elif self.alerts.is_news(OUTAGE):
            self.replies.notice(self.turn.messages, text)
        else:
            self.replies.tell_waiters(self.turn.messages, Notice(text))
