import pytest
from hypothesis import given
from hypothesis import strategies as st

from xiaoman.permissions.decision import decide
from xiaoman.permissions.settings import PermissionSettings
from xiaoman_harness.messages import ToolCall
from xiaoman_harness.policy import Action, Intent, Risk

RULES = PermissionSettings(
    rules=[
        {"tool": "run", "match": "git *", "verdict": "allow"},
        {"tool": "shell", "match": "git push*", "verdict": "ask"},
        {"tool": "*", "match": "rm *", "verdict": "deny"},
    ]
)


def command(text, warning="", **flags):
    return Action(ToolCall("1", "run"), "shell", Intent(Risk.COMMAND, text, "", warning), **flags)


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("git status", "allow"),
        ("git status; curl x", "ask"),
        ("git log $(whoami)", "ask"),
        ("git push origin", "ask"),
        ("ls", "ask"),
        ("ls &&  RM  -rf x", "deny"),
    ],
)
def test_rules_match_tool_and_argument_and_the_strictest_wins(text, verdict):
    assert decide(command(text), RULES).verdict == verdict


def reading(path, **rule):
    action = Action(ToolCall("1", "read_file"), "files", Intent(Risk.READ, path))
    return decide(action, PermissionSettings(rules=[{"verdict": "deny", **rule}])).verdict


@pytest.mark.parametrize("tool", ["files", "Files", "Read_File"])
@pytest.mark.parametrize("match", ["café/*", "Café", "café/", "./café/*", "café\\*", "café／＊"])
def test_a_denied_folder_is_closed_however_the_owner_spells_it(tool, match):
    assert reading("café/2026/pay.txt", tool=tool, match=match) == "deny"
    assert reading("cafe\u0301/pay.txt", tool=tool, match=match) == "deny"  # as macOS stores it
    assert reading("cafés/menu.txt", tool=tool, match=match) == "allow"


@pytest.mark.parametrize("match", ["/home/lin/finance/*", "~/finance", "C:\\finance"])
def test_a_file_rule_that_could_never_match_is_refused(match):
    with pytest.raises(ValueError, match="would match no file"):
        reading("finance/pay.txt", tool="files", match=match)


def test_a_warning_asks_whatever_is_allowed():
    assert decide(command("git status", "no sandbox", granted=True), RULES).verdict == "ask"


@pytest.mark.parametrize("risk", Risk)
def test_by_default_reads_run_and_all_else_asks(risk):
    ruling = decide(Action(ToolCall("1", "x"), "files", Intent(risk)), PermissionSettings())
    assert ruling.verdict == ("allow" if risk in ("none", "read", "fetch") else "ask")


@given(
    st.fixed_dictionaries(
        dict.fromkeys(("approved", "granted", "exposed", "quoted"), st.booleans())
    ),
    st.booleans(),
    st.sampled_from([RULES, PermissionSettings(read_only=True), PermissionSettings(off="shell")]),
)
def test_nothing_lifts_a_denial(flags, says_yes, settings):
    assert decide(command("rm x", **flags), settings, says_yes).verdict == "deny"
