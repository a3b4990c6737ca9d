"""Whether a rule applies to a tool call.

An `allow` rule must match exactly. A `deny` or `ask` rule matches loosely, since nobody would
notice a miss.
"""

import glob
import re
import unicodedata
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from urllib.parse import unquote, urlsplit

from xiaoman.settings.dotted import leaves
from xiaoman.settings.sections.permissions import PermissionRule
from xiaoman.settings.tool_names import mcp_names
from xiaoman_harness.models.calls import json_object
from xiaoman_harness.policy import Action, Risk, Verdict

OPEN_ADDRESSES = ("web", "read_page", "browser", "browser_open")
SHELL_SYNTAX = re.compile(r"[;&|<>`$()\n\r]")
BEFORE_A_PROGRAM = re.compile(
    r"(?:(?:\w+=\S*|sudo|env|time|nohup|xargs|exec|command|if|then|else|do|[{!]) )*(?:\S*/)?"
)
SEPARATOR = re.compile(r"[,;，、；](?![^{}]*\})")
CHOICES = re.compile(r"\{([^{}]*,[^{}]*)\}")


def applies(rule: PermissionRule, action: Action) -> bool:
    if rule.verdict is not Verdict.ALLOW:
        return _restricts(rule, action)
    if not (fnmatchcase(action.call.name, rule.tool) or rule.tool == action.family):
        return False
    target, is_command = action.intent.target, action.intent.risk is Risk.COMMAND
    if is_command and SHELL_SYNTAX.search(target):  # "git log*" must not allow "git log; rm x"
        return rule.match in ("*", target, glob.escape(target))
    return fnmatchcase(target, rule.match)


def names_exactly(rule: PermissionRule, action: Action) -> bool:
    """An `allow` rule for this one target, with no wildcard that would leave the model a choice."""
    is_exact = rule.match == glob.escape(action.intent.target)
    return rule.verdict is Verdict.ALLOW and is_exact and applies(rule, action)


def names_any(rule: PermissionRule, tools: Iterable[str]) -> bool:
    pattern = normalize(rule.tool)
    return any(fnmatchcase(normalize(name), pattern) for name in tools)


def matches_everything(rule: PermissionRule) -> bool:
    return not normalize(rule.match).strip("*")


def matches_any(rule: PermissionRule, texts: Iterable[str]) -> bool:
    patterns = [
        form for path in path_patterns(normalize(rule.match)) for form in (path, f"{path}/*")
    ]
    patterns.append(normalize(rule.match))
    return matches_everything(rule) or any(
        fnmatchcase(text, pattern) for text in map(normalize, texts) for pattern in patterns
    )


def matches_address(rule: PermissionRule, url: str) -> bool:
    """A rule for an address applies to every tool that opens URLs, and covers subdomains."""
    if matches_everything(rule) or not names_any(rule, OPEN_ADDRESSES):
        return False
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        return False
    if not parts.hostname:
        return False
    labels = parts.hostname.rstrip(".").split(".")
    hosts = [".".join(labels[start:]) for start in range(len(labels))]
    places = [host + (unquote(parts.path) or "/") for host in (parts.netloc, *hosts)]
    schemes = ("", "http://", "https://")
    return matches_any(rule, [url, *(scheme + place for scheme in schemes for place in places)])


def path_patterns(match: str) -> list[str]:
    """What a path pattern stands for, as people write it: `./a\\b/`, `*.{csv,xlsx}`, `a, b`."""
    listed = [each for each in SEPARATOR.split(match) if each.strip("*./ ")]
    return list(dict.fromkeys(form for each in (match, *listed) for form in _forms(each)))


def _forms(match: str) -> list[str]:
    written = match.strip().replace("\\", "/").rstrip("/")
    pattern = written.removeprefix("./")
    found = [pattern, re.sub(r"(?<![^/])\*\*/", "", pattern), pattern.replace("[", "[[]")]
    if choices := CHOICES.search(pattern):
        before, after = pattern[: choices.start()], pattern[choices.end() :]
        found += [before + choice.strip() + after for choice in choices[1].split(",")]
    # As in .gitignore, a bare name is meant at any depth.
    return found + [f"*/{each}" for each in found if "/" not in written]


def normalize(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).lower().split())


def _restricts(rule: PermissionRule, action: Action) -> bool:
    target, tools = action.intent.target, [action.call.name, action.family]
    if action.family in ("web", "browser") and matches_address(rule, target):
        return True
    if action.family == "mcp" and target:
        names = mcp_names(target)
        return names_any(rule, [*tools, "mcp_call", *names]) and (
            matches_any(rule, [*names, *texts_in(json_object(action.call.arguments))])
        )
    if not names_any(rule, tools):
        return False
    if not target:  # the tool does not say which argument matters
        return matches_any(rule, texts_in(json_object(action.call.arguments)))
    if action.intent.risk is Risk.COMMAND:
        pattern = normalize(rule.match)
        return matches_everything(rule) or any(
            fnmatchcase(command, form)
            for command in _commands_in(target)
            for form in (pattern, f"{pattern} *")
        )
    return matches_any(rule, [target])


def texts_in(value: object) -> Iterator[str]:
    """Every string in a call's arguments."""
    return (leaf for _, leaf in leaves(value) if isinstance(leaf, str))


def _commands_in(line: str) -> Iterator[str]:
    for command in map(normalize, (line, *SHELL_SYNTAX.split(line))):
        yield command
        yield BEFORE_A_PROGRAM.sub("", command, count=1)
