"""The import graph, worked out from names alone, and the tests related to a change."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from xiaoman.features.code.insight.grammars import GO, GRAMMARS, PYTHON, RUST, grammar_of, suffix_of
from xiaoman.features.code.insight.outline import Outline
from xiaoman.features.code.insight.words import words_of

TEST_MARKS = re.compile(r"^test_|_test$|\.(test|spec)$")
RUN_FOR_THEIR_FOLDER = ("conftest.py", "__init__.py")
LOADERS = ("import_module", "spec_from_file_location", "runpy", "pkgutil")
STARTERS = ("subprocess", "child_process")


class ImportResolver:
    """Finds the files that an import may mean."""

    def __init__(self, names: Sequence[str]) -> None:
        self._by_path: defaultdict[str, list[str]] = defaultdict(list)
        self._by_ending: defaultdict[str, list[str]] = defaultdict(list)
        packages = {posixpath.dirname(name) for name in names if name.endswith("/__init__.py")}
        for name in names:
            path = _module_path(name)
            self._by_path[path].append(name)
            parts = path.split("/")
            for n in range(len(parts)):
                if "/".join(parts[:n]) not in packages:  # `import json` is not `app/json.py`
                    self._by_ending["/".join(parts[n:])].append(name)

    def imported(self, importer: str, written: str) -> list[str]:
        for path in _candidate_paths(importer, written):
            if path.startswith("."):
                whole = posixpath.normpath(f"{posixpath.dirname(importer) or '.'}/{path}")
                found = self._by_path.get("" if whole == "." else whole)
            else:
                found = self._by_ending.get(path)
            if found:
                return _nearest(found, importer)
        return []


def import_graph(files: Mapping[str, Outline]) -> dict[str, set[str]]:
    resolver = ImportResolver(list(files))
    return {
        name: {found for written in file.imports for found in resolver.imported(name, written)}
        - {name}
        for name, file in files.items()
    }


def is_test(name: str) -> bool:
    return bool(re.search(grammar_of(name).tests, name))


def related_tests(
    files: Mapping[str, Outline], changed: Sequence[str], required: Sequence[str]
) -> list[str]:
    """The tests of the changed files. Empty if any file in `required` has none."""
    outlines = {name: Outline() for name in changed if suffix_of(name) in GRAMMARS} | dict(files)
    importers = defaultdict(list)
    for name, imported in import_graph(outlines).items():
        for other in imported:
            importers[other].append(name)
    if not all(_tests_of([name], files, importers) for name in required):
        return []
    return _tests_of(changed, files, importers)


def _tests_of(
    changed: Sequence[str], files: Mapping[str, Outline], importers: Mapping[str, list[str]]
) -> list[str]:
    """The changed tests, those named after a change, then by distance in imports."""
    changed = [name for name in changed if suffix_of(name) in GRAMMARS]
    reached, seen = list(changed), set(changed)
    for name in reached:  # it grows, breadth first
        users = {*importers.get(name, ()), *_implicit_dependents(name, files)}
        if name in changed and not is_test(name):
            users |= {other for other, file in files.items() if _may_load(file, name)}
        further = sorted(users - seen)
        reached += further
        seen.update(further)
    subjects = {_subject(name) for name in changed}
    namesakes = [name for name in files if _subject(name) in subjects]
    found = dict.fromkeys([*changed, *namesakes, *reached])
    return [name for name in found if name in files and is_test(name)]


def _may_load(file: Outline, name: str) -> bool:
    """It imports by computed names, or starts a program and mentions that file."""
    if any(f" {word} " in file.all_words for word in LOADERS):
        return name.endswith(".py")
    starts_programs = any(each.removeprefix("node:").startswith(STARTERS) for each in file.imports)
    return starts_programs and all(f" {w} " in file.all_words for w in words_of(_subject(name)[0]))


def _implicit_dependents(name: str, files: Mapping[str, Outline]) -> list[str]:
    """The files that depend on this one without importing it."""
    folder, base = posixpath.split(name)
    if base in RUN_FOR_THEIR_FOLDER:
        return [other for other in files if other.startswith(name.removesuffix(base))]
    if grammar_of(name).imports_folders:
        return [other for other in files if posixpath.dirname(other) == folder]
    return []


def _subject(name: str) -> tuple[str, str]:
    stem = posixpath.basename(_module_path(name))
    return TEST_MARKS.sub("", stem), grammar_of(name).tests


def _module_path(name: str) -> str:
    grammar, path = grammar_of(name), name.rpartition(".")[0]
    folder, stem = posixpath.split(path)
    return folder if grammar.imports_folders or stem in grammar.index else path


def _candidate_paths(importer: str, written: str) -> Iterator[str]:
    """The paths that an import may mean, the likeliest first. A relative one starts with a dot."""
    grammar = grammar_of(importer)
    if grammar is PYTHON:
        dotted = written.lstrip(".")
        dots = len(written) - len(dotted)
        yield from _shortened(["."] * bool(dots) + [".."] * (dots - 1) + dotted.split("."))
    elif grammar is RUST:
        parts = [part for part in written.split("::") if part not in ("crate", "self", "super")]
        yield from _shortened(parts)
        yield from _shortened(parts[1:])  # a test names the crate
    elif grammar is GO:
        parts = written.split("/")
        yield from ("/".join(parts[n:]) for n in range(1, len(parts)))
    elif written.startswith((".", "@/", "~/")) or "/" in written:
        path = re.sub(r"^[@~]/|\.[cm]?[jt]sx?$", "", written)
        yield path.removesuffix("/index")


def _shortened(parts: Sequence[str]) -> Iterator[str]:
    """The last names may be members of a module."""
    return ("/".join(parts[:n]) for n in range(len(parts), 0, -1))


def _nearest(names: list[str], importer: str) -> list[str]:
    if len(names) == 1:
        return names
    shared = [posixpath.commonprefix([name, importer]).count("/") for name in names]
    most = max(shared)
    return [name for name, count in zip(names, shared, strict=True) if count == most]
