"""One tool, whose description lists the skills and whose result is one of them."""

import asyncio
import itertools
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from xiaoman.features.skills.library import Skill
from xiaoman.home.text_files import read_text
from xiaoman.settings.extension_problems import cause_of
from xiaoman_harness.policy import Intent, Risk
from xiaoman_harness.tools import Effect, Tool, ToolFailure, tool

DESCRIPTION_BYTES = 3072  # the convention allows 1,024 characters
LISTING_BYTES = 8000
MOST_FILES_LISTED = 100
OWN_FOLDER = re.compile(r"\{baseDir\}|\$\{CLAUDE_SKILL_DIR\}")  # as published skills name it

Skills = Mapping[str, Skill]


async def _intent(skills: Skills, name: str, file: str = "") -> Intent:
    if name not in skills:
        raise ToolFailure(f"no such skill; there are: {', '.join(skills)}")
    return Intent(Risk.READ, f"{name}/{file}" if file else name)


@tool(effect=Effect.READ, family="skills", intent=_intent, parallel=True)
async def skill(skills: Skills, name: str, file: str = "") -> str:
    """Load a skill's instructions before a task that it fits. file: another of its files."""
    chosen = skills[name]
    if file:
        return await asyncio.to_thread(_read_inside, chosen.file.parent, file)
    files = await asyncio.to_thread(list, itertools.islice(_other_files(chosen), MOST_FILES_LISTED))
    folder = chosen.file.parent
    instructions = OWN_FOLDER.sub(lambda _: str(folder), chosen.instructions)
    if not files:
        return instructions
    # The folder comes first, since long instructions are read a page at a time.
    place = f"[Its paths start at {folder}, which commands can read but not write.]"
    return f"{place}\n{instructions}\n\n[Its files: {', '.join(files)}]"


def tool_for(skills: Skills) -> Tool:
    """With many skills the longest descriptions get shorter, so the list costs about the same."""
    room = _room_for_each(
        len(each.description.encode(errors="replace")) for each in skills.values()
    )
    lines = (
        f"- {name}: {each.description.encode(errors='replace')[:room].decode(errors='ignore')}"
        for name, each in skills.items()
    )
    spec = replace(skill.spec, description="\n".join([skill.spec.description, *lines]))
    return skill._replace(spec=spec).bind(skills)


def _room_for_each(sizes: Iterable[int]) -> int:
    """What a short description leaves of its share goes to the longer ones."""
    left, waiting = LISTING_BYTES, sorted(sizes, reverse=True)
    while waiting and waiting[-1] * len(waiting) <= left:
        left -= waiting.pop()
    return min(DESCRIPTION_BYTES, left // len(waiting)) if waiting else DESCRIPTION_BYTES


def _other_files(chosen: Skill) -> Iterator[str]:
    top = chosen.file.parent
    for folder, folders, names in os.walk(top):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for path in (Path(folder, name) for name in sorted(names) if not name.startswith(".")):
            if path != chosen.file:
                yield path.relative_to(top).as_posix()


def _read_inside(folder: Path, file: str) -> str:
    try:
        path = Path(os.path.realpath(folder / file))
        if not path.is_relative_to(folder):
            raise ToolFailure("that is outside the skill's folder")
        if any(part.startswith(".") for part in path.relative_to(folder).parts):
            raise ToolFailure("a skill's hidden files, such as .env, are closed")
        return read_text(path)
    except (OSError, ValueError) as error:
        raise ToolFailure(f"cannot read it: {cause_of(error)}") from None
