"""The tools that belong to the loop itself."""

from collections.abc import Collection, Sequence
from typing import Annotated

from pydantic import Field

from xiaoman_harness import large_output
from xiaoman_harness.run import Run
from xiaoman_harness.state import Question, Todo, render_todos
from xiaoman_harness.tools import Effect, Tool, ToolFailure, tool

# The result is written at once, so that a parked run's transcript is already valid.
ASKED = "The question was sent. The user's next message answers it."


@tool(effect=Effect.READ, alone=True)
async def ask_user(
    run: Run, question: Annotated[str, Field(min_length=1)], options: tuple[str, ...] = ()
) -> str:
    """Ask for what you need to go on, and wait."""
    run.state.question = Question(question, options)
    return ASKED


@tool(effect=Effect.READ, alone=True)
async def confirm_uncertain_effect(run: Run) -> str:
    """Ask the user whether an action with an unknown outcome happened."""
    if not run.state.uncertain:
        raise ToolFailure("no outcome is unknown")
    run.state.question = Question(about=run.state.uncertain[0])
    return ASKED


@tool(effect=Effect.READ)  # the list is part of the checkpoint, so there is nothing to journal
async def update_todos(run: Run, todos: tuple[Todo, ...]) -> str:
    """Replace your plan for a task of several steps."""
    run.state.todos = todos
    return render_todos(todos)


@tool(effect=Effect.READ, parallel=True, retells=True)
async def read_tool_result(run: Run, id: str, offset: Annotated[int, Field(ge=0)] = 0) -> str:
    """Read more of a result that was cut."""
    return await large_output.read(run, id, offset)


def with_builtins(tools: Sequence[Tool], names: Collection[str]) -> list[Tool]:
    """Add those of the loop's tools that are named, and those that the others make necessary."""
    offered = [*tools, *(each for each in (ask_user, update_todos) if each.spec.name in names)]
    if offered:
        offered.append(read_tool_result)
    if any(each.effect is Effect.ONCE for each in tools):
        offered.append(confirm_uncertain_effect)
    return offered
