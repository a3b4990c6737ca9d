"""Keeps the search index in step with the vault's files."""

import asyncio
import posixpath
import time
from collections.abc import Mapping, Sequence

from xiaoman.component import component
from xiaoman.features.learn.pdfs import VaultPdfs
from xiaoman.features.learn.vault import Vault, is_note, is_pdf
from xiaoman_harness.tools import ToolFailure
from xiaoman_memory import vault_index
from xiaoman_memory.database import Database
from xiaoman_memory.vault_index import IndexedNote
from xiaoman_memory.words import folded, terms

BATCH = 25  # notes to a transaction, so that messages are stored in between
SECONDS_FOR_PDFS = 45


@component
class VaultIndexer:
    """Indexes a note by its sections and a PDF by its pages. Section 0 is the whole file."""

    vault: Vault
    database: Database

    async def refresh(self, with_pdfs: bool = False) -> int:
        """Returns how many PDFs are left for the next time."""
        stamps = await asyncio.to_thread(self.vault.stamps)
        indexed = await self.database.read(vault_index.stamps)
        gone = [name for name in indexed if name not in stamps]
        for start in range(0, len(gone), BATCH):
            await self.database.write(vault_index.remove, gone[start : start + BATCH])
        changed = [name for name, stamp in stamps.items() if indexed.get(name) != stamp]
        notes, pdfs = list(filter(is_note, changed)), list(filter(is_pdf, changed))
        for start in range(0, len(notes), BATCH):
            entries = await asyncio.to_thread(self._notes, notes[start : start + BATCH], stamps)
            await self.database.write(vault_index.put, entries)
        deadline = time.monotonic() + SECONDS_FOR_PDFS
        while with_pdfs and pdfs and time.monotonic() < deadline:
            name = pdfs.pop()
            await self.database.write(vault_index.put, [await self._pdf(name, stamps[name])])
        return len(pdfs)

    def _notes(self, names: Sequence[str], stamps: Mapping[str, str]) -> list[IndexedNote]:
        entries = []
        for name in names:
            note, _ = self.vault.read_or_blank(name)
            aliases, tags = [*map(folded, note.aliases)], sorted({*map(folded, note.tags)})
            title = _terms(posixpath.basename(name)[: -len(".md")])
            opening, *others = note.sections
            # Aliases, tags and the folder describe the whole note, which its opening stands for.
            about = _terms(posixpath.dirname(name), opening.text)
            sections = [(f"{title} {_terms(*aliases)}", _terms(*tags), "", about)]
            sections += [
                ("", "", _terms(*each.headings), f"{title} {_terms(each.text)}") for each in others
            ]
            links = sorted({*map(folded, note.linked_files)})
            entries.append(IndexedNote(name, stamps[name], aliases, tags, sections, links))
        return entries

    async def _pdf(self, name: str, stamp: str) -> IndexedNote:
        try:
            pages = await VaultPdfs(self.vault).all_pages(name)
        except ToolFailure:  # it is still found by its title
            pages = []
        folder, title = posixpath.split(name[: -len(".pdf")])
        bodies = await asyncio.to_thread(lambda: [("", "", "", _terms(each)) for each in pages])
        return IndexedNote(name, stamp, sections=[(_terms(title), "", "", _terms(folder)), *bodies])


def _terms(*texts: str) -> str:
    return " ".join(term for text in texts for term in terms(text))
