"""Getting a reply from a vendor that finds the request too long, or refuses it."""

from xiaoman_harness.compaction import make_room
from xiaoman_harness.events import ContextUsage, HistoryRefused
from xiaoman_harness.models.model import Fault, ModelError, Reply, Request
from xiaoman_harness.retry import patiently
from xiaoman_harness.run import Run
from xiaoman_harness.state import Digest

REFUSALS = (Fault.FILTERED, Fault.REJECTED)
OWN_FAULTS = (*REFUSALS, Fault.OVERFLOW)
"""When `next_reply` raises one of these, the cause lies in the turn itself."""

REFUSALS_BEFORE_STARTING_OVER = 2


async def next_reply(run: Run) -> Reply:
    while True:
        try:
            reply = await _ask(run, run.request())
        except ModelError as error:
            if run.shown:
                raise
            if error.fault is Fault.OVERFLOW and await make_room(run):
                continue
            if error.fault in REFUSALS and (run.turn_start or run.conversation.digest.summary):
                return await _without_history(run)
            raise
        run.state.history_refusals = 0
        return reply


async def _without_history(run: Run) -> Reply:
    """If the turn alone is accepted, the history is to blame. Once may be chance; twice is not."""
    reply = await _ask(run, run.setup.request(run.messages[run.turn_start :], Digest()))
    run.emit(HistoryRefused())
    run.state.history_refusals += 1
    if run.state.history_refusals >= REFUSALS_BEFORE_STARTING_OVER:
        run.retire(run.messages[: run.turn_start], Digest(todos=run.state.todos))
        run.state.history_refusals = 0
    return reply


async def _ask(run: Run, request: Request) -> Reply:
    model = run.setup.model
    run.emit(ContextUsage(request.tokens, model.context_tokens))
    reply = await patiently(run, lambda: model.respond(request, run.show if run.watched else None))
    run.shown = ""
    return reply
