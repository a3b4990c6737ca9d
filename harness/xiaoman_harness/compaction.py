"""Replaces older messages with a digest when the prompt has grown too long."""

import logging
from collections.abc import Sequence

from xiaoman_harness.digest import digest_of, summarise
from xiaoman_harness.messages import AssistantMessage, Message, UserMessage
from xiaoman_harness.models.model import Fault, ModelError
from xiaoman_harness.retry import retry_model_call
from xiaoman_harness.run import Run
from xiaoman_harness.tokens import tokens_of

log = logging.getLogger(__name__)

WINDOW_SHARE = 0.75  # the rest is for the reply, and for the error in our estimate
TAIL_SHARE = 0.25  # of the budget, kept word for word
WORTHWHILE_SHARE = 0.15  # freeing less than this would cost a summary at every step
SECONDS_AFTER_FAILURE = 300


async def compact_if_due(run: Run) -> None:
    """Ahead of need. If the summary fails nothing is dropped, and it is tried again later."""
    budget, now = history_budget(run), run.clock.now().timestamp()
    is_put_off = now < run.state.compact_after <= now + SECONDS_AFTER_FAILURE
    if is_put_off or run.request().tokens <= budget or _cannot_fit(run):
        return
    older = _older(run, budget * TAIL_SHARE)
    if tokens_of(older) < budget * WORTHWHILE_SHARE:
        return
    try:
        summary = await _summary(run, older)
    except ModelError as error:
        log.warning("Compaction is put off: %s", error)
        run.state.compact_after = now + SECONDS_AFTER_FAILURE
    else:
        await _replace(run, older, summary)


async def make_room(run: Run) -> bool:
    """The vendor found the request too long. False if there is nothing left to give up."""
    older = _older(run, min(history_budget(run), tokens_of(run.messages)) * TAIL_SHARE)
    if not older or _cannot_fit(run):
        return False
    try:
        summary = await retry_model_call(run, lambda: _summary(run, older))
    except ModelError as error:
        if error.fault not in (Fault.EMPTY, Fault.FILTERED, Fault.OVERFLOW, Fault.REJECTED):
            raise
        # These messages can be neither sent nor summarised. They stay in the transcript.
        summary = run.conversation.digest.summary
    await _replace(run, older, summary)
    return True


async def _summary(run: Run, older: Sequence[Message]) -> str:
    return await summarise(run, older) if run.setup.limits.summarises else ""


async def _replace(run: Run, older: Sequence[Message], summary: str) -> None:
    summarises = run.setup.limits.summarises
    run.retire(older, digest_of(run, older, summary) if summarises else run.conversation.digest)
    run.state.settled = ()
    await run.save()


def _older(run: Run, tail_tokens: float) -> list[Message]:
    """All but the messages being answered and a tail. No call is parted from its results."""
    messages, turn_start = run.messages, run.turn_start
    cut, kept = len(messages), 0
    for index in reversed(range(len(messages))):
        message = messages[index]
        if message.id not in run.state.opening:
            kept += message.tokens
        if kept > tail_tokens:
            break
        opens_a_round = isinstance(message, AssistantMessage) and index > turn_start
        if opens_a_round or isinstance(message, UserMessage):
            cut = index
    return [message for message in messages[:cut] if message.id not in run.state.opening]


def _cannot_fit(run: Run) -> bool:
    """The new message is too long by itself, so giving up the history would gain nothing."""
    opening = [message for message in run.messages if message.id in run.state.opening]
    return tokens_of(opening) > run.setup.model.context_tokens


def history_budget(run: Run) -> float:
    """The tokens of a request above which its history is summarised."""
    return min(run.setup.model.context_tokens * WINDOW_SHARE, run.setup.limits.history_tokens)
