from collections.abc import Sequence
from dataclasses import dataclass, field

from xiaoman.i18n import say
from xiaoman.messaging.language import session_language
from xiaoman.settings import Settings
from xiaoman.settings.sections.permissions import PermissionRule
from xiaoman.workspace.permissions.decision import decide_tool_call
from xiaoman.workspace.permissions.paths import file_denials
from xiaoman_harness.clock import Clock
from xiaoman_harness.messages import Outcome, ToolCall, well_formed
from xiaoman_harness.models.calls import json_object
from xiaoman_harness.policy import Action, Risk, Ruling, Verdict
from xiaoman_memory import audit
from xiaoman_memory.database import Database
from xiaoman_memory.sessions import OWNER

LONGEST_TARGET, LONGEST_NAME = 2000, 100
# Other arguments, such as a file's new content, stay out of the log.
NAME_A_TARGET = ("path", "url", "command", "link", "name", "agent", "files", "pattern", "query")


@dataclass
class AuditedPolicy:
    """Decides each tool call by the owner's rules, and records it in the audit log."""

    settings: Settings
    clock: Clock
    database: Database
    says_yes: bool = False
    guessed: Sequence[PermissionRule] = ()
    """What the owner probably meant by rules that name no tool."""
    saw_nothing_private: bool = False
    """The run has no brief, recall, last lines or files, so it may follow links inside pages."""
    in_group: bool = False
    """The members' words count as outside text, and nobody can be asked."""
    _entries: dict[int, int] = field(default_factory=dict)

    async def judge(self, action: Action) -> Ruling:
        permissions = self.settings.permissions
        if self.guessed:
            rules = (*permissions.rules, *self.guessed)
            permissions = permissions.model_copy(update={"rules": rules})
        may_follow = self.saw_nothing_private and action.linked
        judged = action._replace(quoted=True) if may_follow else action
        judged = judged._replace(exposed=True) if self.in_group else judged
        ruling = decide_tool_call(judged, permissions, self.says_yes)
        if self.in_group and ruling.verdict is Verdict.ASK:
            ruling = Ruling(Verdict.DENY, ruling.reason)
        if ruling.reason in ("warning", "yes") and (warning := await self._escapes_rules(action)):
            ruling = Ruling(Verdict.ASK, "warning", warning)  # `--yes` lifts no denial
        number = await self._record(action.call, action.intent.target, ruling)
        if ruling.verdict is Verdict.ALLOW:
            self._entries[id(action)] = number
        return ruling

    async def done(self, action: Action, outcome: Outcome) -> None:
        await self.database.write(audit.finish, self._entries.pop(id(action)), outcome)

    async def refused(self, call: ToolCall, reason: str) -> None:
        arguments = json_object(call.arguments) or {}
        target = next((str(arguments[name]) for name in NAME_A_TARGET if name in arguments), "")
        await self._record(call, target, Ruling(Verdict.DENY, reason))

    async def _record(self, call: ToolCall, target: str, ruling: Ruling) -> int:
        entry = audit.AuditEntry(
            at=self.clock.now().timestamp(),
            tool=well_formed(call.name[:LONGEST_NAME]),
            target=well_formed(target[:LONGEST_TARGET]),
            verdict=ruling.verdict,
            reason=ruling.reason,
        )
        return await self.database.write(audit.add, entry)

    async def _escapes_rules(self, action: Action) -> str:
        """A warning, if no sandbox would keep this command from the files that rules deny."""
        settings, intent = self.settings, action.intent
        denied = file_denials(settings.permissions.rules)
        if not (denied and intent.risk is Risk.COMMAND and intent.warning):
            return ""
        from xiaoman.workspace.sandbox.sandbox import Sandbox, probe

        if isinstance(await probe(), Sandbox):
            return ""
        language = await session_language(self.database, settings, OWNER)
        patterns = ", ".join(f"`{pattern}`" for pattern in dict.fromkeys(denied))
        return say(language, "permissions.unconfined", patterns=patterns)
