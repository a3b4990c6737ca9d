"""The tools that only a group has. Each acts for the member whose turn it is."""

import asyncio
import re
from datetime import tzinfo
from typing import Annotated, Literal

from pydantic import Field

from xiaoman.component import component
from xiaoman.feature import Turn
from xiaoman.features.groups import members, recap
from xiaoman.features.groups.state import GroupStates, Level
from xiaoman.i18n import say
from xiaoman.session import speakers
from xiaoman.session.forgetting.forgetter import Forgetter
from xiaoman.session.own_words import NEGATION, OwnWords
from xiaoman.session.typed_consent import sounds_like_yes
from xiaoman_harness.messages import UserMessage, new_id
from xiaoman_harness.tools import Effect, ToolFailure, tool
from xiaoman_memory import inbox
from xiaoman_memory.database import Database
from xiaoman_memory.words import folded

FORGET = re.compile(r"\b(?:forget|erase|wipe|delete)\b|[忘删抹]|清[掉除空]")
THEIRS = re.compile(r"\b(?:me|my|it|all|everything)\b|[我都全]")


@component
class GroupTools:
    """What a group's tools work with in one turn."""

    database: Database
    zone: tzinfo
    states: GroupStates
    forgetter: Forgetter
    turn: Turn


@tool(effect=Effect.READ, foreign=True)
async def read_chat(
    group: GroupTools, hours: Annotated[int, Field(ge=1, le=24)] = 3, word: str = ""
) -> str:
    """The group's earlier lines, or only those with `word`."""
    turn = group.turn
    since = turn.asker.at - hours * 3600
    said = await group.database.read(inbox.said_since, turn.session, since, recap.MOST_LINES)
    found = (x for x in said if folded(word) in folded(speakers.talk_line(x)))
    window = turn.page_bytes * 2  # so that one result holds it
    return "\n".join(await asyncio.to_thread(recap.recap, found, group.zone, window)) or "None."


@tool(effect=Effect.READ)
async def about_speaker(group: GroupTools) -> str:
    """All that you know of the speaker."""
    known = await group.database.read(members.known_of, group.turn.asker, members.FACTS_LISTED)
    return "\n".join(known) or "Nothing, beyond this talk."


@tool(effect=Effect.IDEMPOTENT)
async def forget_speaker(group: GroupTools, words: str = "") -> str:
    """When the speaker asks, erase what they said here that has `words`; with none, all of it."""
    turn, words = group.turn, words.strip()
    if not any(_asks_to_forget(clause, words) for clause in _request(turn).clauses):
        raise ToolFailure(
            'nothing is erased: they must say "forget me" or 忘掉我 themselves,'
            " or ask you to forget those very words"
        )
    from xiaoman.session.forgetting.erasure import Erasure
    from xiaoman.session.forgetting.folders import TraceSearch
    from xiaoman_memory.forgetting.members import traces_of

    sender = turn.asker.sender
    traces = await group.database.read(traces_of, turn.session, sender, speakers.tag(sender), words)
    receipt = say(turn.language, "groups.forgotten_in_part" if words else "groups.forgotten")
    erasure = Erasure(new_id(), TraceSearch(traces), receipt=receipt)
    await group.forgetter.erase_as_turn_ends(erasure, turn.session)
    return "It is erased as this turn ends, and the program says so. Repeat none of it."


@tool(effect=Effect.IDEMPOTENT)
async def group_level(group: GroupTools, level: Literal["off", "mentioned", "active"]) -> str:
    """Set how much you talk here, if your owner asks."""
    if not group.turn.asker.by_owner:
        raise ToolFailure("only your owner can; the group's admins have /mute")
    await group.states.change(group.turn.session, level=Level(level))
    return say(group.turn.language, f"groups.level_{level}")


def _request(turn: Turn) -> OwnWords:
    """After her "all of it?", their yes stands for the message before it."""
    last = next((x for x in reversed(turn.history) if isinstance(x, UserMessage)), None)
    heading = f"{speakers.marked_speaker(turn.asker)}]"
    if last and last.note.endswith(heading) and sounds_like_yes(turn.text):
        return OwnWords(last.text)
    return OwnWords.of(turn)


def _asks_to_forget(clause: str, words: str) -> bool:
    """Another member's line, or a page, could have led the model to this call."""
    verb = FORGET.search(clause)
    if not verb or NEGATION.search(before := clause[: verb.start()]):
        return False
    is_own_lapse = re.search(r"(?:\bi|(?<![把将于])我[都全也给]?)\s*$", before)
    is_meant = THEIRS.search(clause) or (words and folded(words) in clause)
    return not is_own_lapse and bool(is_meant)


TOOLS = (read_chat, about_speaker, forget_speaker, group_level)
