import contextlib
import json

import apsw
import pytest

from support.local_models import EMBEDDER, FIRST_USE_SECONDS
from support.remembering import claim
from support.service import xiaoman
from support.vendor import Says
from xiaoman.features.memory.files import transfer
from xiaoman_memory import cue_requests, memories, recalls
from xiaoman_memory.database import connect
from xiaoman_memory.migrate import MIGRATIONS
from xiaoman_memory.records import Origin, Section

SHELLFISH = {"text": "Is allergic to shellfish.", "cues": ["Which restaurant should we try?"]}
RELEASED_ROW = """
    INSERT INTO shelves VALUES (1, 'owner', 'facts');
    INSERT INTO memories
        (row, id, audience, kind, state, text, at, speaker, channel, thread, quote, about,
        important, shared, successor, terms)
    VALUES
        (1 << 32, 'a', 'owner', 'fact', 'active', 'Keeps bees.', 1e9, '', '', '', '', '',
        0, 0, '', '')
"""


def facts_file(path, *rows):
    usual = {"time": "2026-02-01T12:00:00Z", "kind": "fact"}
    path.write_text("".join(f"{json.dumps(usual | row)}\n" for row in rows), encoding="utf-8")
    return path


@pytest.fixture
def imports(days, tmp_path):
    async def imports(*rows):
        path = facts_file(tmp_path / "facts.jsonl", *rows)
        await transfer.import_file(
            days.her.service.database, path, days.clock.now().tzinfo, "owner"
        )

    return imports


async def test_a_cue_finds_its_fact_and_is_never_shown(days):
    await days.say("I am allergic to shellfish.")
    cues = ["Which restaurant suits our anniversary?"]
    await days.pause(claim("Is allergic to shellfish.", "I am allergic to shellfish", cues=cues))
    await days.start_over()

    request = await days.say("Can you recommend a restaurant?")

    assert "Is allergic to shellfish." in request.last_user_text
    assert "anniversary" not in request.text


@pytest.mark.timeout(FIRST_USE_SECONDS)
async def test_imported_cues_are_searched_by_meaning(tmp_path, monkeypatch):
    monkeypatch.setenv("XIAOMAN_MEMORY__EMBEDDER", EMBEDDER)
    cued = {"id": "cued", "text": "Was in Rome in 2019.", "cues": ["Dogs frighten me"]}
    rows = cued, {"id": "plain", "text": "Was in Milan in 2019."}
    await xiaoman("memory", "import", facts_file(tmp_path / "facts.jsonl", *rows))

    _, out, _ = await xiaoman("memory", "search", "邻居家的狗一叫我就害怕", "--json")

    assert [hit["id"] for hit in json.loads(out)["hits"] if hit["fits"]] == ["cued"]


async def test_a_recall_is_stored_with_the_message_and_costs_no_commit(days, imports):
    await imports(SHELLFISH | {"id": "f1"})
    commits = [set()]

    def watch(db):
        db.set_update_hook(lambda change, _, table, __: commits[-1].add((change, table)))
        db.set_commit_hook(lambda: bool(commits.append(set())))  # true would roll back

    await days.read(watch)
    await days.say("Can you recommend a restaurant?")

    [with_the_recall] = [each for each in commits if (apsw.SQLITE_UPDATE, "memories") in each]
    assert (apsw.SQLITE_INSERT, "messages") in with_the_recall
    assert [each.text for each in await days.read(recalls.of_last_turn, "owner")] == [
        SHELLFISH["text"]
    ]


async def test_the_cues_of_a_shared_fact_stay_private(days, imports, qq):
    await imports({"text": "Lives in Lisbon.", "cues": ["Recommend a lawyer"], "shared": True})

    assert "Lisbon" in (await days.say("Recommend a lawyer")).text
    assert "Lisbon" not in (await days.say("Recommend a lawyer", user=qq.stranger)).text


async def test_forget_takes_a_cue_and_leaves_its_fact(days, imports, her):
    await imports({"text": "Sleeps badly.", "cues": ["Is sertraline working?", "I am tired"]})

    await her.ask("/forget sertraline")

    assert [(x.text, x.cues) for x in await days.facts()] == [("Sleeps badly.", ("I am tired",))]
    assert "Sleeps badly" not in await her.ask("/memory sertraline")


async def test_an_export_keeps_cues_origin_and_section(days, imports, database, tmp_path):
    await imports(SHELLFISH | {"origin": "outside"}, {"text": "Has a fern.", "section": "herself"})
    await transfer.export_file(days.her.service.database, tmp_path / "export.jsonl")

    await transfer.import_file(database, tmp_path / "export.jsonl", None, "owner")

    assert [(x.cues, x.origin, x.section) for x in await database.read(memories.after, 0, 9)] == [
        (("Which restaurant should we try?",), Origin.OUTSIDE, Section.NONE),
        ((), Origin.HER, Section.HERSELF),
    ]


