"""Detects a project's build, test and lint commands by reading its files. Nothing is run."""

import json
import re
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from xiaoman.workspace.files import text
from xiaoman.workspace.files.workspace import Workspace
from xiaoman_harness.tools import ToolFailure

ProjectCommands = dict[str, str]
"""A command for each of `KINDS` that the project has."""

KINDS = ("build", "test", "lint", "fix", "format")
BY_FILE: dict[str, ProjectCommands] = {
    "Cargo.toml": {
        "build": "cargo build --offline",
        "test": "cargo test --offline",
        "lint": "cargo clippy --offline -- -D warnings",
        "format": "cargo fmt",
    },
    "go.mod": {
        "build": "go build ./...",
        "test": "go test -v ./...",
        "lint": "go vet ./...",
        "format": "gofmt -w .",
    },
}
NPM_SCRIPTS = {kind: kind for kind in KINDS} | {"fix": "lint:fix"}
PLACEHOLDER = re.compile(
    r"""(?:[\s;&@]*+(?:echo\b[^\n;&|$`]*+|exit 0|true\b|:))++\s*|.*no test specified.*"""
)
"""A script that only prints, and so checks nothing."""
PYTHON_SIGNS = ("pyproject.toml", "requirements*.txt", "*.py", "tests/*.py", "src/**/*.py")
TAKES_FILES = {r".*\bpytest( -\S+)*": (" ", r"\.py$"), r"npm test": (" -- ", r"\.[cm]?[jt]sx?$")}
RUNS_ONLY = {
    r"\S+ -m pytest( -\S+)*": r"\.py$",
    r"npm test": r"\.[cm]?[jt]sx?$",
    r"go test( -v)? \./\.\.\.": r"\.go$",
    r"cargo test --offline": r"\.rs$",
}


def detect(workspace: Workspace) -> ProjectCommands:
    """Where two kinds of project offer the same command, the more explicit one wins."""
    root = workspace.real_root
    found = _make(_read(workspace, "Makefile"))
    found |= _python(root, _read(workspace, "pyproject.toml"))
    for name, commands in BY_FILE.items():
        found |= commands if (root / name).is_file() else {}
    return found | _npm(_read(workspace, "package.json"))


def lacks_dependencies(workspace: Workspace) -> bool:
    """Searches skip `node_modules`, so the model cannot see that a fresh clone has none."""
    has_some = re.search(r'"(devD|d)ependencies"\s*:\s*\{\s*"', _read(workspace, "package.json"))
    places = ("node_modules", ".pnp.cjs")
    return bool(has_some) and not any((workspace.real_root / name).exists() for name in places)


def is_assumed(command: str) -> bool:
    """Any Python project is given pytest, also one that has no tests."""
    return bool(re.fullmatch(r"\S*python3? -m pytest -q", command))


def can_run(command: str, test: str) -> bool:
    """False if the test is in another language than the command's runner."""
    suffixes = (suffix for runner, suffix in RUNS_ONLY.items() if re.fullmatch(runner, command))
    return bool(command) and all(re.search(suffix, test) for suffix in suffixes)


def for_tests(command: str, tests: Sequence[str]) -> str:
    """The test command for these files only. Empty if it takes none of them."""
    for runner, (joint, suffix) in TAKES_FILES.items():
        names = [f"./{n}" if n.startswith("-") else n for n in tests if re.search(suffix, n)]
        if names and re.fullmatch(runner, command):
            return f"{command}{joint}{shlex.join(names)}"
    return ""


def _python(root: Path, pyproject: str) -> ProjectCommands:
    if not any(next(root.glob(sign), None) for sign in PYTHON_SIGNS):
        return {}

    def program(name: str) -> str:
        own = (f"{venv}/{place}" for venv in (".venv", "venv") for place in ("bin", "Scripts"))
        return next((f"{p}/{name}" for p in own if shutil.which(name, path=root / p)), name)

    python, ruff = program("python"), program("ruff")
    if python == "python" and not shutil.which(python):
        python = "python3"
    formatter = program("black") if "[tool.black]" in pyproject else f"{ruff} format"
    return {
        "test": f"{python} -m pytest -q",
        "lint": f"{ruff} check .",
        "fix": f"{ruff} check --fix .",
        "format": f"{formatter} .",
    }


def _npm(package: str) -> ProjectCommands:
    try:
        scripts = dict(json.loads(package or "{}").get("scripts") or {})
    except (ValueError, AttributeError, TypeError, RecursionError):
        return {"test": "npm test"}  # which then says what is wrong with the file
    return {
        kind: "npm test" if name == "test" else f"npm run {name}"
        for kind, name in NPM_SCRIPTS.items()
        if scripts.get(name) and not PLACEHOLDER.fullmatch(str(scripts[name]))
    }


def _make(makefile: str) -> ProjectCommands:
    rules = {
        kind: re.search(rf"(?m)^{kind} *:(?!=)(.*(?:\n(?![^\s#].*[:=]).*)*)", makefile)
        for kind in KINDS
    }
    return {
        kind: f"make {kind}"
        for kind, rule in rules.items()
        if rule and not PLACEHOLDER.fullmatch(rule[1])
    }


def _read(workspace: Workspace, name: str) -> str:
    try:
        return text.decode(workspace.read(name, megabytes=1), name).content
    except ToolFailure:
        return ""
