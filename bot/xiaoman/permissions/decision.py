"""One pure decision, with its reason."""

import re
from fnmatch import fnmatchcase

from xiaoman.permissions.settings import PermissionSettings, Rule
from xiaoman_harness.messages import ToolCall
from xiaoman_harness.policy import Action, Intent, Risk, Ruling, Verdict
from xiaoman_harness.tools import ToolFailure

CHANGES_SOMETHING = (Risk.WRITE, Risk.COMMAND, Risk.OUTWARD)
SHELL_SYNTAX = re.compile(r"[;&|<>`$()\n\r]")


def decide(action: Action, settings: PermissionSettings, says_yes: bool = False) -> Ruling:
    """`says_yes` answers every question in advance. Nothing lifts a denial."""
    ruled = {rule.verdict for rule in settings.rules if _applies(rule, action)}
    if action.family in settings.off:
        return Ruling(Verdict.DENY, "switched_off")
    if settings.read_only and action.intent.risk in CHANGES_SOMETHING:
        return Ruling(Verdict.DENY, "read_only")
    if Verdict.DENY in ruled:
        return Ruling(Verdict.DENY, "rule")
    if action.approved:
        return Ruling(Verdict.ALLOW, "approved")
    ruling = _unless_denied(action, ruled)
    return Ruling(Verdict.ALLOW, "yes") if says_yes and ruling.verdict is Verdict.ASK else ruling


def decide_for(settings: PermissionSettings, tool: str, family: str, intent: Intent) -> Ruling:
    """What a call of that tool would get, for a step that has the same effect."""
    return decide(Action(ToolCall("", tool), family, intent), settings)


def check_file_rules(settings: PermissionSettings, file_tool: str, name: str) -> Verdict:
    """A rule for a file tool binds other families too. A denial raises `ToolFailure`."""
    only_rules = PermissionSettings(rules=settings.rules)
    verdict = decide_for(only_rules, file_tool, "files", Intent(Risk.READ, name)).verdict
    if verdict is Verdict.DENY:
        raise ToolFailure(f"the owner's rules close {name}; do not work around it")
    return verdict


def is_denied(settings: PermissionSettings, tool: str, family: str, target: str) -> bool:
    """For a read that is no call of its own, such as one file of a search: it cannot ask."""
    # A rule that asks about every call has been answered for the search itself.
    rules = tuple(
        rule for rule in settings.rules if (rule.match, rule.verdict) != ("*", Verdict.ASK)
    )
    narrowed = settings.model_copy(update={"rules": rules})
    ruling = decide_for(narrowed, tool, family, Intent(Risk.READ, target))
    return ruling.verdict is not Verdict.ALLOW


def _unless_denied(action: Action, ruled: set[Verdict]) -> Ruling:
    intent = action.intent
    if intent.warning:
        return Ruling(Verdict.ASK, "warning")
    if action.granted:
        return Ruling(Verdict.ALLOW, "granted")
    if Verdict.ASK in ruled:
        return Ruling(Verdict.ASK, "rule")
    if action.exposed and intent.risk.sends_out and not action.quoted:
        return Ruling(Verdict.ASK, "exposed")
    if Verdict.ALLOW in ruled:
        return Ruling(Verdict.ALLOW, "rule")
    if intent.risk in CHANGES_SOMETHING and not intent.routine:
        return Ruling(Verdict.ASK, intent.risk)
    return Ruling(Verdict.ALLOW, "default")


def _applies(rule: Rule, action: Action) -> bool:
    if not (fnmatchcase(action.call.name, rule.tool) or rule.tool == action.family):
        return False
    target, is_command = action.intent.target, action.intent.risk is Risk.COMMAND
    if rule.verdict is not Verdict.ALLOW:  # strict rules match generously
        pieces = [target, *SHELL_SYNTAX.split(target)] if is_command else [target]
        return any(fnmatchcase(" ".join(p.lower().split()), rule.match.lower()) for p in pieces)
    if is_command and SHELL_SYNTAX.search(target):  # "git log*" must not allow "git log; rm x"
        return rule.match in ("*", target)
    return fnmatchcase(target, rule.match)
