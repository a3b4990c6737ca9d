import contextlib
import re
from asyncio import to_thread
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Literal

from xiaoman.features.code.insight import requests
from xiaoman.features.code.insight.diagnostics import Diagnostics
from xiaoman.features.code.insight.language_server import LanguageServer, ServerUnavailable
from xiaoman.features.code.insight.outline import occurrences, outline, whole_word
from xiaoman.features.code.insight.repo_map import symbol_line
from xiaoman.features.code.insight.requests import Location, SymbolPosition
from xiaoman.features.code.insight.servers import SERVERS, server_for
from xiaoman.features.code.insight.source_file import SourceFile
from xiaoman.features.code.insight.sources import Sources
from xiaoman.i18n import say
from xiaoman.settings import Settings
from xiaoman.workspace.files.search import FileSearch
from xiaoman_harness.clock import Clock
from xiaoman_harness.tools import ToolFailure

MOST_LINES, LONGEST_HOVER = 100, 2000
MOST_OPENED = 300
NAME = re.compile(r"[\w$]+(?:\.[\w$]+)*")
LIBRARY = re.compile(
    r"/(site-packages|dist-packages|typeshed|node_modules|pkg/mod|go/src|\.cargo|\.rustup)/"
)

Question = Literal["definition", "references", "hover"]


class Navigator:
    """Answers questions about a symbol or a file from a language server, or else from grep."""

    def __init__(self, sources: Sources, settings: Settings, clock: Clock) -> None:
        self.sources, self.language = sources, settings.language
        self.servers = {spec: LanguageServer(spec, sources, settings, clock) for spec in SERVERS}

    async def about(self, question: Question, path: str, symbol: str, line: int) -> str:
        dotted = _dotted(symbol)
        word = dotted.rpartition(".")[2]
        try:
            server, document = self.server(path), await to_thread(self.document, path)
            position, note = await to_thread(_nearest, document, dotted, line)
            return "\n".join([*note, await self._answer(question, server, position, word)])
        except ServerUnavailable as why:
            search = FileSearch(self.sources.workspace, self._may_read)
            hits = await to_thread(search.lines, whole_word(word).pattern, ".")
            return (
                f"[{why}]\n[Instead, grep finds these lines, which may mean other things.]\n{hits}"
            )

    async def symbols(self, path: str) -> str:
        server, document = self.server(path), await to_thread(self.document, path)
        try:
            lines = await server.ask([document], partial(requests.symbols, document))
        except ServerUnavailable as why:
            found = await to_thread(outline, document.name, document.content)
            lines = [f"[{why}]", "[From the syntax alone:]", *map(symbol_line, found.symbols)]
        return _listed(lines, "No symbols.")

    async def problems(self, path: str) -> str:
        self.server(path)  # "No problems" must not be said of a file that no server reads
        found = await self.diagnose([path])
        return _listed([*found.notes, *map(str, found.problems)], "No problems.")

    async def diagnose(self, paths: Sequence[str]) -> Diagnostics:
        def exists(path: str) -> bool:
            return self.sources.workspace.resolve(path).exists()

        found = Diagnostics()
        for spec, server in self.servers.items():
            for path in (path for path in paths if server_for(path) is spec):
                try:
                    if await to_thread(exists, path):
                        document = await to_thread(self.document, path)
                        question = partial(requests.problems, document, spec)
                        found.problems.extend(await server.ask([document], question))
                except ServerUnavailable as why:
                    found.notes.append(str(why))
                    break
                except ToolFailure as why:
                    found.notes.append(say(self.language, "insight.unread", path=path, cause=why))
        return found

    def server(self, path: str) -> LanguageServer:
        if spec := server_for(path):
            return self.servers[spec]
        raise ServerUnavailable(say(self.language, "insight.no_server", path=path))

    def document(self, path: str) -> SourceFile:
        name = self.sources.name(path)
        if server_for(name) is not server_for(path):
            raise ToolFailure(f"{path} is a link to {name}; ask about that")
        return SourceFile(name, self.sources.read(name))

    def mentioning(self, word: str, server: LanguageServer) -> Iterator[SourceFile]:
        """The files with that word. Unless opened, a server misses GBK and unconfigured ones."""
        pattern = whole_word(word)
        for name in self.sources.walk(tuple(server.spec.ids)):
            with contextlib.suppress(ToolFailure):
                content = self.sources.read(name)
                if word in content.content and pattern.search(content.content):
                    yield SourceFile(name, content)

    async def _answer(
        self, question: Question, server: LanguageServer, position: SymbolPosition, word: str
    ) -> str:
        shown = {position.document.name: position.document}
        if question == "hover":
            text = await server.ask([position.document], position.hover)
            if not server.is_sandboxed:
                locations = await server.ask([position.document], position.definition)
                if await to_thread(any, map(self._is_private, locations)):
                    return "It is defined outside the project, where you may not read."
            return text[:LONGEST_HOVER] or "Not known."
        if question == "references":
            others = (d for d in self.mentioning(word, server) if self._may_read(d.name))
            shown = {d.name: d for d in await to_thread(list, islice(others, MOST_OPENED))} | shown
        ask = position.references if question == "references" else position.definition
        locations = await server.ask([*shown.values()], ask)
        return _listed(await to_thread(self._quotes, locations, shown), f"No {question} found.")

    def _quotes(self, locations: Sequence[Location], documents: dict[str, SourceFile]) -> list[str]:
        workspace, quotes = self.sources.workspace, []
        for location in sorted(locations, key=lambda location: (location.path, location.start)):
            if not location.path.is_relative_to(workspace.real_root):
                quotes.append(f"[Outside the project, in {location.path.name}; try hover.]")
                continue
            name = workspace.name(location.path)
            try:
                documents[name] = documents.get(name) or self.document(name)
                quotes.append(documents[name].quote(documents[name].offset(*location.start)))
            except ToolFailure:
                quotes.append("[In a file that cannot be read.]")
        return list(dict.fromkeys(quotes))

    def _may_read(self, name: str) -> bool:
        return not self.sources.is_denied(name)

    def _is_private(self, location: Location) -> bool:
        """Without a sandbox, a server follows an import or a link to any of the owner's files."""
        path = location.path.resolve()
        is_inside = path.is_relative_to(self.sources.workspace.real_root)
        return not (is_inside or LIBRARY.search(path.as_posix()))


