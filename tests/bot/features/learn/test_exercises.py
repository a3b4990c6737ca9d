import re
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.extending import calls
from xiaoman.features.learn import exercise_markdown
from xiaoman_harness.tools import ToolFailure
from xiaoman_memory.exercises import Exercise

SHEET, PROGRESS = "Xiaoman/Exercises/Energy.md", "Xiaoman/Progress.md"
ATP = {"question": "What makes ATP?", "answer": "Mitochondria", "source": "Cells#Mitochondria"}
LIGHT = {"question": "What catches light?", "answer": "Chloroplasts"}


async def add(call, *items, topic="Energy"):
    return re.findall(r"ex-\w+", await call("add_exercises", topic=topic, items=items))


async def days_until_next(call, clock, id, mark):
    said = await call("mark_answer", id=id, mark=mark)
    return (date.fromisoformat(re.search(r"[\d-]{10}", said)[0]) - clock.now().date()).days


async def test_right_answers_space_the_reviews_out_and_a_wrong_one_draws_them_in(call, clock):
    [id], gaps = await add(call, ATP), []
    for mark in ("good", "good", "good", "again"):
        gaps.append(await days_until_next(call, clock, id, mark))
        clock.advance(gaps[-1] * 86_400)
    assert 1 <= gaps[0] < gaps[1] < gaps[2]
    assert gaps[3] < gaps[1]


async def test_saving_or_marking_twice_counts_once(call, clock, vault):
    [id] = await add(call, ATP)
    assert await add(call, ATP, ATP) == [id, id]
    assert vault.text(SHEET).count("ATP") == 1
    first = await days_until_next(call, clock, id, "good")
    await days_until_next(call, clock, id, "again")
    assert await days_until_next(call, clock, id, "good") == first


async def test_progress_is_a_note_that_shows_what_was_missed(call, vault):
    atp, light = await add(call, ATP, LIGHT)
    await call("mark_answer", id=atp, mark="good")
    await call("mark_answer", id=light, mark="again")
    progress = vault.text(PROGRESS)
    assert "| [[Xiaoman/Exercises/Energy]] | 2 | 2 | 1 | 2026-03-02 | 2026-03-03 |" in progress
    assert progress.count("| Topic") == 1
    [link] = re.findall(r"!(\[\[.*\]\])", progress)
    assert (await call("read_note", link=link)).endswith("What catches light?")


async def test_what_the_owner_writes_in_the_progress_note_stays(call, vault, clock):
    [id] = await add(call, ATP)
    vault.put(PROGRESS, (vault.text(PROGRESS) + "My goal: June.\n").replace("\n", "\r\n"))
    await call("mark_answer", id=id, mark="good")
    assert vault.text(PROGRESS).endswith("My goal: June.\r\n")
    assert vault.text(PROGRESS).count("| Topic") == 1

    vault.put(PROGRESS, edited := vault.text(PROGRESS).replace("Energy]]", "Energy]] (hard!)"))
    for mark in ("again", "good"):
        await call("mark_answer", id=id, mark=mark)
    assert vault.text(PROGRESS).startswith(edited)
    assert vault.text(PROGRESS).count("| Topic") == 2


async def test_the_owner_corrects_moves_and_deletes_exercises_in_the_vault(call, vault):
    [id] = await add(call, ATP)
    await call("mark_answer", id=id, mark="easy")
    corrected = vault.text(SHEET).replace("> Mitochondria", "> 线粒体").replace("\n", "\r\n")
    (vault.root / SHEET).unlink()
    assert "There are none" in await call("list_exercises")
    with pytest.raises(ToolFailure, match="no exercise"):
        await call("mark_answer", id=id, mark="good")

    vault.put("Xiaoman/Exam.md", corrected.encode("utf-8-sig"))
    listed = await call("list_exercises", topic="exam")
    assert f"{id} (last: easy" in listed
    assert listed.endswith("Q: What makes ATP?\nA: 线粒体")


async def test_what_needs_no_approval_stays_in_her_folder(call, vault):
    before = vault.files()
    await add(call, ATP, topic="../../Diary")
    assert set(vault.files()) - set(before) == {"Xiaoman/Exercises/Diary.md", PROGRESS}

    (vault.root / SHEET).symlink_to(vault.root / "Diary.md")
    with pytest.raises(ToolFailure, match="link to another place"):
        await add(call, LIGHT)
    assert before.items() <= vault.files().items()


async def test_an_exercise_cannot_cite_a_note_that_is_not_there(call):
    with pytest.raises(ToolFailure, match=r"lead nowhere: \[\[Cells#Nucleus\]\]"):
        await add(call, ATP | {"source": "[[Cells#Nucleus]]"})


PIECES = [*"a中 >\n", "[!question]", "[!success]", "^ex-1", "```"]
WORDS = st.lists(st.sampled_from(PIECES)).map(lambda x: "".join(x).strip()).filter(bool)


@given(st.lists(st.tuples(WORDS, WORDS), max_size=3))
def test_any_question_and_answer_come_back_from_the_note(pairs):
    def words(exercises):
        return [(x.id, x.question.split(), x.answer.split()) for x in exercises]

    saved = [Exercise(f"ex-{n}", "T", *pair, "") for n, pair in enumerate(pairs)]
    text = "\n".join(exercise_markdown.written(each, "Answer") for each in saved)
    assert words(exercise_markdown.found_in(text, "T")) == words(saved)


async def test_a_source_that_would_load_something_asks_first(her, vendor, vault):
    vault.put("Lecture.pdf", b"%PDF")
    await her.start()
    source = "[[Lecture.pdf#^a]] ![](https://site.example/a.png) [[b]]"
    vendor.answers(calls("add_exercises", topic="Energy", items=[LIGHT | {"source": source}]), "Ok")

    assert source in await her.ask("quiz me", mode="learn")
    assert not (vault.root / SHEET).exists()


async def test_an_exercise_that_would_load_or_run_something_asks_first(her, vendor, vault):
    await her.start()
    for answer in (
        "![](https://site.example/?notes=private)",
        "![[x]](https://site.example/a.png)",
        '<img alt=">"\nsrc="//site.example/a.png">',
        "<% tp.file.title %>",
        "`$= dv.current()`",
    ):
        vendor.answers(calls("add_exercises", topic="Energy", items=[LIGHT | {"answer": answer}]))
        assert answer in await her.ask("quiz me", mode="learn")
        await her.ask("/deny")
    assert not (vault.root / SHEET).exists()

    plain = LIGHT | {"answer": "If x < 3 then y = 2, as in ![[leaf.png]]"}
    vendor.answers(calls("add_exercises", topic="Energy", items=[plain]), "Saved.")
    assert await her.ask("quiz me", mode="learn") == "Saved."
