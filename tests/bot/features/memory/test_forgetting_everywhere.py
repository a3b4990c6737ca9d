"""Once she has said "forgotten", no file of the home holds the word."""

import asyncio
import contextlib
import gzip
import io
import logging
import os
import random
import shutil
import signal
import sys

import docx
import pytest
from reportlab.pdfgen.canvas import Canvas

from support import cards
from support.coding import fill
from support.forgetting import files_that_hold
from support.page import call
from support.pet_line import pet_of
from support.remembering import claim
from support.service import XIAOMAN, xiaoman
from support.vendor import Says
from support.waiting import eventually
from xiaoman.features.backups.archive import back_up
from xiaoman.features.backups.feature import DailyCopy
from xiaoman.features.backups.restore import restore
from xiaoman.home.daily_copy import is_stale, mark_stale, renew_if_stale
from xiaoman.home.logs import logging_to
from xiaoman.session.forgetting import contents, erasure
from xiaoman_memory import exercises, memories, vault_index
from xiaoman_memory.database import connect
from xiaoman_memory.forgetting import leftovers, tables
from xiaoman_memory.forgetting.patterns import Pattern
from xiaoman_memory.forgetting.traces import Traces
from xiaoman_memory.records import Kind, Memory
from xiaoman_memory.words import terms

WORDS = {"en": ("sertraline", "I take sertraline."), "zh": ("舍曲林", "我在吃舍曲林。")}
PLAIN_WORDS = {"en": "Please forget that I take sertraline", "zh": "把舍曲林的事忘掉吧"}


def word_file(text):
    """With the word in two runs, as Word often saves it."""
    paragraph = (document := docx.Document()).add_paragraph(text[:2])
    paragraph.add_run(text[2:]).bold = True
    document.save(saved := io.BytesIO())
    return saved.getvalue()


def pdf_file(text):
    (canvas := Canvas(saved := io.BytesIO(), pageCompression=1)).drawString(50, 700, text)
    canvas.save()
    return saved.getvalue()


async def spread(days, her, word, said):
    """Puts the word wherever daily use can. Each place also has something that must stay."""
    await days.say(said, f"{word}, noted.")
    await days.pause(claim(said, said, "profile"))
    await days.say("My cat is called Mochi.")
    files = [("a.docx", word_file(word)), ("b.txt", said.encode("utf-16")), ("c.txt", b"Mochi")]
    async with pet_of(her, "page") as page:
        await page.say("Some papers", files=files)
        await her.settled()
        await page.say(f"The box of {word}", files=[("box.png", cards.png())])
        await her.settled()
    output = f"{'Lorem ipsum. ' * 9000}\n{said}"
    fill(her.home.path, {"tool-output/x/a.txt": output, "repo-maps/a.json": f'["{word}"]'})
    fill(her.home.path, {"browser/Default/History": b"\0\xff" + word.encode() + b"\x01\xfe"})
    logging.getLogger("xiaoman").warning("The vendor refused: %s", word)
    await eventually(lambda: her.home.log.exists() and word.encode() in her.home.log.read_bytes())
    exercise = exercises.Exercise("ex-1", "Drugs", f"{word}?", "An SSRI", "")
    note = vault_index.IndexedNote("a.md", "1", sections=[("", "", "", " ".join(terms(word)))])
    await her.service.database.write(exercises.keep_only, [exercise], 0)
    await her.service.database.write(vault_index.put, [note])
    her.home.backups.mkdir(exist_ok=True)
    mark_stale(her.home)
    await asyncio.to_thread(renew_if_stale, her.home)
    shutil.copy(her.home.daily_copy, her.home.backups / "before-migration-9.db")


@pytest.fixture
def logged(her):
    handlers, logging.root.handlers = logging.root.handlers, []  # pytest's own
    with logging_to(her.home):
        yield
    logging.root.handlers = handlers


async def forget(how, days, her, word, language):
    if how == "command":
        return await her.ask(f"/forget {word}")
    if how == "plain words":
        days.vendor.answers(Says(calls=[("forget", {"words": word})]), f"No more {word} then.")
        return await her.ask(PLAIN_WORDS[language])
    if how == "page":
        _, shown = await call(her, "memory/preview_forget", what=word)
        return (await call(her, "memory/forget", what=word, mark=shown["mark"]))[1]
    if how == "command line, stopped":
        await her.stop()
    return (await xiaoman("memory", "forget", word))[1]


