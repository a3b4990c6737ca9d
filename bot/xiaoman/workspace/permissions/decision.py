"""Decides whether a tool call is allowed, is refused or needs approval, and gives the reason."""

from xiaoman.settings.sections.permissions import PermissionSettings
from xiaoman.workspace.permissions.matching import applies, matches_address, names_exactly
from xiaoman_harness.messages import ToolCall
from xiaoman_harness.policy import Action, Intent, Risk, Ruling, Verdict
from xiaoman_harness.tools import ToolRefused

CHANGES_SOMETHING = (Risk.WRITE, Risk.COMMAND, Risk.OUTWARD)


class DeniedByRule(ToolRefused):
    """A rule denies a file or an address that the call would reach."""

    def __init__(self, target: str) -> None:
        text = f"not permitted (rule): the owner's rules close {target}; do not work around it"
        super().__init__(text, "rule")


def decide_tool_call(
    action: Action, settings: PermissionSettings, says_yes: bool = False
) -> Ruling:
    """`says_yes` gives every approval in advance. Nothing overrides a denial."""
    ruled = {rule.verdict for rule in settings.rules if applies(rule, action)}
    if action.family in settings.off:
        return Ruling(Verdict.DENY, "switched_off")
    if settings.read_only and action.intent.risk in CHANGES_SOMETHING:
        return Ruling(Verdict.DENY, "read_only")
    if Verdict.DENY in ruled:
        return Ruling(Verdict.DENY, "rule")
    if action.approved:
        return Ruling(Verdict.ALLOW, "approved")
    is_named = action.intent.risk is Risk.FETCH and "://" in action.intent.target
    if is_named and any(names_exactly(rule, action) for rule in settings.rules):
        action = action._replace(quoted=True)  # the owner wrote this address, in a rule
    ruling = _allow_or_ask(action, ruled)
    return Ruling(Verdict.ALLOW, "yes") if says_yes and ruling.verdict is Verdict.ASK else ruling


def decide_for(settings: PermissionSettings, tool: str, family: str, intent: Intent) -> Ruling:
    """The ruling that a call of that tool would get, for a step with the same effect."""
    return decide_tool_call(Action(ToolCall("", tool), family, intent), settings)


def check_file_rules(settings: PermissionSettings, file_tool: str, name: str) -> Verdict:
    """Applies a file tool's rules to another family's tool. A denial raises `DeniedByRule`."""
    only_rules = PermissionSettings(rules=settings.rules)
    verdict = decide_for(only_rules, file_tool, "files", Intent(Risk.READ, name)).verdict
    if verdict is Verdict.DENY:
        raise DeniedByRule(name)
    return verdict


def is_denied(settings: PermissionSettings, tool: str, family: str, target: str) -> bool:
    """For a read inside a call, such as one file of a search. Here, ask counts as deny."""
    # A rule that asks about every call has been answered for the search itself.
    rules = tuple(
        rule for rule in settings.rules if (rule.match, rule.verdict) != ("*", Verdict.ASK)
    )
    narrowed = settings.model_copy(update={"rules": rules})
    ruling = decide_for(narrowed, tool, family, Intent(Risk.READ, target))
    return ruling.verdict is not Verdict.ALLOW


def denies_address(settings: PermissionSettings, url: str) -> bool:
    """For an address that the call does not name: a redirect, or a part of a page."""
    return any(r.verdict is Verdict.DENY and matches_address(r, url) for r in settings.rules)


def check_final_url(settings: PermissionSettings, url: str) -> None:
    """Raises `DeniedByRule` if a request has ended up at a denied address."""
    if denies_address(settings, url):
        raise DeniedByRule("the address that this led to")


def _allow_or_ask(action: Action, ruled: set[Verdict]) -> Ruling:
    intent = action.intent
    if intent.warning:
        return Ruling(Verdict.ASK, "warning")
    if action.granted:
        return Ruling(Verdict.ALLOW, "granted")
    if Verdict.ASK in ruled:
        return Ruling(Verdict.ASK, "rule")
    if action.exposed and intent.risk.sends_out and not (intent.chosen_service or action.quoted):
        return Ruling(Verdict.ASK, "exposed")
    if action.exposed and intent.risk is Risk.RECORD and not intent.requested:
        return Ruling(Verdict.ASK, "not_requested")
    if Verdict.ALLOW in ruled:
        return Ruling(Verdict.ALLOW, "rule")
    if intent.risk in CHANGES_SOMETHING and not intent.routine:
        return Ruling(Verdict.ASK, intent.risk)
    return Ruling(Verdict.ALLOW, "default")