def _listed(lines: Sequence[str], if_none: str) -> str:
    more = [f"[And {len(lines) - MOST_LINES} more.]"] if len(lines) > MOST_LINES else []
    return "\n".join([*lines[:MOST_LINES], *more]) or if_none


def _dotted(symbol: str) -> str:
    """Models also write `cart.total`, `total(items)` and `def total`."""
    if names := NAME.findall(symbol.partition("(")[0]):
        return str(names[-1])
    raise ToolFailure("give `symbol`: the name as it is written in that file")


def _nearest(document: SourceFile, dotted: str, line: int) -> tuple[SymbolPosition, list[str]]:
    """Models miscount lines, so the nearest will do. A guess comes with a note."""
    word = dotted.rpartition(".")[2]
    offsets = occurrences(document.name, document.content, word)
    if not offsets:
        raise ToolFailure(f"{word} is not in the code of {document.name}; grep finds where it is")

    def distance(offset: int) -> tuple[int, bool]:
        is_as_written = document.content.endswith(dotted, 0, offset + len(word))
        return abs(document.line(offset) - line) if line else 0, not is_as_written

    offset = min(offsets, key=distance)
    is_sure = document.line(offset) == line if line else len(offsets) == 1
    notes = [] if is_sure else [f"[For {word} on line {document.line(offset)}]"]
    return SymbolPosition(document, offset), notes
