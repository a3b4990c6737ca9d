"""The hooks of groups: what a turn is told of the room and the member, tools and commands."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from datetime import tzinfo

from xiaoman.component import component
from xiaoman.feature import Command, Feature, Parts, Turn
from xiaoman.features.groups import members, recap
from xiaoman.features.groups.commands import GroupCommands
from xiaoman.features.groups.limits import MemberLimits
from xiaoman.features.groups.listener import GroupListener
from xiaoman.features.groups.state import GroupStates
from xiaoman.messaging.access import Access, group_of
from xiaoman.messaging.connection import ChannelConnection
from xiaoman.session import speakers
from xiaoman.session.forgetting.forgetter import Forgetter
from xiaoman_harness.run import Setup
from xiaoman_harness.tools import Tool
from xiaoman_memory import inbox
from xiaoman_memory.database import Database


@component
class GroupsFeature(Feature):
    """The hooks of groups, and what the intake and the page use."""

    listener: GroupListener
    editor: GroupCommands


def build(
    parts: Parts, access: Access, forgetter: Forgetter, connections: Mapping[str, ChannelConnection]
) -> GroupsFeature:
    database, zone = parts.database, parts.settings.timezone
    states = GroupStates(database, parts.clock, zone)
    listener = GroupListener(database, parts.clock, parts.settings.language, access, states)
    parts.events.listen(listener.on_event)
    commands = GroupCommands(states, parts.queue, zone)

    async def note(turn: Turn) -> str:
        if not group_of(turn.session):
            return ""
        seen = "\n".join(turn.earlier_notes)
        notes = await _on_the_member(database, turn, seen), await _recap(database, zone, turn, seen)
        return "\n".join(filter(None, notes))

    def tools(turn: Turn) -> list[Tool]:
        from xiaoman.features.groups.files import PostedFiles, read_posted_file
        from xiaoman.features.groups.tools import TOOLS, GroupTools

        group = GroupTools(database, zone, states, forgetter, turn)
        posted = PostedFiles(database, parts.clock, connections, turn.asker)
        return [*(each.bind(group) for each in TOOLS), read_posted_file.bind(posted)]

    async def adjust(turn: Turn, setup: Setup) -> Setup:
        if not group_of(turn.session):
            return setup
        limits = MemberLimits(database, states, turn.asker)
        return replace(setup, tools=[*map(limits.applied_to, setup.tools)])

    return GroupsFeature(
        note=note,
        group_tools=tools,
        adjust=adjust,
        commands=[
            Command("group", "groups.help_group", commands.group, in_groups=True),
            Command("mute", "groups.help_mute", commands.mute, in_groups=True, for_admins=True),
            Command(
                "unmute", "groups.help_unmute", commands.unmute, in_groups=True, for_admins=True
            ),
        ],
        listener=listener,
        editor=commands,
    )


async def _on_the_member(database: Database, turn: Turn, seen: str) -> str:
    known = await database.read(members.known_of, turn.asker, members.FACTS_IN_A_NOTE)
    new = [line for line in known if line not in seen]
    return "\n".join(["[They have told this group:", *new, "]"]) if new else ""


async def _recap(database: Database, zone: tzinfo, turn: Turn, seen: str) -> str:
    if not recap.ASKS_FOR_A_RECAP.search(turn.text):
        return ""
    since = turn.asker.at - recap.USUAL_HOURS * 3600
    said = await database.read(inbox.said_since, turn.session, since, recap.MOST_LINES)
    asked = {each.text for each in turn.history}
    earlier = (
        each
        for each in said
        if each.state == "done"
        and speakers.talk_line(each) not in seen
        and speakers.as_message(each.text) not in asked
    )
    lines = await asyncio.to_thread(recap.recap, earlier, zone, turn.window)
    return "\n".join(["[Said earlier in the last hours:", *lines, "]"]) if lines else ""
