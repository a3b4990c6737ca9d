"""A small project, and the moves of a scripted programmer."""

import os
import stat
import subprocess

from support.vendor import Says

BROKEN = "def total(prices):\n    return sum(prices) - 1\n"
TEST = "from cart import total\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n"
PYTEST = "python -m pytest -q"
IS_GOOD = "grep -x good note.txt"
"""An acceptance command for stories that need no Python, and should not wait for one."""


def call(name, **arguments):
    return Says(calls=[(name, arguments)])


def contract(*allowed, acceptance=(), goal="Make it right", **more):
    return call("open_contract", goal=goal, allowed=allowed, acceptance=acceptance, **more)


def edit(path, old, new):
    return call("edit_file", path=path, old=old, new=new)


def write(path, content):
    return call("write_file", path=path, content=content)


def run(command):
    return call("run_command", command=command)


FIX = edit("cart.py", " - 1", "")
NOTE_CONTRACT = contract("note.txt", acceptance=[IS_GOOD])
GOOD_NOTE = write("note.txt", "good\n")


def fill(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def git(folder, *arguments):
    done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def commit_all(folder):
    git(folder, "init", "-q", "-b", "main")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Begin")


def contents(folder):
    """Each path's kind, mode, and bytes or target."""
    found = {}
    for parent, folders, files in os.walk(folder):
        for path in (folder / parent / name for name in (*folders, *files)):
            mode = path.lstat().st_mode
            data = stat.S_ISREG(mode) and path.read_bytes()
            found[str(path.relative_to(folder))] = mode, path.is_symlink() and path.readlink(), data
    return found


def results(vendor):
    """The tool results that the model has last seen."""
    return [m["content"] for m in vendor.requests[-1].messages if m["role"] == "tool"]
