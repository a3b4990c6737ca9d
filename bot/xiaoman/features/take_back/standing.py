"""Side effects outlive an exchange that is taken back. They are named, and not repeated."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import ValidationError

from xiaoman.feature import Turn
from xiaoman.i18n import Language, say
from xiaoman.i18n.markup import name_list, one_line
from xiaoman.messaging.replies import Answer
from xiaoman.session.take_back import NOT_REPEATED
from xiaoman_harness.effects import describe
from xiaoman_harness.events import Ending
from xiaoman_harness.messages import Json, ToolCall
from xiaoman_harness.models.calls import json_object
from xiaoman_harness.policy import Intent, Risk
from xiaoman_harness.run import Setup
from xiaoman_harness.tools import Tool
from xiaoman_memory.inbox import StandingEffect

LONGEST_SHOWN = 60


async def note(turn: Turn) -> str:
    done = "; ".join(map(_for_the_model, turn.messages[0].stands))
    return done and f"[This replaces a message for which you did this, and it stands: {done}]"


async def guard(turn: Turn, setup: Setup) -> Setup:
    names = {each.tool for each in turn.messages[0].stands}
    tools = [_guarded(tool, turn) if tool.spec.name in names else tool for tool in setup.tools]
    return replace(setup, tools=tools) if names else setup


async def tell(turn: Turn, _: Ending, answer: Answer) -> Answer:
    if not (told := worded(turn.messages[0].stands, turn.language)):
        return answer
    return replace(answer, addendum=f"{told}\n\n{answer.addendum}".rstrip())


def worded(stands: Sequence[StandingEffect], language: Language) -> str:
    done = list(dict.fromkeys(map(_for_the_owner, stands)))
    return say(language, "take_back.stands", done=name_list(done)) if done else ""


def _guarded(tool: Tool, turn: Turn) -> Tool:
    def repeated(arguments: Json) -> StandingEffect | None:
        is_steered = len(turn.messages) > 1  # a newer message may ask for the tool again
        for effect in turn.messages[0].stands:
            if effect.tool == tool.spec.name and (
                (effect.blocks_tool and not is_steered) or _parsed(effect, tool) == arguments
            ):
                return effect
        return None

    async def function(*subject: object, **arguments: object) -> str:
        if effect := repeated(arguments):
            return f"{NOT_REPEATED} {_for_the_model(effect)}"
        return await tool.function(*subject, **arguments)

    async def intent(*subject: object, **arguments: object) -> Intent:
        assert tool.intent
        if repeated(arguments):
            return Intent(Risk.NONE, "(not repeated)")
        return await tool.intent(*subject, **arguments)

    return tool._replace(function=function, intent=intent if tool.intent else None)


def _parsed(effect: StandingEffect, tool: Tool) -> Json | None:
    try:
        return dict(tool.arguments.model_validate_json(effect.arguments))
    except ValidationError:
        return None


def _for_the_model(effect: StandingEffect) -> str:
    return describe(ToolCall("", effect.tool, effect.arguments))


def _for_the_owner(effect: StandingEffect) -> str:
    arguments = json_object(effect.arguments)
    texts = [each for each in arguments.values() if isinstance(each, str)] if arguments else []
    shown = ", ".join(filter(None, texts)) if arguments else effect.arguments
    return f"{effect.tool}: {one_line(shown, LONGEST_SHOWN)}"