async def test_outside_text_comes_only_when_she_searches_for_it(days, imports):
    await imports({"text": "The ferry leaves from pier nine.", "origin": "outside"})

    assert "pier nine" not in (await days.say("Where does my ferry leave from?")).text
    look = Says(calls=[("recall", {"query": "ferry"})])
    assert "pier nine" in (await days.say("Look it up", look, "There.")).text


async def test_her_own_facts_are_hers_and_a_plan_that_has_passed_is_marked(days, imports):
    over = {"kind": "current", "expires_at": "2026-02-20T00:00Z"}
    await imports(
        {"text": "Will find a sourdough recipe.", "section": "promise", **over},
        {"text": "Flies to Osaka.", "follow_up_at": "2026-02-14T09:00Z", **over},
        {"text": "Flies to Nairobi.", "follow_up_at": "2026-04-14T09:00Z"},
    )

    promise = (await days.say("Do you remember the sourdough recipe?")).last_user_text
    plans = (await days.say("When do I go to Osaka and Nairobi?")).last_user_text

    assert "2026-02-01, probably past, you promised: Will find a sourdough" in promise
    assert "2026-02-01, for 2026-02-14, now past: Flies to Osaka." in plans
    assert "2026-02-01: Flies to Nairobi." in plans


async def test_a_line_that_the_brief_quotes_is_not_recalled(days):
    await days.say("I work as a beekeeper.")
    await days.pause(claim("Works as a beekeeper.", "I work as a beekeeper", "profile"))
    await days.start_over()

    assert "[Memory" not in (await days.say("Did I say that I am a beekeeper, or a vet?")).text


async def test_an_imported_fact_gets_cues_in_the_next_closing_call(days, imports):
    await imports({"text": SHELLFISH["text"]}, {"text": "Ferries are cheap.", "origin": "outside"})
    days.later(days=2)
    assert "shellfish" in (await days.say("Can I eat shellfish?")).text
    assert days.lessons == []

    days.vendor.answers(json.dumps({"cues": [{"number": n, **SHELLFISH} for n in (1, 7, "?")]}))
    await days.start_over()

    [lesson] = days.lessons
    assert "1. Is allergic to shellfish." in lesson.text
    assert "Ferries" not in lesson.text
    assert "allergic" in (await days.say("Recommend a restaurant")).last_user_text


async def test_a_model_that_writes_no_cues_is_asked_twice_for_a_fact(days, imports):
    await imports({"text": SHELLFISH["text"]})

    for topic in ("herons", "bridges", "kites"):
        await days.say(f"I saw some {topic}.")
        await days.pause()

    assert ["1. Is allergic" in each.text for each in days.lessons] == [True, True, False]


def test_the_facts_of_a_released_home_wait_for_cues(tmp_path):
    with contextlib.closing(apsw.Connection(str(tmp_path / "old.db"))) as old:
        for script in sorted(MIGRATIONS.glob("00*.sql")):
            old.execute(script.read_text(encoding="utf-8"))
        old.execute("PRAGMA user_version = 9")
        old.execute(RELEASED_ROW)

    with contextlib.closing(connect(tmp_path / "old.db")) as db:
        assert [fact.text for fact in cue_requests.waiting(db, "owner", 5)] == ["Keeps bees."]


async def test_a_corrected_fact_comes_up_only_when_it_is_asked_for(days):
    await days.say("今天加班。我男朋友叫周屿")
    await days.pause(claim("男朋友叫周屿", "我男朋友叫周屿", "people", about=["周屿"]))
    [old] = await days.facts()
    await days.say("打错了，是周宇")
    await days.pause(claim("男朋友叫周宇", "是周宇", "people", replaces=old.id))
    await days.start_over()

    assert "周屿" not in (await days.say("晚上家里好静，还记得我男朋友叫什么吗")).text
    earlier = await days.say("我之前说男朋友叫什么")
    assert "no longer true: 男朋友叫周屿" in earlier.last_user_text


async def test_a_reworded_fact_is_not_called_untrue(days, her):
    await days.say("I passed the viva")
    await days.pause(claim("Passed the viva.", "I passed the viva"))
    [fact] = await days.facts()
    await her.ask(f"/memory edit {fact.id} Passed the doctoral viva.")
    await days.start_over()

    request = await days.say("Did I pass my viva?")

    assert "Passed the doctoral viva." in request.last_user_text
    assert "no longer true" not in request.text


async def test_no_cues_are_asked_for_a_wish_of_style(days, imports):
    await imports({"text": "No exclamation marks.", "section": "style"})
    await days.say("I saw some herons.")
    await days.pause()

    assert "give each number its cues" not in days.lessons[0].text
