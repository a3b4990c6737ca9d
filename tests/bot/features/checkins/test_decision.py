from datetime import UTC, datetime, time, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from xiaoman.features.checkins.decision import Reason, Situation, Verdict, decide
from xiaoman.features.checkins.drafting import is_for_the_owner
from xiaoman.features.checkins.feedback import HIGHEST, LOWEST, LearnedWeights, Reaction
from xiaoman.messaging.signals import Signal, SignalAction, SignalKind
from xiaoman.settings.sections.proactive import ProactiveSettings

NOON, HOUR = datetime(2026, 3, 2, 12, tzinfo=UTC), timedelta(hours=1)
SIGNAL = Signal(SignalKind.FOLLOW_UP, "key", "the interview", expires=NOON + 24 * HOUR)
CALM = Situation(NOON, last_wrote=NOON - 20 * HOUR)
USUAL = ProactiveSettings()


@pytest.mark.parametrize(
    ("change", "verdict", "reason"),
    [
        ({}, Verdict.ACT, Reason.WORTH_IT),
        ({"unanswered": 1}, Verdict.ACT, Reason.WORTH_IT),
        ({"unanswered": 2}, Verdict.DROP, Reason.NOT_ANSWERING),
        ({"now": NOON + 24 * HOUR}, Verdict.DROP, Reason.EXPIRED),
        ({"now": NOON + 10 * HOUR}, Verdict.QUEUE, Reason.QUIET_HOURS),
        ({"now": NOON + 19.9 * HOUR}, Verdict.QUEUE, Reason.QUIET_HOURS),
        ({"now": NOON + 20 * HOUR}, Verdict.ACT, Reason.WORTH_IT),
        ({"wants_quiet": True}, Verdict.QUEUE, Reason.ASKED_FOR_QUIET),
        ({"last_wrote": NOON - HOUR / 2}, Verdict.QUEUE, Reason.RECENT_CHAT),
        ({"last_sent": NOON - 3 * HOUR}, Verdict.QUEUE, Reason.TOO_SOON),
        ({"sent_today": 2}, Verdict.QUEUE, Reason.DAILY_COUNT),
        ({"busy": True}, Verdict.QUEUE, Reason.BUSY),
        ({"away": True}, Verdict.QUEUE, Reason.AWAY),
        ({"model_unusable": True}, Verdict.QUEUE, Reason.MODEL_UNUSABLE),
    ],
)
def test_the_gate_gives_its_reason(change, verdict, reason):
    decision = decide(SIGNAL, CALM._replace(**change), LearnedWeights(), USUAL)
    assert (decision.verdict, decision.reason) == (verdict, reason)


def test_no_amount_of_ignoring_stops_a_birthday():
    birthday = SIGNAL._replace(kind=SignalKind.ANNIVERSARY)
    lowest = LearnedWeights(LOWEST, {SignalKind.ANNIVERSARY: LOWEST})
    assert decide(birthday, CALM._replace(unanswered=9), lowest, USUAL).goes_ahead
    assert not decide(birthday, CALM._replace(wants_quiet=True), lowest, USUAL).goes_ahead


def test_a_night_worker_can_have_quiet_days():
    limits = ProactiveSettings(quiet_from=time(9), quiet_until=time(17))
    assert decide(SIGNAL, CALM, LearnedWeights(), limits).reason is Reason.QUIET_HOURS
    assert decide(SIGNAL, CALM._replace(now=NOON + 11 * HOUR), LearnedWeights(), limits).goes_ahead


@pytest.mark.parametrize(
    ("autonomy", "verdict"),
    [("observe", Verdict.DROP), ("suggest", Verdict.ESCALATE), ("act", Verdict.ACT)],
)
def test_autonomy_says_whether_she_may_do_something(autonomy, verdict):
    deed = SIGNAL._replace(action=SignalAction("work", ()))
    assert (
        decide(deed, CALM, LearnedWeights(), ProactiveSettings(autonomy=autonomy)).verdict
        is verdict
    )


def test_a_dismissed_kind_stops_and_in_time_gets_another_chance():
    morning = SIGNAL._replace(kind=SignalKind.MORNING)
    weights = LearnedWeights().after(SignalKind.MORNING, Reaction.DISMISSED)
    assert decide(morning, CALM, weights, USUAL).reason is Reason.LOW_SCORE
    assert decide(SIGNAL, CALM, weights, USUAL).goes_ahead
    assert decide(morning, CALM, weights.as_of(90 * 86_400), USUAL).goes_ahead


@given(
    st.lists(st.tuples(st.sampled_from(SignalKind), st.sampled_from(Reaction), st.floats(0, 1e8)))
)
def test_learning_stays_within_bounds(history):
    weights = LearnedWeights()
    for kind, outcome, at in history:
        weights = weights.as_of(at).after(kind, outcome)
    assert all(
        LOWEST <= each <= HIGHEST for each in (weights.receptivity, *weights.weights.values())
    )


@pytest.mark.parametrize(
    "thought",
    [
        "他在忙，先不打扰了。",
        "你应该在忙吧，就不打扰了",
        "用户刚聊过这件事。",
        "（保持安静）",
        "He is busy, better not disturb him.",
        "I shouldn’t bother them right now.",
        "The user has already told me.",
        "NO_REPLY",
        "[skip]",
        "…",
        "",
    ],
)
def test_her_thoughts_are_no_message(thought):
    assert not is_for_the_owner(thought)


@pytest.mark.parametrize(
    "message",
    [
        "面试怎么样？对方怎么说？",
        "今天是妈妈生日，记得给她打个电话。",
        "早安，今天也加油",
        "How did the interview go? Did they like it?",
        "It's Anna's birthday today. She'd love to hear from you.",
    ],
)
def test_a_message_may_speak_of_other_people(message):
    assert is_for_the_owner(message)
