"""The `forget` tool. The model names the thing, and code decides whether to ask first."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from functools import partial

from xiaoman.component import component
from xiaoman.errors import UserError
from xiaoman.feature import Turn
from xiaoman.i18n import say
from xiaoman.i18n.markup import name_list
from xiaoman.messaging.replies import Answer
from xiaoman.session.forgetting.forgetter import Forgetter
from xiaoman.session.own_words import OwnWords
from xiaoman.session.typed_consent import sounds_like_yes
from xiaoman_harness.events import Ending
from xiaoman_harness.tools import Effect, ToolFailure, exposed_action, tool
from xiaoman_memory.inbox import InboxMessage

ASKS_TO_FORGET = re.compile(
    r"(?<!n't )(?<!n’t )(?<!dont )(?<!not )(?<!never )(?<!I )(?<!always )(?<!often )"
    r"\b(forget|erase|wipe)\b|\b(delete|remove)\b.*\bmemor"
    r"|(?<![别不没我总老常])(?<!不要)(?<!不能)(?<!不许)(?<!总是)(?<!经常)(忘掉|忘了|忘记)"
    r"|[删抹清].*记忆|记忆.*[删抹清]",
    re.IGNORECASE,
)
AGREES = re.compile(
    r"\W*((yes|yeah|yep|ok|okay|sure|go ahead)\b|是|对|好|嗯|确定|确认|可以)"
    r"(?!.*(\bn(o|ot)\b|n['’]t|[不别?？]))",
    re.IGNORECASE,
)
WILL_ERASE = (
    "It is erased as this turn ends, and the program says so. Do not repeat it or say it is done."
)
ASKED = "Nothing is erased yet: the program asks the user. Call this again if they then say yes."

ReplyLater = Callable[[InboxMessage, str], Awaitable[None]]
"""Sends a further text to the chat of a message that has been answered."""


@dataclass
class ForgetQuestions:
    """What code asks the owner at the end of the turn, so that the model cannot leave it out."""

    open: list[str] = field(default_factory=list)

    async def conclude(self, turn: Turn, ending: Ending, answer: Answer) -> Answer:
        if turn.is_unattended:
            return answer
        asked, self.open = self.open, []
        parts = filter(None, [answer.addendum, *dict.fromkeys(asked)])
        return replace(answer, addendum="\n\n".join(parts)) if asked else answer


@component
class ForgetContext:
    """What the `forget` tool works with in one turn."""

    forgetter: Forgetter
    reply_later: ReplyLater
    turn: Turn
    questions: ForgetQuestions


@tool(effect=Effect.IDEMPOTENT, timeout=600)
async def forget(context: ForgetContext, words: str) -> str:
    """Erase all that has these words, when the user asks you to forget it."""
    from xiaoman.features.memory import forgetting
    from xiaoman_memory.forgetting.patterns import Pattern

    forgetter, turn = context.forgetter, context.turn
    try:
        shown = await forgetting.preview(forgetter.home, words, turn.session, turn.language)
    except UserError as error:
        raise ToolFailure(str(error)) from None
    own, is_exposed = OwnWords.of(turn), bool(exposed_action())
    # Outside text could pick any word of the message, so it must then stand beside the verb.
    parts = own.clauses if is_exposed else [own.text]
    is_theirs = any(ASKS_TO_FORGET.search(x) and Pattern(words).matches(x) for x in parts)
    agrees = sounds_like_yes(turn.text) if is_exposed else AGREES.match(turn.text)
    is_agreed = agrees and not context.questions.open
    if (is_theirs and shown.is_small) or (
        is_agreed and await forgetting.was_asked(forgetter.database, shown)
    ):
        erasure = replace(
            shown.erasure(), tell_later=partial(context.reply_later, turn.messages[-1])
        )
        await forgetter.erase_as_turn_ends(erasure, turn.space)
        return WILL_ERASE
    await forgetting.note_asked(forgetter.database, shown)
    blanks = {"words": name_list([words]), "question": shown.question}
    context.questions.open.append(say(turn.language, "memory.shall_i_forget", **blanks))
    return ASKED
