"""Finds and reads mail, and words it for the model."""

import asyncio
import re
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from xiaoman.component import component
from xiaoman.features.mail import imap
from xiaoman.features.mail.account import MailServer
from xiaoman.process.parsers import run_parser
from xiaoman.session import media
from xiaoman.workspace.files.workspace import ATTACHMENT, OWNERS_FILES
from xiaoman_harness.tools import ToolFailure

if TYPE_CHECKING:
    from xiaoman.features.mail.parsing import ParsedMail

LISTED, SCANNED, MOST_WORDS, MOST_FILES = 20, 300, 8, 30
START_BYTES, TEXT_BYTES, MEGABYTES = 48 * 1024, 2**20, 40
PREVIEW, LONGEST_FIELD = 240, 150  # characters
LINK = re.compile(r" \(http\S+\)")


@component
class MailReader:
    """Reads the owner's mailbox. A mail's id is its folder and its UID there: `INBOX/12`."""

    server: MailServer
    zone: ZoneInfo

    async def find(
        self, words: list[str], unread: bool, since: date | None, folder: str, skip: int
    ) -> str:
        if len(words) > MOST_WORDS:
            raise ToolFailure(f"give at most {MOST_WORDS} words; each must occur in a mail")

        def search(box: imap.Mailbox) -> tuple[str, list[int], list[imap.RawMail], list[str]]:
            name, uids = box.open(folder), box.uids(unread, since)
            hits = sorted(uids & box.containing(words) if words else uids, reverse=True)
            if hits:
                return name, hits, box.fetch(hits[skip : skip + LISTED], START_BYTES), []
            return name, [], box.fetch(sorted(uids)[-SCANNED:]), list(box.folders())

        name, hits, raw, folders = await imap.run(self.server, search)
        found, count, remarks = await self._previews(raw), len(hits), []
        if not hits:  # the server may be unable to search, above all in Chinese
            found = [each for each in found if _has_words(each[1], words)]
            found, count = found[skip : skip + LISTED], len(found)
            if raw:
                remarks.append(
                    f"The server found none, so the newest {len(raw)} were searched "
                    "by sender, recipient and subject."
                )
            remarks.append(f"Folders: {', '.join(folders[:50])}")
        if count > skip + LISTED:
            remarks.append(f"For older ones, set skip={skip + LISTED}.")
        entries = (_entry(name, *each) for each in found)
        return "\n".join([f"{count} in {name}, newest first.", *entries, *remarks])

    async def headers(self, id: str) -> "ParsedMail":
        raw = await imap.run(self.server, lambda box: _one(box, id))
        return (await self._previews([raw]))[0][1]

    async def read(self, id: str, media_folder: Path) -> str:
        """Its attachments are stored as those from a chat are, where the file tools reach them."""

        def whole(box: imap.Mailbox) -> imap.RawMail:
            limit = MEGABYTES * 2**20
            return _one(box, id, limit if _one(box, id).size <= limit else TEXT_BYTES)

        raw = await imap.run(self.server, whole)
        mail: ParsedMail = await run_parser(f"{__package__}.parsing:parse", raw.data, self.zone)
        lines = [f"{name}: {value}" for name, value in mail["headers"].items()]
        if raw.size > MEGABYTES * 2**20:
            lines.append(f"It is over the limit of {MEGABYTES} MB: its attachments are left out.")
            mail["files"] = []
        for name, data in mail["files"][:MOST_FILES]:
            stored = await asyncio.to_thread(media.store, media_folder / OWNERS_FILES, name, data)
            lines.append(f"Attached, {len(data):,} bytes: {ATTACHMENT}{stored}")
        if len(mail["files"]) > MOST_FILES:
            lines.append(f"{len(mail['files']) - MOST_FILES} more attachments are left out.")
        return "\n".join([*lines, "", mail["text"] or "(no text)"])

    async def _previews(self, raw: list[imap.RawMail]) -> list[tuple[imap.RawMail, "ParsedMail"]]:
        if not raw:
            return []
        starts = [_start(each) for each in raw]
        parsed = await run_parser(f"{__package__}.parsing:previews", starts, self.zone)
        return list(zip(raw, parsed, strict=True))


def _one(box: imap.Mailbox, id: str, first_bytes: int | None = None) -> imap.RawMail:
    folder, _, uid = id.strip().rpartition("/")
    if uid.isascii() and uid.isdecimal() and len(uid) <= 10 and 0 < int(uid) < 2**32:
        box.open(folder or "INBOX")
        for mail in box.fetch([int(uid)], first_bytes):
            return mail
    raise ToolFailure(f"there is no mail {id[:80]}; find_mail gives ids such as INBOX/12")


def _start(mail: imap.RawMail) -> bytes:
    """Without a last line that was cut, since it may end inside a character."""
    is_whole = len(mail.data) >= mail.size
    return mail.data if is_whole else mail.data[: mail.data.rfind(b"\n") + 1]


def _has_words(mail: "ParsedMail", words: list[str]) -> bool:
    headers = " ".join(mail["headers"].values()).casefold()
    return all(word.casefold() in headers for word in words)


def _entry(folder: str, raw: imap.RawMail, mail: "ParsedMail") -> str:
    shown = {name: value[:LONGEST_FIELD] for name, value in mail["headers"].items()}
    fields = [f"{folder}/{raw.uid}", shown.pop("Date", ""), "unread" * raw.is_unread]
    if folder == "INBOX":
        shown.pop("To", "")
    fields += map(": ".join, shown.items())
    fields += [f"Attached: {name[:60]}" for name, _ in mail["files"][:3]]
    text = " ".join(mail["text"].split())
    is_whole = len(text) <= PREVIEW and len(raw.data) >= raw.size
    text = text if is_whole else LINK.sub("", text)
    return f"{' | '.join(filter(None, fields))}\n  {text[:PREVIEW]}{'' if is_whole else '…'}"
