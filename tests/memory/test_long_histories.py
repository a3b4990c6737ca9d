import contextlib

import pytest

from xiaoman_memory import stories, story_lines, timeline
from xiaoman_memory.database import connect
from xiaoman_memory.story_lines import Line


@pytest.fixture
def db(tmp_path):
    with contextlib.closing(connect(tmp_path / "xiaoman.db")) as connection:
        yield connection


def story_of(db, texts):
    said = [Line(n % 2 == 1, text, float(n)) for n, text in enumerate(texts)]
    with db:
        story_lines.append(db, story := stories.add(db, stories.Story("", 0)), said)
    return story


def test_a_search_ignores_case_and_takes_each_sign_as_it_is(db):
    texts = ["100% SURE", "100 or so, sure", "a_b", "axb", "C:\\new", "C:new", "林晚来了"]
    story = story_of(db, texts)

    def found(query):
        return [each.text for each in timeline.containing(db, query.split(), 10, story.key)]

    assert found("sure 100") == texts[:2]
    assert [found(x) for x in ("100%", "A_B", ":\\n", "晚来")] == [[x] for x in texts[::2]]


def test_earlier_messages_are_read_without_a_pass_over_the_history(db):
    def steps_to_read_the_middle(count):
        story, steps = story_of(db, ["words"] * count), []
        db.set_progress_handler(lambda: bool(steps.append(1)), 100)
        assert timeline.until(db, count / 2, 10, story.key)[-1].at == count / 2
        assert timeline.since(db, count / 2, 10, story.key)[0].at == count / 2 + 1
        assert timeline.last_received(db, count / 2 + 1, story.key)[0].at == count / 2
        db.set_progress_handler(None)
        return len(steps)

    assert 2 * steps_to_read_the_middle(100) > steps_to_read_the_middle(2000)
