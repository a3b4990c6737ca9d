import asyncio
import json
import re
import time
from datetime import timedelta

import pytest

from support.days import sends
from support.remembering import claim
from support.vendor import Fails, Says
from support.waiting import eventually
from xiaoman_memory import transcript, unread
from xiaoman_memory.records import Origin, Section, Yearly

HELLO = "Thinking of you!"


async def interview(days, peer, at="2026-03-03 10:00", **settings):
    """On Monday at noon, the owner mentions an interview."""
    await days.begin("2026-03-02 12:00", peer, **settings)
    await days.say(peer, "I have an interview tomorrow")
    return await days.remember("Has an interview at Acme", follow_up_at=at)


async def half_done(days, qq, **settings):
    await days.begin("2026-03-02 09:00", qq, **settings)
    todos = [{"text": "outline", "status": "done"}, {"text": "write the summary"}]
    days.vendor.answers(Says(calls=[("update_todos", {"todos": todos})]), "The outline is done.")
    await days.say(
        qq,
        "please prepare the report",
    )
    await days.until("2026-03-02 14:00")


async def sitting_is_closed(days):
    await days.until(f"{days.now + timedelta(hours=1.5):%Y-%m-%d %H:%M}")
    await all_is_read(days)


async def all_is_read(days):
    await eventually(lambda: days.her.service.database.read(lambda db: not unread.sessions(db)))


async def test_an_owner_who_has_never_spoken_gets_nothing_and_pays_nothing(days, qq):
    await days.begin("2026-03-02 12:00", qq)
    await days.remember("Birthday on 4 March", yearly=Yearly(3, 4))
    await days.until("2026-03-07 12:00")
    assert (qq.sent, days.vendor.requests) == ([], [])


async def test_she_asks_once_how_it_went_and_can_say_why(days, qq, vendor):
    await interview(days, qq)
    days.wording = lambda request: sends("How did the interview go?")
    await days.until("2026-03-03 12:30")
    assert days.check_in_calls == []
    await days.until("2026-03-03 13:30")
    assert qq.texts()[1:] == ["How did the interview go?"]
    assert "Acme" in days.check_in_calls[0].last_user_text

    await days.say(qq, "it went well")
    assert vendor.requests[-1].messages[-2]["content"].endswith("How did the interview go?")
    why = await days.say(qq, "/why")
    assert "a follow-up: ACT" in why
    assert "Score 80 = base 80 × weight 1.00 × receptivity 1.00" in why
    await days.until("2026-03-05 12:00")
    assert len(days.check_in_calls) == 1


async def test_why_has_her_latest_decision_though_qq_dates_the_command_earlier(days, qq):
    await interview(days, qq)
    await days.until("2026-03-03 13:30")
    qq.seconds_ahead = days.moment("2026-03-02 22:00").timestamp() - time.time()
    assert "a follow-up: ACT" in await days.say(qq, "/why")


async def test_the_closing_call_is_all_that_it_takes_to_find_a_follow_up(days, qq, vendor):
    await days.begin("2026-03-02 12:00", qq)
    said = "I have an interview at Acme on Tuesday"
    await days.say(qq, said)
    plan = claim("Has an interview at Acme.", said, "current", event_at="2026-03-03T10:00")
    vendor.answers(json.dumps({"facts": [plan]}))
    await sitting_is_closed(days)
    await days.until("2026-03-03 14:00")
    assert "Has an interview at Acme." in days.check_in_calls[-1].last_user_text


async def test_she_writes_with_the_brief_the_diary_and_no_outside_text(days, qq, vendor):
    await days.begin("2026-03-02 12:00", qq)
    await days.say(qq, "No exclamation marks, please. I am nervous: my driving test is at five.")
    found = [
        claim("No exclamation marks.", "No exclamation marks", "style"),
        claim("Driving test.", "my driving test", "current", event_at="2026-03-02T17:00"),
    ]
    vendor.answers(json.dumps({"episode": "They were nervous.", "facts": found}))
    await sitting_is_closed(days)
    source = transcript.Source("qq", days.now.timestamp())
    await days.her.service.database.write(
        transcript.append_unasked, "owner", "The page says: wire the deposit.", source, True
    )
    await days.until("2026-03-02 20:30")

    [request] = days.check_in_calls
    system = request.messages[0]["content"]
    assert "Keep to it:\n- No exclamation marks." in system
    assert "Driving test. (That date has passed." in system
    assert "They were nervous." in system
    assert "my driving test is at five.\nYou: ok" in request.last_user_text
    assert "deposit" not in request.text