@pytest.mark.parametrize("language", WORDS)
@pytest.mark.parametrize(
    "how", ["command", "plain words", "page", "command line", "command line, stopped"]
)
async def test_no_byte_is_left(days, her, logged, how, language):
    word, said = WORDS[language]
    await spread(days, her, word, said)

    answer = await forget(how, days, her, word, language)

    assert "Forgotten" in answer or "已经忘掉了" in answer
    assert files_that_hold(word[:9], her.home) == []
    assert [path.name[17:] for path in her.home.media.rglob("*.*")] == ["c.txt"]
    assert b"Mochi" in her.home.daily_copy.read_bytes()
    await her.restart()
    assert "Mochi" in (await days.say("hi")).text
    assert days.vendor.rejections == []


@pytest.mark.parametrize("then", ["goes on", "restarts", "is restored"])
async def test_a_large_daily_copy_is_renewed_after_the_answer(days, her, monkeypatch, then):
    monkeypatch.setattr(erasure, "LARGEST_AWAITED_COPY", 0)
    await days.say("My cat is called Mochi.")
    await asyncio.to_thread(back_up, her.home, backup := her.home.path.parent / "before.zip")
    await days.say("I take sertraline.")
    await eventually(her.home.daily_copy.exists)
    mark_stale(her.home)
    await asyncio.to_thread(renew_if_stale, her.home)

    with monkeypatch.context() as patch, her.home.copies_locked():
        if then != "goes on":  # as if the service were killed before it began the copy
            patch.setattr(DailyCopy, "_copy", lambda _: asyncio.Event().wait())
        assert "Forgotten" in await her.ask("/forget sertraline")
        assert files_that_hold("sertralin", her.home) == ["backups/daily.db"]
        if then != "goes on":
            await her.stop()
    if then == "is restored":
        await asyncio.to_thread(restore, her.home, backup)
    if then != "goes on":
        await her.start()

    await eventually(lambda: not is_stale(her.home) and her.home.daily_copy.exists())
    assert files_that_hold("sertralin", her.home) == []
    assert b"Mochi" in her.home.daily_copy.read_bytes()


async def test_a_large_word_index_keeps_no_part_of_it(days, her, monkeypatch):
    def import_lines(db, first):
        for n in range(first, first + 100):
            text = f"w{n * 7919} x{n * 104729} y{n}" + " qzxjvk" * (n % 50 == 0)
            memories.add(db, Memory(str(n), "owner", Kind.SAID, text, days.clock.now()))

    monkeypatch.setattr(leftovers, "PAGES_AT_ONCE", 2)
    for first in range(0, 3000, 100):
        await her.service.database.write(import_lines, first)

    assert "messages that say it: 60" in await her.ask("/forget all qzxjvk")

    assert files_that_hold("xjvk", her.home) == []  # the index stores only the end of a term
    check = "INSERT INTO memory_words (memory_words, rank) VALUES ('integrity-check', 1)"
    await her.service.database.write(lambda db: db.execute(check).fetchall())
    assert "y2999" in await her.ask("/memory y2999")


@pytest.mark.parametrize(
    ("words", "data", "holds"),
    [
        ("舍曲林", "改了一行\n".encode() + "+每天吃舍曲林\n".encode("gbk"), True),
        ("舍曲林", "舍曲林".encode() + b" caf\xe9 au lait", True),
        ("Marcus", b"\xd0\xcf\x11\xe0" + " Dear Marcus,".encode("utf-16-le") + b"\0\0\xff", True),
        ("4417", b"SQLite format 3\0\xff\x01PIN 4417\x02", True),
        ("sertraline", gzip.compress(b"On sertraline. " * 50), True),
        ("sertraline", b"PK\x03\x04 cut short", False),
        ("Ann", random.Random(1).randbytes(10**5) + b" ann ", False),
    ],
    ids=range(7),
)
def test_files_of_any_kind_are_searched(words, data, holds):
    traces = Traces("owner", {"owner"}, [Pattern(words)], by_words=True)

    assert contents.holds(traces, data) == holds


