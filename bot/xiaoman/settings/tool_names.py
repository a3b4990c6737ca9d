"""The names that a rule can give. Settings are read before any tool is imported."""

import hashlib
import re
from fnmatch import fnmatchcase
from typing import Literal, get_args
from unicodedata import normalize

from xiaoman.i18n.typos import nearest

Family = Literal[
    "files", "shell", "web", "browser", "documents", "daily", "mail",
    "mcp", "skills", "agents", "plugins", "vault", "code", "desktop", "screen",
]  # fmt: skip
TOOLS = (
    "read_file", "write_file", "edit_file", "send_file", "glob", "grep", "undo", "run_command",
    "command_output", "web_search", "read_page",
    "browser_open", "browser_read", "browser_click", "browser_type", "browser_screenshot",
    "read_document", "edit_document", "make_document", "make_workbook",
    "weather", "exchange_rate", "calendar", "calculate", "music",
    "save_event", "delete_event", "find_mail", "read_mail", "draft_mail", "send_mail",
    "mcp_find", "mcp_call", "skill", "delegate", "investigate",
    "search_notes", "read_note", "write_note", "add_exercises", "list_exercises", "mark_answer",
    "git", "publish", "inspect_code", "repo_map", "open_contract", "check_work", "apply_change",
    "desktop_read", "desktop_mission", "desktop_click_at", "look_at_screen",
    "remember", "recall", "forget", "remind", "reminders", "quiet", "job", "keep_sticker",
    "group_level", "read_chat", "read_posted_file", "about_speaker", "forget_speaker",
    "ask_user", "confirm_uncertain_effect", "update_todos", "read_tool_result",
)  # fmt: skip
# Extensions have names like these, such as gmail and send_email, so nothing is a typo for them.
GENERIC = (
    "mail",
    "find_mail",
    "read_mail",
    "draft_mail",
    "send_mail",
    "save_event",
    "delete_event",
)
NAMES = (*get_args(Family), *TOOLS)
PREFIXES = sorted(
    {f"{name.partition('_')[0]}_*" for name in TOOLS if "_" in name and name not in GENERIC}
)
NAME_OR_PATTERN = re.compile(r"[\w*?!\[\]-]+", re.ASCII)
LIKENESS = 0.8  # "fiels" is a typo for "files"; "send_text" is none for "send_file"
LONGEST_NAME = 64


def mcp_name(server: str, tool: str) -> str:
    """The name that the model calls.

    It depends on nothing else, so an approval or a rule cannot pass to another tool.
    """
    wanted = f"mcp__{server}__{tool}"
    valid = re.sub(r"[^A-Za-z0-9_-]", "_", wanted)
    if valid == wanted and len(valid) <= LONGEST_NAME and "__" not in f"{server}_":
        return valid
    mark = hashlib.sha256(ascii((server, tool)).encode()).hexdigest()[:8]
    return f"{valid[: LONGEST_NAME - 9]}_{mark}"


def mcp_names(target: str) -> list[str]:
    """Each name that a rule may give to `server/tool`. Either part may hold a slash."""
    names = [target]
    for slash in re.finditer("/", target):
        server, tool = target[: slash.start()], target[slash.end() :]
        names += [server, tool, f"mcp__{server}", f"mcp__{server}__{tool}", mcp_name(server, tool)]
    return names


def check_name(given: str) -> None:
    """Raises ValueError for a typo. A name unlike any built-in one may be an extension's."""
    name = normalize("NFKC", given).strip().lower()
    if any(fnmatchcase(known, name) for known in NAMES):
        return
    if meant := _nearest_name(name):
        raise ValueError(
            f"{given} is no tool or family; the nearest is {meant} "
            f"(for a plugin's tool of that name, write {name}*)"
        )
    if not NAME_OR_PATTERN.fullmatch(name):
        raise ValueError(
            f'"{given}" can name no tool; give one tool or family to a rule, such as files. '
            'For an MCP tool, write tool = "mcp" and match = "server/tool"'
        )


def _nearest_name(name: str) -> str | None:
    if name.startswith("mcp__"):
        return None
    if "*" in name:
        return nearest(name, PREFIXES, LIKENESS) if name.endswith("_*") else None
    distinct = [known for known in NAMES if known not in GENERIC]
    # Two swapped letters leave too little likeness in a name as short as "web".
    shuffled = (known for known in NAMES if sorted(known) == sorted(name))
    return next(shuffled, None) or nearest(name, distinct, LIKENESS)