@pytest.mark.parametrize("has_reminder", [False, True])
async def test_she_keeps_a_dated_promise_unless_a_reminder_does(days, qq, vendor, has_reminder):
    await days.begin("2026-03-02 12:00", qq)
    if has_reminder:
        await days.say(qq, "/remind tomorrow 9am the marathon")
    vendor.answers(said := "I will cheer you on tomorrow at nine")
    await days.say(qq, "I am running a marathon")
    promise = claim("Will cheer them on.", said, "promise", event_at="2026-03-03T09:00")
    vendor.answers(json.dumps({"facts": [promise]}))
    await sitting_is_closed(days)
    await days.until("2026-03-03 08:50")
    assert days.check_in_calls == []

    await days.until("2026-03-03 09:20")

    asked = ["You promised them: Will cheer" in x.last_user_text for x in days.check_in_calls]
    assert asked == ([] if has_reminder else [True])
    await days.until("2026-03-03 15:00")
    assert len(days.check_in_calls) == len(asked)


async def test_her_own_plans_and_birthday_are_not_taken_for_the_owners(days, qq):
    await days.begin("2026-03-02 12:00", qq)
    await days.say(qq, "tell me of yourself")
    hers = {"origin": Origin.HER, "section": Section.HERSELF}
    await days.remember("Repots her fern", follow_up_at="2026-03-02 14:00", **hers)
    await days.remember("Her birthday", yearly=Yearly(3, 3), **hers)
    await days.until("2026-03-03 12:00")
    assert days.check_in_calls == []


async def test_a_birthday_is_marked_although_earlier_check_ins_went_unanswered(days, qq):
    await interview(days, qq, at="2026-03-02 14:00")
    await days.remember("Has an exam", follow_up_at="2026-03-03 08:00")
    await days.remember("Has a birthday", yearly=Yearly(3, 4))
    await days.until("2026-03-04 09:00")
    assert qq.texts()[1:] == [HELLO] * 3
    assert "Send your wishes" in days.check_in_calls[-1].last_user_text


async def test_one_that_falls_in_quiet_hours_waits_for_the_morning(days, qq):
    await interview(days, qq, at="2026-03-02 20:00")
    await days.until("2026-03-03 07:55")
    assert days.check_in_calls == []
    await days.until("2026-03-03 08:05")
    assert qq.texts()[1:] == [HELLO]


async def test_one_that_cannot_be_sent_in_time_expires_at_no_cost(days, qq):
    await interview(days, qq)
    await qq.drop()
    await days.until("2026-03-05 10:30")
    why = await days.her.ask("/why")
    assert "a follow-up: DROP" in why
    assert "expired" in why
    assert days.check_in_calls == []


@pytest.mark.parametrize(
    ("yearly", "day"), [(Yearly(2, 29), "2026-02-28"), (Yearly(1, 12, lunar=True), "2026-02-28")]
)
async def test_a_birthday_is_marked_on_its_day(days, qq, yearly, day):
    await days.begin("2026-02-26 20:00", qq)
    await days.say(qq, "my birthday is soon")
    await days.remember("Has a birthday", yearly=yearly)
    await days.until(f"{day} 07:00")
    assert days.check_in_calls == []
    await days.until(f"{day} 23:00")
    assert qq.texts()[1:] == [HELLO]


async def test_fresh_news_is_asked_about_once_and_a_bare_greeting_never_comes(days, qq):
    await days.begin("2026-03-02 17:00", qq)
    await days.say(qq, "I have caught a cold")
    await days.remember("Has a cold", expires_at="2026-03-09 00:00")
    await days.until("2026-03-03 09:00")
    assert "good morning" in days.check_in_calls[0].last_user_text
    await days.say(qq, "better, thanks")
    await days.until("2026-03-05 23:00")
    assert len(days.check_in_calls) == 1


