"""The policy of one turn: it decides, and keeps the audit log."""

from dataclasses import dataclass, field

from xiaoman.feature import Parts
from xiaoman.permissions.decision import decide
from xiaoman_harness.messages import Outcome, well_formed
from xiaoman_harness.policy import Action, Ruling, Verdict
from xiaoman_memory import audit

LONGEST_TARGET = 2000


@dataclass
class Warden:
    parts: Parts
    says_yes: bool = False
    _entries: dict[int, int] = field(default_factory=dict)

    async def judge(self, action: Action) -> Ruling:
        ruling = decide(action, self.parts.settings.permissions, self.says_yes)
        entry = audit.Entry(
            at=self.parts.clock.now().timestamp(),
            tool=action.call.name,
            target=well_formed(action.intent.target[:LONGEST_TARGET]),
            verdict=ruling.verdict,
            reason=ruling.reason,
        )
        number = await self.parts.database.write(audit.add, entry)
        if ruling.verdict is Verdict.ALLOW:
            self._entries[id(action)] = number
        return ruling

    async def done(self, action: Action, outcome: Outcome) -> None:
        await self.parts.database.write(audit.finish, self._entries.pop(id(action)), outcome)
