"""The IMAP client. Folders are opened read-only, so reading marks nothing as read."""

import asyncio
import contextlib
import imaplib
import re
import secrets
import ssl
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from importlib.metadata import version
from typing import TypeVar

import imap_tools

from xiaoman.features.mail.account import SECONDS, MailServer
from xiaoman.workspace.network.causes import connection_failure
from xiaoman_harness.tools import ToolFailure

T = TypeVar("T")

# For servers that do not flag these folders (RFC 6154).
USUAL_NAMES = {
    "sent": ("sent", "sent messages", "sent items", "已发送"),
    "drafts": ("drafts", "草稿箱"),
}


@dataclass(frozen=True)
class RawMail:
    """A mail's bytes, or the part of them that was asked for."""

    uid: int
    data: bytes
    size: int
    is_unread: bool


class Mailbox:
    """A connection that is logged in. Each method blocks."""

    def __init__(self, box: imap_tools.BaseMailBox) -> None:
        self._box = box

    def folders(self) -> dict[str, set[str]]:
        """Each folder's flags, by its name."""
        found = {f.name: {x.lower() for x in f.flags} for f in self._box.folder.list()}
        return {name: flags for name, flags in found.items() if "\\noselect" not in flags}

    def open(self, wanted: str) -> str:
        """Returns the folder's real name."""
        name = "INBOX" if wanted.lower() in ("inbox", "收件箱") else self._named(wanted)
        self._box.folder.set(name, readonly=True)
        return name

    def uids(self, unread: bool = False, since: date | None = None) -> set[int]:
        criteria = imap_tools.AND(all=True, seen=False if unread else None, date_gte=since)
        return set(map(int, self._box.uids(str(criteria)[1:-1], charset=None)))

    def containing(self, words: Sequence[str]) -> set[int]:
        """Empty if the server cannot search: some refuse to, and some match every mail."""
        hits = set.intersection(*map(self._with_text, words))
        return set() if hits == self.uids() and self._with_text(secrets.token_hex(12)) else hits

    def fetch(self, uids: Sequence[int], first_bytes: int | None = None) -> list[RawMail]:
        """The newest first. Without `first_bytes`, only the headers."""
        if not uids:
            return []
        part = f"BODY.PEEK[]<0.{first_bytes}>" if first_bytes else "BODY.PEEK[HEADER]"
        status, items = self._box.client.uid(
            "FETCH", ",".join(map(str, uids)), f"(UID FLAGS RFC822.SIZE {part})"
        )
        if status != "OK":
            raise imaplib.IMAP4.error(items[-1])
        found = []
        for item, after in zip(items, [*items[1:], b""], strict=True):
            if isinstance(item, tuple):  # the other fields may stand before or after the bytes
                fields = item[0] + (after if isinstance(after, bytes) else b"")
                uid, size = (re.search(rb"\b%s (\d+)" % n, fields) for n in (b"UID", b"SIZE"))
                if uid and size:
                    found.append(
                        RawMail(int(uid[1]), item[1], int(size[1]), b"\\Seen" not in fields)
                    )
        return sorted(found, key=lambda mail: -mail.uid)

    def add_draft(self, data: bytes) -> None:
        self._box.append(data, self._named("drafts"), flag_set=["\\Draft", "\\Seen"])

    def add_sent(self, data: bytes, message_id: str) -> None:
        """Unless the provider has put a copy there itself."""
        name = self.open("sent")
        is_there = self._box.uids(f'HEADER Message-ID "{message_id}"', charset=None)
        if not (is_there and self.containing([message_id])):
            self._box.append(data, name, flag_set=["\\Seen"])

    def _with_text(self, word: str) -> set[int]:
        # As a literal, a word cannot become a part of the command.
        self._box.client.literal = word.encode()  # type: ignore[assignment]
        try:
            status, [found, *_] = self._box.client.uid("SEARCH", "CHARSET", "UTF-8", "TEXT")
        except imaplib.IMAP4.abort:
            raise
        except imaplib.IMAP4.error:
            return set()
        return set(map(int, found.split())) if status == "OK" and found else set()

    def _named(self, wanted: str) -> str:
        folders, key = self.folders(), wanted.lower()
        flagged = [name for name, flags in folders.items() if f"\\{key}" in flags]
        named = [name for name in folders if name.lower() in USUAL_NAMES.get(key, (key,))]
        if not (flagged or named):
            raise ToolFailure(f"there is no folder {wanted[:80]}; there are: {', '.join(folders)}")
        return (flagged or named)[0]


async def run(server: MailServer, work: Callable[[Mailbox], T]) -> T:
    """Does `work` in a thread, on a connection of its own. Raises `ToolFailure`."""
    return await asyncio.to_thread(_run, server, work)


def _run(server: MailServer, work: Callable[[Mailbox], T]) -> T:
    try:
        box = _connect(server)
        try:
            _log_in(box, server)
            return work(Mailbox(box))
        finally:
            with contextlib.suppress(OSError):
                box.client.shutdown()
    except (OSError, UnicodeError, imaplib.IMAP4.abort) as error:
        raise ToolFailure(connection_failure(server.host, error)) from None
    except imaplib.IMAP4.error as error:
        raise server.refused(error) from None
    except imap_tools.UnexpectedCommandStatusError as error:
        raise server.refused(error.command_result[1][-1]) from None


def _connect(server: MailServer) -> imap_tools.BaseMailBox:
    tls = ssl.create_default_context()  # imaplib's own checks no certificate
    if server.starts_with_tls:
        return imap_tools.MailBox(server.host, server.port, SECONDS, ssl_context=tls)
    box = imap_tools.MailBoxUnencrypted(server.host, server.port, SECONDS)
    if server.needs_starttls:
        if "STARTTLS" not in box.client.capabilities:
            box.client.shutdown()
            raise server.lacks_tls()
        box.client.starttls(tls)
    return box


def _log_in(box: imap_tools.BaseMailBox, server: MailServer) -> None:
    try:
        box.login(server.username, server.password, initial_folder=None)
    except imap_tools.MailboxLoginError as error:
        raise server.refused_login(error.command_result[1][-1]) from None
    # 163 and 126 open no folder until the client has named itself. Others may not know the command.
    with contextlib.suppress(imaplib.IMAP4.error):
        box.client.xatom("ID", f'("name" "Xiaoman" "version" "{version("xiaoman")}")')