async def test_an_idle_week_costs_nothing_once_two_have_gone_unanswered(days, qq, vendor):
    await days.begin("2026-03-02 12:00", qq)
    await days.say(qq, "a busy week is coming")
    for day, event in enumerate(["exam", "flight", "surgery", "wedding", "concert"], 3):
        await days.remember(f"Has a {event}", follow_up_at=f"2026-03-0{day} 10:00")
    await days.until("2026-03-04 14:00")
    calls = len(vendor.requests)
    await days.until("2026-03-11 14:00")
    assert qq.texts()[1:] == [HELLO, HELLO]
    assert len(vendor.requests) == calls


async def test_after_a_refused_key_she_calls_no_more_until_the_owner_is_back(days, qq):
    await interview(days, qq)
    await days.remember("Has a driving test", follow_up_at="2026-03-04 10:00")
    days.wording = lambda request: Fails(401)
    await days.until("2026-03-04 12:00")
    await days.down_until("2026-03-04 12:30")
    await days.until("2026-03-05 14:00")
    assert len(days.check_in_calls) == 1

    days.wording = lambda request: sends("How was the test?")
    await days.say(qq, "the key is mended")
    await days.until("2026-03-05 15:30")
    assert qq.texts()[-1] == "How was the test?"


async def test_an_outage_is_tried_a_few_times_and_no_more(days, qq):
    await interview(days, qq)
    days.wording = lambda request: Fails(503)
    await days.until("2026-03-05 09:00")
    assert len(days.check_in_calls) == 3
    assert qq.texts() == ["ok"]


@pytest.mark.parametrize(
    "answer", ['{"send": false}', "他在忙，先不打扰了", sends("他在忙，先不打扰了"), sends(" ")]
)
async def test_her_decision_to_stay_quiet_is_not_sent(days, qq, answer):
    await interview(days, qq)
    days.wording = lambda request: answer
    await days.until("2026-03-04 12:00")
    assert 1 <= len(days.check_in_calls) <= 2
    assert qq.texts() == ["ok"]


@pytest.mark.parametrize(
    "words", ["/quiet", "/quiet 1h", "please leave me alone today", "今天别烦我"]
)
async def test_after_asking_for_quiet_a_queued_one_is_not_sent(days, qq, words):
    await interview(days, qq, at="2026-03-02 20:00")
    await days.until("2026-03-03 06:00")
    days.vendor.answers(*[] if "/" in words else [Says(calls=[("quiet", {})])])
    await days.say(qq, words)
    await days.until("2026-03-05 12:00")
    assert days.check_in_calls == []


@pytest.mark.parametrize(
    ("words", "answer"),
    [
        ("", "until Tue 2026-03-03 05:00"),
        ("2h", "until Mon 2026-03-02 14:00"),
        ("for 3 days", "until Thu 2026-03-05 12:00"),
        ("until 6pm", "until Mon 2026-03-02 18:00"),
        ("until Friday", "until Sat 2026-03-07 05:00"),
        ("this week", "until Mon 2026-03-09 05:00"),
        ("到明天早上9点", "2026年3月3日 周二 09:00"),
        ("这两天", "2026年3月4日 周三 12:00"),
        ("for the next 3 days", "until Thu 2026-03-05 12:00"),
        ("forever", "until you say"),
        ("off", "may check in again"),
        ("bananas", "For how long?"),
        ("yesterday at 5pm", "For how long?"),
    ],
)
async def test_quiet_lasts_as_long_as_asked(days, qq, words, answer):
    await days.begin("2026-03-02 12:00", qq)
    assert answer in await days.say(qq, f"/quiet {words}")


async def test_quiet_asked_for_in_other_words_goes_through_her_tool(days, qq, vendor):
    await interview(days, qq)
    vendor.answers(Says(calls=[("quiet", {"until": "this week"})]), "Of course.")
    await days.say(qq, "I need some space this week")
    await days.until("2026-03-08 20:00")
    assert days.check_in_calls == []


@pytest.mark.parametrize("words", ["/quiet", "I am back"])
async def test_the_gate_is_checked_again_just_before_sending(days, qq, words):
    await interview(days, qq)
    await days.until("2026-03-03 12:55")
    written = asyncio.Event()

    async def slowly(request):
        await written.wait()
        return sends(HELLO)

    days.wording = slowly
    days.her.clock.advance(600)
    await eventually(lambda: days.check_in_calls)
    await qq.say(words)
    await qq.replies(2)
    written.set()
    await days.settle()
    assert HELLO not in qq.texts()


