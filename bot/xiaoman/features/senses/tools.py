"""The tool families `screen` and `desktop`. Even a read needs approval: it may show anything."""

import asyncio
from typing import Annotated

from pydantic import Field

from xiaoman.component import component
from xiaoman.features.senses.desktop import Desktop
from xiaoman.features.senses.mission import Check, Mission, Step
from xiaoman.features.senses.screen import Screen
from xiaoman.features.senses.windows import WindowReader, quoted
from xiaoman.i18n import say
from xiaoman.llm.roles import ModelRoles
from xiaoman.settings import Settings
from xiaoman_harness.clock import Clock
from xiaoman_harness.policy import Intent, Risk
from xiaoman_harness.tools import Effect, Tool, ToolFailure, ToolUncertain, tool

LOOK_SECONDS = 180

Steps = Annotated[list[Step], Field(min_length=1, max_length=20)]


@component
class DesktopContext:
    """What the desktop tools work with."""

    desktop: Desktop
    screen: Screen
    settings: Settings
    clock: Clock

    def windows(self, tool: str) -> WindowReader:
        return WindowReader(self.desktop, self.settings.permissions, tool)

    def say(self, phrase: str, **values: object) -> str:
        """In the configured language, which cannot change between a question and its answer."""
        return say(self.settings.language, f"senses.{phrase}", **values)

    def intent(self, *lines: str, target: str = "", warning: str = "") -> Intent:
        shown = "\n".join([self.say("on_desktop", name=self.desktop.name), *lines])
        return Intent(Risk.OUTWARD, target, shown, warning)


def tools_for(desktop: Desktop, settings: Settings, roles: ModelRoles, clock: Clock) -> list[Tool]:
    context = DesktopContext(desktop, Screen(settings, roles, clock, desktop), settings, clock)
    offered = [
        (look_at_screen, desktop.has_screen),
        (desktop_read, desktop.can_control),
        (desktop_mission, desktop.can_control),
        (desktop_click_at, desktop.can_control and desktop.has_screen),
    ]
    return [each.bind(context) for each, is_on in offered if is_on]


async def _look_intent(context: DesktopContext, question: str) -> Intent:
    shown = context.say("look", name=context.desktop.name, question=quoted(question))
    warning = context.say("look_warning", models=", ".join(context.screen.vision_models()[1]))
    return Intent(Risk.READ, shown=shown, warning=warning)


@tool(
    effect=Effect.READ,
    family="screen",
    intent=_look_intent,
    foreign=True,
    timeout=LOOK_SECONDS + 10,
)
async def look_at_screen(context: DesktopContext, question: str) -> str:
    """Answer a question from a screenshot of the user's screen."""
    try:
        async with asyncio.timeout(LOOK_SECONDS):
            return await context.screen.look(question)
    except (ToolUncertain, TimeoutError):  # they are retried: a second picture on one approval
        raise ToolFailure("the desktop or the model gave no answer") from None


async def _read_intent(context: DesktopContext, window: str = "") -> Intent:
    return context.intent(context.say("read" if window.strip() else "list", window=quoted(window)))


@tool(effect=Effect.READ, family="desktop", intent=_read_intent, foreign=True)
async def desktop_read(context: DesktopContext, window: str = "") -> str:
    """The elements of the user's window with these words in its title; with none, the windows."""
    windows = context.windows("desktop_read")
    if window.strip():
        return str(await windows.view(window))
    return "\n".join(map(str, await windows.all())) or "No window can be read."


async def _mission_intent(context: DesktopContext, steps: Steps) -> Intent:
    lines = []
    for number, step in enumerate(steps, 1):
        words = {name: quoted(getattr(step, name)) for name in ("target", "window", "text")}
        lines += [f"{number}. {context.say(step.do, **words)}", f"   {_check(context, step.then)}"]
    return context.intent(
        *lines, warning=context.say("paused") if context.desktop.is_paused else ""
    )


def _check(context: DesktopContext, check: Check) -> str:
    place = " > ".join(map(quoted, filter(None, [check.window, check.element])))
    phrase = ("then_shows" if check.shows else "then_exists") + ("_not" if check.absent else "")
    return context.say(phrase, place=place, text=quoted(check.shows))


@tool(effect=Effect.ONCE, family="desktop", intent=_mission_intent, foreign=True, timeout=900)
async def desktop_mission(context: DesktopContext, steps: Steps) -> str:
    """Open apps, click and type on the user's desktop. Each step's `then` is what it must make
    true: the window, or its element, exists or shows something (`absent`: does not). If it stays
    untrue, the mission pauses."""
    return await Mission(context.windows("desktop_mission"), context.clock).run(steps)


async def _click_intent(context: DesktopContext, x: int, y: int, what: str) -> Intent:
    x, y = context.screen.on_screen(x, y)
    return context.intent(context.say("click_at", x=x, y=y, what=quoted(what)))


@tool(effect=Effect.ONCE, family="desktop", intent=_click_intent)
async def desktop_click_at(context: DesktopContext, x: int, y: int, what: str) -> str:
    """Last resort: click a point from look_at_screen, once and within 30 s of it."""
    await context.screen.click(x, y)
    return "Clicked. Nothing has checked what that did."