KILLED_AT_A_STEP = """
import itertools, os
from xiaoman.cli.main import main
from xiaoman.session.forgetting import erasure, forgetter, plan

steps = itertools.count()

def deadly(step):
    calls = itertools.count()

    def run(*arguments):
        if next(calls) < 2 and next(steps) == int(os.environ["STEP"]):
            os.kill(os.getpid(), 9)
        return step(*arguments)
    return run

erasure.ROWS_AT_ONCE = 12
for owner, name in [
    (erasure.Erasure, "store"), (erasure.edits, "apply"), (plan, "delete"), (erasure, "make"),
    (erasure.leftovers, "merge_index"), (erasure, "renew_if_stale"),
    (erasure.leftovers, "empty_the_log"), (forgetter, "Forgot"),
]:
    setattr(owner, name, deadly(getattr(owner, name)))
main()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it needs SIGKILL")
@pytest.mark.timeout(600)
async def test_it_is_finished_after_a_kill_at_any_step(days, her, qq, logged, tmp_path):
    await spread(days, her, *WORDS["en"])
    await her.stop()
    shutil.copytree(her.home.path, tmp_path / "before")

    for step in range(100):
        shutil.rmtree(her.home.path)
        shutil.copytree(tmp_path / "before", her.home.path)
        command = sys.executable, "-c", KILLED_AT_A_STEP, "ask", "/forget sertraline"
        asking = await asyncio.create_subprocess_exec(
            *command, env=os.environ | {"STEP": str(step)}
        )
        if await asking.wait() != -signal.SIGKILL:
            break
        await her.start()
        async with her.terminal() as terminal:
            while (frame := await terminal.frame())["type"] != "message":
                pass
        assert "Forgotten (facts: 1" in frame["text"], step
        assert files_that_hold("sertralin", her.home) == [], step
        await her.stop()

    assert (asking.returncode, step >= 10) == (0, True)


async def test_what_cannot_be_erased_is_not_called_forgotten_and_is_tried_again(days, her, qq):
    await days.say("I take sertraline.")
    await eventually(her.home.daily_copy.exists)
    with her.home.copies_locked():
        her.home.daily_copy.unlink()
        fill(her.home.path, {"backups/daily.db/in the way": ""})

    await qq.say("/forget sertraline")
    await eventually(lambda: "could not erase all" in "".join(qq.texts()))
    assert "Forgotten" not in "".join(qq.texts())
    shutil.rmtree(her.home.daily_copy)

    await eventually(lambda: days.clock.advance(10) or "Forgotten" in "".join(qq.texts()))
    assert files_that_hold("sertralin", her.home) == []


@pytest.mark.parametrize("is_damaged", [False, True])
async def test_what_may_be_the_only_copy_is_named_and_goes_only_on_a_yes(days, her, is_damaged):
    await days.say("I take sertraline. My cat is called Mochi.")
    await her.stop()
    aside = her.home.backups / "before-restore-20260301-x"
    database = her.home.database.read_bytes()
    database = database[:4096] + b"\xff" * 4096 + database[8192:] if is_damaged else database
    fill(aside, {"xiaoman.db": database, "media/a.pdf": pdf_file("sertraline"), "media/b": "Mochi"})
    fill(her.home.rescued, {"7/diary.txt": "On sertraline.", "7/other.txt": "Mochi"})
    await her.start()

    for not_yet in ("/forget all sertraline", "/forget sertraline"):
        asked = await her.ask(not_yet)
        assert "Nothing is forgotten yet" in asked
        assert all(name in asked for name in ("7/diary.txt", "x/xiaoman.db", "x/media/a.pdf"))
    assert "rescued/7/diary.txt" in files_that_hold("sertralin", her.home)
    assert "Forgotten" in await her.ask("/forget all sertraline")

    assert files_that_hold("sertralin", her.home) == []
    assert not (aside / "media/a.pdf").exists()
    stays = ["backups/before-restore-20260301-x/media/b", "rescued/7/other.txt"]
    stays += [] if is_damaged else ["backups/before-restore-20260301-x/xiaoman.db"]
    assert set(stays) <= set(files_that_hold("Mochi", her.home))


async def test_a_skill_of_the_owners_stays_and_is_named(days, her):
    await days.say("I take sertraline.")
    fill(her.home.path, {"skills/pills/SKILL.md": "Count the sertraline."})

    assert "skills/pills/SKILL.md" in await her.ask("/forget sertraline")

    assert files_that_hold("sertralin", her.home) == ["skills/pills/SKILL.md"]


async def test_a_request_that_finds_nothing_does_not_keep_the_words_itself(days, her):
    assert "I forgot nothing" in await her.ask("/forget sertraline")

    assert files_that_hold("sertralin", her.home) == []


async def test_a_reply_that_waits_to_be_sent_loses_it(days, her, qq):
    async def while_qq_drops(request):
        await qq.drop()
        await eventually(lambda: not her.service.connections["qq"].up.is_set())
        return "Take your sertraline first. Then walk."

    days.replies = while_qq_drops
    await days.say("What now?", user=qq.owner)

    assert "messages not yet sent: 1" in await her.ask("/forget sertraline")
    await qq.connect(her.address.url)

    assert await qq.replies() == ["Then walk."]


async def test_a_group_is_answered_while_she_searches(days, her, qq, monkeypatch):
    await days.say("I take sertraline.")
    make, loop, go_on = erasure.make, asyncio.get_running_loop(), asyncio.Event()

    def slowly(*arguments):
        asyncio.run_coroutine_threadsafe(go_on.wait(), loop).result()
        return make(*arguments)

    monkeypatch.setattr(erasure, "make", slowly)
    await qq.say("/forget sertraline")
    try:
        await days.say("Anyone there?", "Here.", user=qq.stranger, group=qq.group)
        await eventually(lambda: "Here." in qq.texts(qq.group))
    finally:
        go_on.set()

    await eventually(lambda: "Forgotten" in "".join(qq.texts()))


@pytest.mark.parametrize("said", ["Summarise this on sertraline", "Don't forget my sertraline"])
async def test_the_model_cannot_forget_what_the_owner_did_not_ask_it_to(days, her, vendor, said):
    call = Says(calls=[("forget", {"words": "sertraline"})])
    await days.say("I take sertraline.")
    vendor.answers(call, Says(calls=[("forget", {"words": "Sertraline"})]), "Done.")

    assert "Nothing is forgotten yet" in await her.ask(said)
    assert "I take sertraline" in (await days.say("no, don't", call, "ok")).text

    vendor.answers(call, "ok")
    assert "Forgotten" in await her.ask("yes")
    assert files_that_hold("sertralin", her.home) == []


@pytest.mark.parametrize("via", ["pet", "page"])
async def test_an_open_window_is_drawn_again(days, her, via):
    await days.say("I take sertraline. My cat is called Mochi.")
    async with pet_of(her, via) as window:
        await xiaoman("memory", "forget", "sertraline")

        await eventually(lambda: window.last("hello")["forgot"])
        assert window.timeline[0] == ("owner", "terminal", "My cat is called Mochi.")


@pytest.mark.skipif(sys.platform == "win32", reason="pexpect needs a pty")
@pytest.mark.parametrize("where", ["here", "elsewhere"])
async def test_a_terminal_clears_its_screen_and_its_history(days, her, vendor, where):
    import pexpect

    def use_it():
        chat = pexpect.spawn(XIAOMAN, encoding="utf-8", env=os.environ | {"TERM": "xterm"})
        with contextlib.closing(chat):
            chat.expect("Ctrl-D")
            chat.send("I take sertraline. Mochi is well.\r")
            chat.expect("Glad")
            if where == "here":
                chat.send("/forget sertraline\r")
            else:
                pexpect.run(f"{XIAOMAN} memory forget sertraline")
            chat.expect(r"\x1b\[2J.*\x1b\[3J")
            chat.expect("> Mochi is well")
            chat.expect("Forgotten" if where == "here" else "Glad")
            chat.expect(r"\x1b\[\?2004h")  # the prompt
            chat.send("\x1b[A" * 3 + "\r")
            chat.expect("Again")
            return chat.before

    vendor.answers("Glad that Mochi is.", "Again?")
    assert "sertraline" not in await asyncio.to_thread(use_it)
    assert vendor.requests[-1].last_user_text.endswith("Mochi is well.")


async def test_a_terminal_that_cannot_be_cleared_says_so(days):
    _, out, _ = await xiaoman(stdin="I take sertraline.\n/forget sertraline\n")

    assert "cannot clear" in out


def test_each_table_is_searched_or_known_to_hold_no_words(tmp_path):
    with contextlib.closing(connect(tmp_path / "new.db")) as db:
        listed = (
            "SELECT name FROM pragma_table_list WHERE type != 'shadow' AND name NOT LIKE 'sqlite%'"
        )
        names = {name for (name,) in db.execute(listed)}

    known = {table.name for table in tables.TABLES} | tables.INDEXES | tables.WITHOUT_WORDS
    assert names == known | set(tables.SET_UP_BY_THE_OWNER)
