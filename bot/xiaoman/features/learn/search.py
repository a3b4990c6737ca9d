import asyncio
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Sequence

from xiaoman.component import component
from xiaoman.features.learn.indexing import VaultIndexer
from xiaoman.features.learn.note import TAG, WikiLink
from xiaoman.features.learn.pdfs import VaultPdfs
from xiaoman.features.learn.vault import Vault, is_pdf, is_source
from xiaoman_harness.tools import ToolFailure
from xiaoman_memory import vault_index
from xiaoman_memory.database import Database
from xiaoman_memory.words import folded, terms

HITS, HITS_IN_A_NOTE, HITS_IN_A_PDF, MOST_TERMS = 8, 2, 4, 64
EXCERPT, LISTED = 200, 40


@component
class VaultSearch:
    """Searches the vault, and reads the note that a link names. No model is used."""

    vault: Vault
    database: Database
    is_hidden: Callable[[str], bool]
    """Whether the owner's rules keep a note out of searches."""

    async def find(self, query: str) -> str:
        if not query.strip():
            return await asyncio.to_thread(self._overview)
        tags = [folded(tag) for tag in TAG.findall(query)]
        wanted = list(dict.fromkeys(terms(TAG.sub("", query))))[:MOST_TERMS]
        waiting = await self._indexer.refresh(with_pdfs=True)
        hits = [(name, 0) for name in await self._called(query)]
        if wanted or tags:
            hits += await self.database.read(vault_index.search, wanted, tags)
        seen: Counter[str] = Counter()
        best = []
        for name, number in dict.fromkeys(hits):
            seen[name] += 1
            if seen[name] <= (HITS_IN_A_PDF if is_pdf(name) else HITS_IN_A_NOTE):
                best.append((name, number))
        best = [hit for hit in best if not self.is_hidden(hit[0])]
        if not wanted and best:
            return _listing([str(self.vault.cite(name)) for name, _ in best])
        lines = await self._excerpts(best[:HITS], set(wanted))
        if waiting:
            lines.append(f"[{waiting} PDFs are not indexed yet. Search again to include more.]")
        return "\n".join(lines) or "No note has those words. Try others, or another language."

    async def read(self, given: str) -> str:
        name, place = await self.locate(given)
        backlinks = "" if place else await self._backlinks(name)
        if is_pdf(name):
            return await VaultPdfs(self.vault).read(name, place, backlinks)
        return await asyncio.to_thread(self._part, name, place, backlinks)

    async def locate(self, given: str) -> tuple[str, tuple[str, ...]]:
        """The one note that a link or an alias names, and the place in it."""
        await asyncio.to_thread(lambda: self.vault.names)
        link = self._parse(given)
        if not (names := self.vault.named(link.note) or self.vault.named(f"{link.note}.pdf")):
            await self._indexer.refresh()
            names = await self._called(link.note)
        if not (names := list(filter(is_source, names))):
            raise ToolFailure(f"no note is called {link.note!r}; use search_notes")
        if len(names) > 1:
            raise ToolFailure(f"that could be any of these:\n{_listing(names)}")
        return names[0], link.place

    def _parse(self, given: str) -> WikiLink:
        """A file may be called "C# basics", although no link in Obsidian could name it."""
        title = ""
        pieces = given.strip().removeprefix("[[").removesuffix("]]").split("#")
        for number, piece in enumerate(pieces):
            title += f"#{piece}" if number else piece
            if self.vault.named(title):
                return WikiLink(title, WikiLink.parse("#".join(["", *pieces[number + 1 :]])).place)
        return WikiLink.parse(given)

    def _part(self, name: str, place: tuple[str, ...], backlinks: str) -> str:
        note = self.vault.read(name)
        if (text := note.part(place)) is None:
            headings = [each.headings[-1] for each in note.sections if each.headings]
            raise ToolFailure(f"{name} has no such place. Its headings:\n{_listing(headings)}")
        return f"{self.vault.cite(name, place)} in {name}{backlinks}\n{text}"

    async def _called(self, title: str) -> list[str]:
        aliased = await self.database.read(vault_index.with_alias, folded(title.strip()))
        return [*filter(is_source, self.vault.named(title)), *aliased]

    async def _excerpts(self, hits: Sequence[tuple[str, int]], wanted: set[str]) -> list[str]:
        pages = [hit for hit in hits if is_pdf(hit[0])]
        texts = dict(zip(pages, await VaultPdfs(self.vault).some_pages(pages), strict=True))

        def line(name: str, number: int) -> str:
            if is_pdf(name):
                link = self.vault.cite(name, (f"page={number}",) if number else ())
                return f"{link} {_excerpt(texts[name, number], wanted)}"
            note, problem = self.vault.read_or_blank(name)
            for section in note.sections[number : number + 1]:
                link = self.vault.cite(name, note.place_of(section))
                text = section.text.partition("\n")[2] if section.headings else section.text
                return f"{link} {problem or _excerpt(text, wanted)}".rstrip()
            return ""

        return await asyncio.to_thread(lambda: [text for hit in hits if (text := line(*hit))])

    async def _backlinks(self, name: str) -> str:
        await self._indexer.refresh()
        title = folded(posixpath.basename(self.vault.cite(name).note))
        found = await self.database.read(vault_index.linking_to, title)
        sources = dict.fromkeys(
            str(self.vault.cite(source))
            for source, link in found
            if source != name
            and name in self.vault.named(link, beside=source)
            and not self.is_hidden(source)
        )
        more = f" and {len(sources) - LISTED} more" if len(sources) > LISTED else ""
        return f"\n[Linked from: {', '.join([*sources][:LISTED])}{more}]" if sources else ""

    @property
    def _indexer(self) -> VaultIndexer:
        return VaultIndexer(self.vault, self.database)

    def _overview(self) -> str:
        notes = [x for x in self.vault.names if is_source(x) and not self.is_hidden(x)]
        folders = Counter(name.partition("/")[0] for name in notes if "/" in name)
        lines = [f"{folder}/ ({count})" for folder, count in folders.most_common()]
        return f"{len(notes)} notes.\n{_listing(lines + [x for x in notes if '/' not in x])}"


def _excerpt(text: str, wanted: set[str]) -> str:
    pieces = re.findall(rf"\S.{{0,{EXCERPT}}}[A-Za-z]{{0,20}}", text)
    return str(max(pieces, key=lambda piece: len(wanted.intersection(terms(piece))), default=""))


def _listing(items: Sequence[str]) -> str:
    return "\n".join([*items[:LISTED], *(["and more"] if len(items) > LISTED else [])])
