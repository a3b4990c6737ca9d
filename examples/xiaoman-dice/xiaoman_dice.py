"""Dice for Xiaoman. Install this folder beside her, and set XIAOMAN_PLUGINS=dice."""

from random import Random
from typing import Annotated

from pydantic import Field

from xiaoman.feature import Command, CommandCall, Feature, Parts
from xiaoman_harness.tools import Effect, tool

HELP = {"en": "/roll: roll a die", "zh": "/roll：掷一次骰子"}


@tool(effect=Effect.READ)
async def roll_dice(
    chance: Random,
    count: Annotated[int, Field(ge=1, le=100)] = 1,
    sides: Annotated[int, Field(ge=2, le=1000)] = 6,
) -> str:
    """Roll dice."""
    rolls = [chance.randint(1, sides) for _ in range(count)]
    return f"{' + '.join(map(str, rolls))} = {sum(rolls)}"


def build(parts: Parts) -> Feature:
    chance = Random()

    async def roll(call: CommandCall) -> str:
        return f"🎲 {chance.randint(1, 6)}"

    return Feature(
        tools=lambda turn: [roll_dice.bind(chance)],
        commands=[Command("roll", HELP, roll, in_groups=True)],
    )
