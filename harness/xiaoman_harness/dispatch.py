"""One round of tool calls. However it ends, every call has a result, in the model's order."""

import asyncio
import itertools
import logging
from collections.abc import Sequence

from pydantic import ValidationError

from xiaoman_harness import large_output
from xiaoman_harness.effects import record_effect
from xiaoman_harness.events import ToolFinished, ToolStarted
from xiaoman_harness.messages import (
    AssistantMessage,
    Json,
    Outcome,
    ToolCall,
    ToolResult,
    well_formed,
)
from xiaoman_harness.retry import backoff
from xiaoman_harness.run import Run
from xiaoman_harness.tools import Effect, Tool, ToolBusy, ToolFailure, ToolUncertain

log = logging.getLogger(__name__)

SIDE_BY_SIDE = 4
TRIES = 3
UNSETTLED = "an earlier call's outcome is unknown; settle it with confirm_uncertain_effect first"


async def dispatch(run: Run, calls: Sequence[ToolCall]) -> None:
    tools = {call: tool for call in calls if (tool := run.tools.get(call.name))}
    if alone := next((call for call, tool in tools.items() if tool.alone), None):
        result = await _perform(run, alone)
        reason = f"{alone.name} takes a round alone"
        run.add(*(result if call is alone else _not_executed(call, reason) for call in calls))
        return

    uncertain = run.state.uncertain
    for parallel, group in itertools.groupby(calls, lambda c: c in tools and tools[c].parallel):
        if parallel:
            run.add(*await _side_by_side(run, list(group)))
            continue
        for call in group:
            run.add(await _perform(run, call))
            if run.state.uncertain != uncertain:
                close_open_calls(run, UNSETTLED)
                return


def close_open_calls(run: Run, reason: str) -> None:
    """Give a result to each call of the last round that has none."""
    answered = set()
    for message in reversed(run.messages):
        if not isinstance(message, ToolResult):
            break
        answered.add(message.call_id)
    else:
        return
    for call in message.calls if isinstance(message, AssistantMessage) else ():
        if call.id == run.state.running:
            result = ToolResult(call.id, call.name, Outcome.UNKNOWN, f"it had begun when {reason}")
            run.add(record_effect(run, call, result))
        elif call.id not in answered:
            run.add(_not_executed(call, reason))


async def _side_by_side(run: Run, calls: list[ToolCall]) -> list[ToolResult]:
    slots = asyncio.Semaphore(SIDE_BY_SIDE)

    async def in_a_slot(call: ToolCall) -> ToolResult:
        async with slots:
            return await _perform(run, call)

    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(in_a_slot(call)) for call in calls]
    return [task.result() for task in tasks]


async def _perform(run: Run, call: ToolCall) -> ToolResult:
    tool = run.tools.get(call.name)
    if tool is None:
        return _not_executed(call, f"no such tool; there are: {', '.join(run.tools) or 'none'}")
    # By name, not by arguments: a model that tries again rarely repeats itself to the letter.
    if any(call.name == earlier.name for earlier in run.state.uncertain):
        return _not_executed(call, UNSETTLED)
    try:
        arguments = dict(tool.arguments.model_validate_json(call.arguments or "{}"))
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, e['loc']))} {e['msg']}".strip() for e in error.errors())
        return _not_executed(call, f"bad arguments: {'; '.join(itertools.islice(problems, 5))}")

    if tool.effect is not Effect.READ:
        run.state.running = call.id
        await run.save()  # a crash must find the intent
    run.emit(ToolStarted(call))
    outcome, text = await _with_retries(run, tool, arguments)
    result = ToolResult(call.id, call.name, outcome, await large_output.fit(run, well_formed(text)))
    if tool.effect is not Effect.READ:
        result = record_effect(run, call, result)
    run.emit(ToolFinished(result))
    return result


async def _with_retries(run: Run, tool: Tool, arguments: Json) -> tuple[Outcome, str]:
    in_doubt = Outcome.FAILURE if tool.effect is Effect.READ else Outcome.UNKNOWN
    outcome = Outcome.FAILURE
    for attempt in range(TRIES):
        if attempt:
            await run.clock.sleep(backoff(attempt, longest=5))
        try:
            async with asyncio.timeout(tool.timeout):
                return Outcome.SUCCESS, await tool.function(**arguments)
        except ToolBusy as error:
            text = str(error)
        except ToolFailure as error:
            return outcome, str(error)
        except (ToolUncertain, TimeoutError) as error:
            outcome, text = in_doubt, str(error) or f"no answer in {tool.timeout:g} s"
            if tool.effect is Effect.ONCE:
                break
        except Exception as error:  # a tool's bug is that call's result, not the run's end
            log.exception("The tool %s failed", tool.spec.name)
            return in_doubt, f"{type(error).__name__}: {error}"
    return outcome, text


def _not_executed(call: ToolCall, reason: str) -> ToolResult:
    return ToolResult(call.id, call.name, Outcome.NOT_EXECUTED, reason)
