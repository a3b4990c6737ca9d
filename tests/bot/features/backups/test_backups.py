"""What a backup, a restore and a reset do with each part of the home."""

import asyncio
import contextlib
import itertools
import multiprocessing
import os
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
import tomlkit

from support.forgetting import files_that_hold
from support.service import XIAOMAN, xiaoman
from xiaoman.errors import UserError
from xiaoman.features.backups.archive import back_up
from xiaoman.features.backups.restore import restore
from xiaoman.home.contents import erase
from xiaoman.home.database import database_of
from xiaoman_memory import values
from xiaoman_memory.database import connect

HERS = {"media/a.png", "tool-output/1/a.txt", "patches/task-1.patch", "snapshots/1/watch.json"}
OWNERS = {"rescued/code-1/shop.py", "skills/a/SKILL.md", "agents/a.md", "stickers/a.png", "pet/a"}
KEYS = {"token", "secrets.json", "mcp.json"}
CACHES = {"browser/Cookies", "repo-maps/a.json", "backups/scratch-a/backup.zip", "xiaoman.log.1"}

NEVER_FINISHES = """
import time, zipfile

def write_and_wait(member, data, write=zipfile._ZipWriteFile.write):
    write(member, data)
    print("zipping", flush=True)
    time.sleep(600)

zipfile._ZipWriteFile.write = write_and_wait
"""

# Python drops an exception that is raised in a weak reference's callback, and each import runs one.
TERMINATED_IN_A_CALLBACK = """
import os, signal, weakref, zipfile

vars(os).pop("O_TMPFILE", None)  # as on macOS, where the unfinished file has a name

def write(member, data, write=zipfile._ZipWriteFile.write):
    weakref.finalize(set(), signal.raise_signal, signal.SIGTERM)
    return write(member, data)

zipfile._ZipWriteFile.write = write
"""


@pytest.fixture
async def home(her):
    await her.start()
    await her.stop()
    put(her.home, HERS | OWNERS | KEYS | CACHES, "{}")
    return her.home


def put(home, names, text):
    for name in names:
        (home.path / name).parent.mkdir(parents=True, exist_ok=True)
        (home.path / name).write_text(text)


def present(folder, names):
    return {name for name in names if (folder / name).exists()}


def test_a_backup_has_her_data_and_the_owners_files_but_no_keys(home, tmp_path):
    back_up(home, tmp_path / "all.zip")

    with zipfile.ZipFile(tmp_path / "all.zip") as archive:
        assert set(archive.namelist()) == {"xiaoman.db", "manifest.json", *HERS, *OWNERS}


def test_a_reset_keeps_the_owners_files_and_keys(home):
    erase(home)

    assert present(home.path, {"xiaoman.db", *HERS, *OWNERS, *KEYS, *CACHES}) == OWNERS | KEYS


def test_a_restore_sets_later_tasks_aside_and_replaces_no_file_of_the_owners(home, tmp_path):
    back_up(home, tmp_path / "all.zip")
    later_task = {"patches/task-2.patch", "snapshots/2/watch.json"}
    put(home, {*later_task, "agents/a.md", "stickers/b.png"}, "later")
    (home.path / "stickers/a.png").unlink()

    aside = restore(home, tmp_path / "all.zip").aside

    assert present(home.path, HERS | OWNERS | later_task) == HERS | OWNERS
    assert present(aside, later_task) == later_task
    for name in ("agents/a.md", "stickers/b.png"):
        assert (home.path / name).read_text() == "later"


def test_a_restore_adds_missing_files_at_any_depth_with_their_mode_and_time(home, tmp_path):
    put(home, {"pet/models/a/a.json", "skills/a/go.sh"}, "mine")
    (script := home.path / "skills/a/go.sh").chmod(0o755)
    os.utime(home.media / "a.png", (1_700_000_000, 1_700_000_000))
    back_up(home, tmp_path / "all.zip")
    script.unlink()
    (home.path / "pet/models/a").rename(home.path / "pet/models/b")

    restore(home, tmp_path / "all.zip")

    assert (home.path / "pet/models/a/a.json").exists()
    assert os.access(script, os.X_OK)
    assert (home.media / "a.png").stat().st_mtime == 1_700_000_000


