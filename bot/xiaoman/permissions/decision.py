"""One pure decision, with its reason."""

import re
import unicodedata
from fnmatch import fnmatchcase

from xiaoman.permissions.settings import PermissionSettings, Rule
from xiaoman_harness.messages import ToolCall
from xiaoman_harness.policy import Action, Intent, Risk, Ruling, Verdict
from xiaoman_harness.tools import ToolFailure

CHANGES_SOMETHING = (Risk.WRITE, Risk.COMMAND, Risk.OUTWARD)
ON_A_PATH = (Risk.READ, Risk.WRITE)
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
    if rule.verdict is not Verdict.ALLOW:
        return _restricts(rule, action)
    if not (fnmatchcase(action.call.name, rule.tool) or rule.tool == action.family):
        return False
    target, is_command = action.intent.target, action.intent.risk is Risk.COMMAND
    if is_command and SHELL_SYNTAX.search(target):  # "git log*" must not allow "git log; rm x"
        return rule.match in ("*", target)
    return fnmatchcase(target, rule.match)


def _restricts(rule: Rule, action: Action) -> bool:
    """A rule that denies or asks matches generously: one that misses does so in silence."""
    tool = _plain(rule.tool)
    if not (fnmatchcase(_plain(action.call.name), tool) or fnmatchcase(action.family, tool)):
        return False
    target, pattern = action.intent.target, _plain(rule.match)
    if action.intent.risk in ON_A_PATH:
        folder = pattern.replace("\\", "/").removeprefix("./").rstrip("/")
        return any(fnmatchcase(_plain(target), p) for p in (pattern, folder, f"{folder}/*"))
    pieces = SHELL_SYNTAX.split(target) if action.intent.risk is Risk.COMMAND else []
    return any(fnmatchcase(_plain(piece), pattern) for piece in (target, *pieces))


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).lower().split())
