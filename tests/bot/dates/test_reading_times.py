import json
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.data import shared
from xiaoman.dates.calendar.schedule import from_json, to_json, upcoming
from xiaoman.dates.parsing.parse import parse_time
from xiaoman.dates.parsing.results import MAX_CHARACTERS, Doubt, TimeQuestion

SHANGHAI = ZoneInfo("Asia/Shanghai")
NOW = datetime(2026, 5, 13, 10, tzinfo=SHANGHAI)


def labelled():
    for file in sorted(Path(__file__).with_name("times").glob("*.txt")):
        for line in file.read_text(encoding="utf-8").splitlines():
            if line.startswith("@ ") and "|" not in line:
                _, zone, moment = line.split(" ", 2)
                now = datetime.fromisoformat(moment).replace(tzinfo=ZoneInfo(zone))
            elif line and not line.startswith("#"):
                text, expected, *subject = line.split(" | ")
                yield pytest.param(text, now, expected, subject, id=f"{file.stem}: {text}")


def outcome(reading, now):
    if isinstance(reading, TimeQuestion):
        return f"? {reading.doubt.name.lower()}"
    times = [each.astimezone(now.tzinfo) for each in upcoming(reading.schedule, now, now.tzinfo)]
    return ", ".join(f"{each:%Y-%m-%d %H:%M}".removeprefix(f"{now.year}-") for each in times)


@pytest.mark.parametrize(("text", "now", "expected", "subject"), list(labelled()))
def test_a_sentence_is_read_as_labelled(text, now, expected, subject):
    reading = parse_time(text, now, now.tzinfo)
    assert outcome(reading, now) == expected
    assert subject in ([], [reading.subject])


def test_every_shared_case_is_right():
    for line in shared("data/times/cases.jsonl").read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        now, zone = datetime.fromisoformat(case["now"]), ZoneInfo(case["timezone"])
        reading = parse_time(case["text"], now, zone)
        times = [] if isinstance(reading, TimeQuestion) else upcoming(reading.schedule, now, zone)
        assert times == [datetime.fromisoformat(each) for each in case["times"]], case["text"]


def test_each_shared_loose_time_is_set_within_its_range():
    now = datetime(2027, 1, 12, 15, tzinfo=SHANGHAI)
    for line in shared("data/times/loose.jsonl").read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        first = upcoming(parse_time(case["text"], now, SHANGHAI).schedule, now, SHANGHAI)[0]
        low, high = (
            datetime.fromisoformat(case[end]).replace(tzinfo=SHANGHAI) for end in ("from", "to")
        )
        assert low <= first <= high, case["text"]


WORDS = sorted(
    {word for case in labelled() for word in case.values[0].replace("提醒我", " ").split()}
)
PIECES = [
    *WORDS,
    *"每点分半月号周天年后到一二十0139:",
    "提醒我",
    "9999",
    "农历",
    "闰",
    "提前",
    "第",
]
MOMENTS = st.datetimes(datetime(2024, 1, 1), datetime(2032, 1, 1), timezones=st.just(UTC))  # noqa: DTZ001


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=6),
    st.sampled_from(["", " "]),
    MOMENTS,
    st.sampled_from(["Asia/Shanghai", "America/New_York", "Australia/Lord_Howe"]),
)
def test_any_words_give_a_question_or_times_to_come_that_survive_storage(words, gap, now, zone):
    zone = ZoneInfo(zone)
    reading = parse_time(gap.join(words), now, zone)
    if isinstance(reading, TimeQuestion):
        assert reading.text("en") != reading.text("zh")
        return
    times = upcoming(reading.schedule, now, zone)
    assert times
    assert times == sorted(set(times))
    assert times[0] > now
    assert upcoming(from_json(to_json(reading.schedule)), now, zone) == times


@given(st.integers(1, 9999), st.sampled_from(["{}分钟后喝水", "in {} min drink"]), MOMENTS)
def test_minutes_from_now_are_elapsed_time(minutes, sentence, now):
    zone = ZoneInfo("Europe/Berlin")
    schedule = parse_time(sentence.format(minutes), now, zone).schedule
    assert upcoming(schedule, now, zone) == [now + timedelta(minutes=minutes)]


@pytest.mark.parametrize("word", ["请你", "麻烦你", "on the ", "周一和", "1h ", "3点x"])
def test_a_long_run_of_one_word_is_read_to_its_end(word):
    text = (word * MAX_CHARACTERS)[: MAX_CHARACTERS - 20] + "。明天上午9点提醒我开会"
    assert parse_time(text, NOW, SHANGHAI).words.endswith("明天上午9点")


def test_a_pasted_document_is_refused():
    assert parse_time("明天上午9点" + "读" * MAX_CHARACTERS, NOW, SHANGHAI).doubt is Doubt.TOO_LONG
