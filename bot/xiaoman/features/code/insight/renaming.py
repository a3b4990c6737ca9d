import keyword
import re
from asyncio import to_thread
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

from xiaoman.features.code.insight.index import OutlineIndex
from xiaoman.features.code.insight.navigator import MOST_OPENED, Navigator
from xiaoman.features.code.insight.outline import occurrences, outline
from xiaoman.features.code.insight.requests import Location, SymbolPosition
from xiaoman.features.code.insight.source_file import SourceFile
from xiaoman.i18n import say
from xiaoman_harness.tools import ToolFailure

EXPORTS = re.compile(r"^__all__\b[^=\n]*=\s*[\[(][^\])]*", re.MULTILINE)


@dataclass(frozen=True)
class Rename:
    """Computes each file's new bytes for a rename. It refuses one that may be partial or clash."""

    navigator: Navigator
    old: str
    new: str

    def file_in(self, index: OutlineIndex) -> str:
        """The one file that defines the old name."""
        found = [
            f"{name}:{symbol.line}"
            for name, file in index.files.items()
            for symbol in file.symbols
            if symbol.name == self.old
        ]
        if len(found) != 1:
            raise self._refusal("ambiguous" if found else "undefined", places=_listed(found))
        return found[0].rpartition(":")[0]

    async def edits(self, path: str, line: int) -> dict[str, bytes]:
        is_reserved = path.endswith((".py", ".pyi")) and keyword.iskeyword(self.new)
        if is_reserved or self.new == self.old or not self.new.replace("$", "_").isidentifier():
            raise self._refusal("bad_name")
        server = self.navigator.server(path)
        document = await to_thread(self.navigator.document, path)
        at, namesakes = await to_thread(self._position, document, line)
        others = islice(self.navigator.mentioning(self.old, server), MOST_OPENED + 1)
        shown = {other.name: other for other in await to_thread(list, others)}
        shown[document.name] = document
        if len(shown) > MOST_OPENED:
            raise self._refusal("too_wide", most=MOST_OPENED)
        if any(map(self.navigator.sources.is_denied, shown)):
            raise self._refusal("closed")
        definitions = await server.ask([*shown.values()], at.definition)
        edits = await server.ask([*shown.values()], partial(at.rename, self.new))
        edited = {location.path for location, _ in edits}
        if not edits or any(each.path not in edited for each in definitions):
            raise self._refusal("declined")
        return await to_thread(self._applied, edits, shown, namesakes)

    def _position(
        self, document: SourceFile, line: int
    ) -> tuple[SymbolPosition, list[SymbolPosition]]:
        """Where to ask, and the places that must turn out to be the same symbol."""
        offsets = occurrences(document.name, document.content, self.old)
        symbols = outline(document.name, document.content).symbols
        lines = [line] if line else [symbol.line for symbol in symbols if symbol.name == self.old]
        positions = [
            SymbolPosition(document, at)
            for at in offsets
            if not lines or document.line(at) in lines
        ]
        if not positions:
            raise self._refusal("absent", place=document.name + (f":{line}" if line else ""))
        return positions[0], positions if len(lines) != 1 else []

    def _applied(
        self,
        edits: Sequence[tuple[Location, str]],
        shown: Mapping[str, SourceFile],
        namesakes: list[SymbolPosition],
    ) -> dict[str, bytes]:
        workspace = self.navigator.sources.workspace
        changes: defaultdict[str, dict[int, tuple[int, str]]] = defaultdict(dict)
        for location, text in edits:
            is_inside = location.path.is_relative_to(workspace.real_root)
            if not is_inside or (name := workspace.name(location.path)) not in shown:
                raise self._refusal("closed")
            start, end = (shown[name].offset(*at) for at in (location.start, location.end))
            changes[name][start] = end, text
        if any(at.offset not in changes.get(at.document.name, ()) for at in namesakes):
            places = [at.document.place(at.offset) for at in namesakes]
            raise self._refusal("ambiguous", places=_listed(places))
        if places := _doubtful_members(self.old, shown.values(), changes):
            raise self._refusal("doubtful", places=_listed(places))
        return {name: self._rewritten(shown[name], changes[name]) for name in sorted(changes)}

    def _rewritten(self, document: SourceFile, changes: Mapping[int, tuple[int, str]]) -> bytes:
        content, pieces, done = document.content, [], 0
        self.navigator.sources.workspace.writable(document.name)
        # No server checks this, and two things with one name would silently become one.
        if taken := occurrences(document.name, content, self.new):
            raise self._refusal("taken", place=document.place(taken[0]))
        for start, (end, text) in sorted(changes.items()):
            pieces += [content[done:start], text]
            done = end
        content = "".join(pieces) + content[done:]
        content = _with_exports_renamed(document.name, content, self.old, self.new)
        return document.text.encode(content)

    def _refusal(self, why: str, **values: object) -> ToolFailure:
        names = {"old": self.old, "new": self.new}
        return ToolFailure(say(self.navigator.language, f"insight.{why}", **names, **values))


def _listed(places: Sequence[str]) -> str:
    return ", ".join([*dict.fromkeys(places)][:10])


def _doubtful_members(
    word: str, documents: Iterable[SourceFile], renamed: Mapping[str, Container[int]]
) -> list[str]:
    """A server misses overrides and untyped `x.word`, so a member is renamed everywhere or not."""
    left, is_member = [], False
    for document in documents:
        symbols = outline(document.name, document.content).symbols
        depths = {symbol.line: symbol.depth for symbol in symbols if symbol.name == word}
        for offset in occurrences(document.name, document.content, word):
            depth = depths.get(document.line(offset))
            is_renamed = offset in renamed.get(document.name, ())
            if is_renamed and depth == 0:
                return []  # it is no member of a class, though `module.word` looks like one
            if depth or document.content[offset - 1 : offset] == ".":
                is_member |= is_renamed
                left += [] if is_renamed else [document.place(offset)]
    return left if is_member else []


def _with_exports_renamed(name: str, content: str, old: str, new: str) -> str:
    """Python's `__all__` names things in strings, which no server follows."""
    if occurrences(name, content, old):
        return content
    quoted = re.compile(rf"(?<=[\"']){re.escape(old)}(?=[\"'])")
    return EXPORTS.sub(lambda exports: quoted.sub(new, exports[0]), content)
