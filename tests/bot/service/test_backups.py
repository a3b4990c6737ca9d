"""What a backup, a restore and a reset do with each part of the home."""

import zipfile

import pytest

from xiaoman import backups

HERS = {"media/a.png", "tool-output/1/a.txt", "patches/task-1.patch", "snapshots/1/watch.json"}
OWNERS = {"rescued/code-1/shop.py", "skills/a/SKILL.md", "agents/a.md", "stickers/a.png", "pet/a"}
KEYS = {"token", "secrets.json", "mcp.json"}
CACHES = {"browser/Cookies", "repo-maps/a.json", "backups/scratch-a/backup.zip", "xiaoman.log.1"}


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
    backups.back_up(home, tmp_path / "all.zip")

    with zipfile.ZipFile(tmp_path / "all.zip") as archive:
        assert set(archive.namelist()) == {"xiaoman.db", *HERS, *OWNERS}


def test_a_reset_keeps_the_owners_files_and_keys(home):
    backups.erase(home)

    assert present(home.path, {"xiaoman.db", *HERS, *OWNERS, *KEYS, *CACHES}) == OWNERS | KEYS


def test_a_restore_sets_later_tasks_aside_and_replaces_no_file_of_the_owners(home, tmp_path):
    backups.back_up(home, tmp_path / "all.zip")
    later_task = {"patches/task-2.patch", "snapshots/2/watch.json"}
    put(home, {*later_task, "agents/a.md", "stickers/b.png"}, "later")
    (home.path / "stickers/a.png").unlink()

    aside = backups.restore(home, tmp_path / "all.zip")

    assert present(home.path, HERS | OWNERS | later_task) == HERS | OWNERS
    assert present(aside, later_task) == later_task
    for name in ("agents/a.md", "stickers/b.png"):
        assert (home.path / name).read_text() == "later"
