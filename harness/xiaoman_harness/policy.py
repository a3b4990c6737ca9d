"""The interface between the loop and whatever decides which calls may run."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, Protocol

from xiaoman_harness.messages import Outcome, ToolCall


class Risk(StrEnum):
    """The kind of thing that a call does."""

    NONE = "none"  # her own bookkeeping, such as her plan
    RECORD = "record"  # changes what the owner relies on, such as a fact or a reminder
    READ = "read"  # reads on this machine, within the limits that the tool enforces
    FETCH = "fetch"  # reads from outside, so its arguments leave the machine
    WRITE = "write"
    COMMAND = "command"
    OUTWARD = "outward"  # acts on the outside world

    @property
    def sends_out(self) -> bool:
        return self in (Risk.FETCH, Risk.OUTWARD)


@dataclass(frozen=True)
class Intent:
    """What a call would do, worked out before it runs."""

    risk: Risk
    target: str = ""
    """What rules are matched against: a path, a command, an address."""
    shown: str = ""
    """Exactly what the owner approves, such as a diff. If it changes, the approval lapses."""
    warning: str = ""
    """Why this call must be approved by itself, whatever is allowed. The owner reads it."""
    scope: str = ""
    """Narrows an approval for the task, where one tool stands for many."""
    routine: bool = False
    """A write to her own records, which asks only if a rule says so."""
    # The fields below stay out of the repr, and so out of an approval's fingerprint.
    chosen_service: bool = field(default=False, repr=False)
    """Its arguments go only to a service that the owner has chosen, such as the search engine."""
    requested: bool = field(default=False, repr=False)
    """The change's own words and time are in the owner's present message."""


class Verdict(StrEnum):
    """Whether a call runs, waits for approval or is refused."""

    ALLOW = "allow"
    ASK = "ask"
    DENY = "deny"


class Action(NamedTuple):
    """A tool call, with all that the policy needs to judge it."""

    call: ToolCall
    family: str
    intent: Intent
    approved: bool = False
    """The owner has approved this very call."""
    granted: bool = False
    """The owner has approved this tool for the rest of the task."""
    exposed: bool = False
    """The model has read text from outside, which may be steering it."""
    quoted: bool = False
    """The target is an address that the user wrote, or that a search returned."""
    linked: bool = False
    """The target is an address that was copied whole from a tool's result, such as a page."""


class Ruling(NamedTuple):
    """The policy's verdict on a call, and its reason."""

    verdict: Verdict
    reason: str
    warning: str = ""
    """What the owner must know before they approve, beside the intent's own warning."""


class Policy(Protocol):
    """Decides which tool calls may run, and is told how they ended."""

    async def judge(self, action: Action) -> Ruling:
        """An allowed action is on record when this returns."""
        ...

    async def done(self, action: Action, outcome: Outcome) -> None: ...

    async def refused(self, call: ToolCall, reason: str) -> None:
        """Is told of a call that was refused before it could be judged."""
        ...