@pytest.mark.skipif(os.name == "nt", reason="links need rights on Windows")
async def test_a_linked_folder_is_named_as_left_out(home, tmp_path):
    (tmp_path / "shared").mkdir()
    (home.path / "skills/shared").symlink_to(tmp_path / "shared")

    assert "not in the backup: skills/shared" in (await xiaoman("backup", "all.zip"))[1]


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the next backup removes the draft")
@pytest.mark.parametrize("ending", ["terminate", "kill"])
async def test_a_killed_backup_leaves_no_copy_and_keeps_the_last(home, tmp_path, ending):
    (drive := tmp_path / "drive").mkdir()
    back_up(home, file := drive / "all.zip")
    with contextlib.closing(connect(home.database)) as db:
        values.put(db, "bulk", "noise", os.urandom(10_000_000).hex())
    before = file.read_bytes(), set(home.path.rglob("*"))

    (tmp_path / "sitecustomize.py").write_text(NEVER_FINISHES)
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    process = await asyncio.create_subprocess_exec(
        XIAOMAN, "backup", file, env=env, stdout=asyncio.subprocess.PIPE
    )

    def is_zipping():
        with contextlib.suppress(OSError):
            opened = Path(f"/proc/{process.pid}/fd").iterdir()
            return any(drive in fd.readlink().parents and fd.stat().st_size for fd in opened)

    await process.stdout.readline()
    was_zipping = is_zipping()
    getattr(process, ending)()

    assert was_zipping
    assert await process.wait() != 0
    assert list(drive.iterdir()) == [file]
    assert (file.read_bytes(), set(home.path.rglob("*"))) == before


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch")
async def test_sigterm_ends_a_backup_at_any_moment(home, tmp_path, monkeypatch):
    (folder := tmp_path / "saved").mkdir()
    (tmp_path / "sitecustomize.py").write_text(TERMINATED_IN_A_CALLBACK)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert await xiaoman("backup", folder / "all.zip") == (143, "", "")
    assert list(folder.iterdir()) == []


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it kills a forked process")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
async def test_a_restore_killed_at_any_step_leaves_the_old_home_or_the_new(home, tmp_path):
    def live_through(era):
        put(home, {"media/a.png", "patches/task-1.patch"}, era)
        home.daily_copy.write_text(era)
        home.config.write_text(f'hosts = "{era}"')
        with contextlib.closing(connect(home.database)) as db:
            values.put(db, "home", "era", era)

    def restore_until(last_step):
        steps = itertools.count()

        def kill(event, _):
            if event in ("os.rename", "os.remove", "os.rmdir") and next(steps) == last_step:
                os._exit(9)

        sys.addaudithook(kill)
        restore(home, tmp_path / "all.zip")

    live_through("backup")
    back_up(home, tmp_path / "all.zip")
    outcomes = set()
    for step in itertools.count():
        live_through("later")
        process = multiprocessing.get_context("fork").Process(target=restore_until, args=[step])
        process.start()
        process.join()

        async with database_of(home) as database:
            outcomes.add(era := await database.read(values.get, "home", "era"))
        for file in (home.media / "a.png", home.patches / "task-1.patch", home.config):
            assert era in file.read_text()
        assert (home.restoring.exists(), home.daily_copy.exists()) == (False, era == "later")
        if process.exitcode != 9:
            break
    assert (process.exitcode, outcomes) == (0, {"later", "backup"})


async def test_a_folder_that_is_not_there_is_named(home):
    assert "There is no folder unplugged." in (await xiaoman("backup", "unplugged/all.zip"))[2]


def test_a_backup_that_the_owner_saved_beside_hers_outlives_a_reset(home):
    back_up(home, home.backups / "before-reset.zip")

    erase(home)
    restore(home, home.backups / "before-reset.zip")

    assert present(home.path, HERS) == HERS


async def test_restoring_the_wrong_backup_can_be_taken_back(her, home, tmp_path):
    back_up(home, tmp_path / "old.zip")
    await her.start()
    await her.ask("/remind tomorrow at 9am water the ferns")
    await her.stop()
    put(home, {"media/later.png"}, "later")

    aside = restore(home, tmp_path / "old.zip").aside
    restore(home, aside)

    await her.start()
    assert "ferns" in await her.ask("/reminders")
    assert (home.media / "later.png").exists()


def test_a_backup_that_the_browser_unzipped_restores_and_another_folder_is_refused(home, tmp_path):
    back_up(home, tmp_path / "all.zip")
    with zipfile.ZipFile(tmp_path / "all.zip") as archive:
        archive.extractall(tmp_path / "all")
    erase(home)

    restore(home, tmp_path / "all")
    with pytest.raises(UserError, match="Nothing was changed"):
        restore(home, tmp_path / "all/media")

    assert present(home.path, HERS) == HERS


def test_a_restore_lifts_no_limit_that_was_set_since(home, tmp_path):
    def rule(match, verdict):
        return {"tool": "files", "match": match, "verdict": verdict}

    def save(**permissions):
        home.config.write_text(tomlkit.dumps({"permissions": permissions}), encoding="utf-8")

    save(off=["web"], rules=[rule("tax", "deny")])
    back_up(home, tmp_path / "old.zip")
    later = [rule("tax", "deny"), rule("日记", "deny"), rule("drafts", "allow")]
    save(read_only=True, off=["shell"], rules=later)

    notes = restore(home, tmp_path / "old.zip").notes

    now = tomllib.loads(home.config.read_text(encoding="utf-8"))["permissions"]
    assert now == {"read_only": True, "off": ["shell", "web"], "rules": later[:2]}
    assert "stay: read_only, shell off, deny files + 日记." in " ".join(notes)


async def test_her_oldest_messages_can_be_forgotten_after_a_restore(her, home, tmp_path):
    await her.start()
    for text in ("I take sertraline", *(f"Day {n}. {'It rained. ' * 30}" for n in range(15))):
        await her.ask(text)
    await her.stop()
    back_up(home, tmp_path / "all.zip")
    erase(home)
    restore(home, tmp_path / "all.zip")
    await her.start()

    assert "Forgotten" in await her.ask("/forget sertraline")
    assert files_that_hold("sertraline", home) == []
