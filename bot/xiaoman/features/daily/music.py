"""The tool `music`."""

import asyncio
from typing import Literal

from xiaoman.component import component
from xiaoman.features.daily.library import MusicLibrary, Track
from xiaoman.features.daily.player import MusicPlayer
from xiaoman_harness.policy import Intent, Risk
from xiaoman_harness.tools import Effect, ToolFailure, tool

Action = Literal["find", "play", "stop"]

MOST_TRACKS = 50


@component
class MusicTools:
    """The music library and its player."""

    library: MusicLibrary
    player: MusicPlayer

    async def tracks(self, query: str) -> list[Track]:
        tracks = await asyncio.to_thread(self.library.find, query)
        if not tracks:
            raise ToolFailure("no track in the library has all of these words")
        return tracks


async def _intent(tools: MusicTools, action: Action, query: str = "") -> Intent:
    if action != "play":
        return Intent(Risk.READ if action == "find" else Risk.NONE, query)
    tracks = (await tools.tracks(query))[:MOST_TRACKS]
    command = " ".join(await asyncio.to_thread(tools.player.command))
    return Intent(Risk.COMMAND, query, "\n".join([command, *(track.label for track in tracks)]))


@tool(effect=Effect.IDEMPOTENT, family="daily", intent=_intent, foreign=True, timeout=180)
async def music(tools: MusicTools, action: Action, query: str = "") -> str:
    """The owner's music on this computer. `query`: words of a title, artist or album."""
    if action == "stop":
        return "Stopped." if await tools.player.stop() else "Nothing was playing."
    found = await tools.tracks(query)
    tracks = found[:MOST_TRACKS]
    if action == "play":
        await tools.player.play([track.path for track in tracks])
    heading = f"{'Playing' if action == 'play' else 'Here are'} {len(tracks)} of {len(found)}:"
    return "\n".join([heading, *(track.label for track in tracks)])