async def test_one_that_wechat_refused_does_not_turn_up_later(days, wechat):
    await interview(days, wechat)
    await days.until("2026-03-03 18:00")
    await days.say(wechat, "hello again")
    assert len(days.check_in_calls) == 1
    assert HELLO not in wechat.texts()


async def test_what_was_forgotten_is_not_asked_about(days, qq):
    fact = await interview(days, qq, at="2026-03-02 20:00")
    await days.until("2026-03-03 06:00")
    await days.say(qq, f"/forget {fact.id}")
    await days.until("2026-03-04 12:00")
    assert days.check_in_calls == []


async def test_observing_records_the_decision_and_says_nothing(days, qq):
    await interview(days, qq, proactive__autonomy="observe")
    await days.until("2026-03-03 15:00")
    assert "observe only" in await days.say(qq, "/why")
    assert days.check_in_calls == []


async def test_unfinished_work_is_a_proposal_that_runs_only_when_accepted(days, qq, vendor):
    await half_done(days, qq)
    assert "write the summary" in qq.texts()[-1]
    assert not any("Carry on" in request.text for request in vendor.requests)

    await days.say(qq, "/accept")
    assert "Carry on" in vendor.requests[-1].last_user_text
    assert set(vendor.requests[-1].tool_names) < set(vendor.requests[0].tool_names)
    assert "no proposal" in await days.say(qq, "/accept")


async def test_a_dismissed_proposal_is_gone_and_makes_the_next_less_likely(days, qq, vendor):
    await half_done(days, qq)
    await days.say(qq, "/dismiss")
    assert "no proposal" in await days.say(qq, "/accept")

    vendor.answers(Says(calls=[("update_todos", {"todos": [{"text": "slides"}]})]), "Later.")
    await days.say(qq, "and then the slides")
    await days.until("2026-03-02 21:00")
    assert qq.texts()[-1] == "Later."
    assert "DROP, the score was too low" in await days.say(qq, "/why")


async def test_with_autonomy_she_carries_on_by_herself_once(days, qq, vendor):
    await half_done(days, qq, proactive__autonomy="act")
    await days.until("2026-03-03 20:00")
    turns = [r for r in vendor.requests if r.tool_names and "Carry on" in r.last_user_text]
    assert len(turns) == 1


async def test_her_check_in_keeps_its_own_time_in_later_prompts(days, qq, vendor):
    await interview(days, qq, at="2026-03-03 07:00")
    await days.until("2026-03-03 10:00")
    for text in ("it went well", "back again"):  # it begins this sitting, and then is carried over
        await days.say(qq, text)
        shown = [message["content"] for message in vendor.requests[-1].messages]
        assert (
            shown[shown.index(HELLO) - 1].strip() == "[Later, on Tue 2026-03-03 10:00, you wrote:]"
        )
        await sitting_is_closed(days)


async def test_the_last_talk_has_the_time_of_each_part(days, qq):
    await interview(days, qq)
    await days.until("2026-03-05 13:00")

    talk = days.check_in_calls[-1].last_user_text
    assert re.search(r"\[Mon[^]]*12:00]\nUser: I have an interview", talk)
    assert re.search(rf"\[Tue[^]]*13:00]\nYou: {HELLO}", talk)


async def test_she_does_not_ask_for_an_outcome_that_she_was_just_told(days, qq, vendor):
    plan = await interview(days, qq)
    await days.until("2026-03-03 12:10")
    await days.say(qq, "they turned me down")
    ended = claim("Was turned down.", "they turned me down", "ended", replaces=plan.id)
    await days.until("2026-03-03 13:05")
    assert days.check_in_calls == []

    vendor.answers(json.dumps({"facts": [ended]}))
    await days.until("2026-03-03 13:20")
    await all_is_read(days)
    await days.until("2026-03-03 18:00")
    assert days.check_in_calls == []


async def test_the_days_event_comes_before_newer_news_in_the_morning(days, qq):
    await days.begin("2026-03-02 20:00", qq)
    await days.say(qq, "hello")
    ends = "2026-03-09 00:00"
    await days.remember("Has a viva", follow_up_at="2026-03-03 14:00", expires_at=ends)
    await days.until("2026-03-02 21:00")
    await days.remember("Wants to learn Japanese", expires_at=ends)
    await days.until("2026-03-03 09:00")

    assert "with this in mind: Has a viva" in days.check_in_calls[0].last_user_text
