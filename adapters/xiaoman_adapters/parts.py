"""The parts of an incoming message. None is dropped: one that cannot be read is named."""

from collections.abc import Iterable
from typing import NamedTuple

from xiaoman_adapters.channel import Attachment, MediaKind

UNREAD_VOICE = "[unread: voice note]"
UNEXPECTED_SHAPE = (KeyError, TypeError, ValueError, AttributeError, RecursionError)
"""What reading a message of an unknown shape raises."""


class Part(NamedTuple):
    """A piece of a message: the sender's words, someone else's, or a file."""

    text: str = ""
    outside: str = ""
    """Someone else's words. `text` then only marks their place."""
    attachment: Attachment | None = None


NEW_LINE = Part("\n")


def label(kind: str, *details: object) -> str:
    """`[location: West Lake, 30.2, 120.1]`, without the details that are empty or repeated."""
    shown = dict.fromkeys(text for each in details if each and (text := str(each).strip()))
    return f"[{kind}: {', '.join(shown)}]" if shown else f"[{kind}]"


def unread(what: str) -> Part:
    return Part(label("unread", what))


def card(kind: str, *details: object) -> Part:
    """Something shared, whose title and other details the sender did not write."""
    return Part(label(kind), label(kind, *details)) if any(details) else unread(kind)


def forward(messages: Iterable[tuple[str, Iterable[Part]]]) -> Part:
    """From the author and the parts of each. Their files are not fetched."""
    lines = [f"{author}: {as_words(parts)}" for author, parts in messages]
    if not lines:
        return unread("forwarded messages")
    return Part("[forward]", "\n".join(["[forwarded messages]", *lines]))


def own_text(parts: Iterable[Part]) -> str:
    return "".join(part.text for part in parts).strip()


def outside_text(parts: Iterable[Part]) -> str:
    return "\n".join(part.outside for part in parts if part.outside)


def attachments_of(parts: Iterable[Part]) -> tuple[Attachment, ...]:
    return tuple(part.attachment for part in parts if part.attachment)


def quoted_attachments(parts: Iterable[Part]) -> tuple[Attachment, ...]:
    """Without voice notes, whose words would pass for those of the one who quotes them."""
    return tuple(each for each in attachments_of(parts) if each.kind != MediaKind.VOICE)


def as_words(parts: Iterable[Part], *, with_files: bool = False) -> str:
    """A whole message inside another. `with_files` says that its files are attached to that."""
    words = (p.outside or p.text or _file_label(p.attachment, with_files) for p in parts)
    return "".join(words).strip()


def _file_label(file: Attachment | None, is_attached: bool) -> str:
    if file is None:
        return ""
    if file.kind == MediaKind.VOICE:
        return label("voice note", file.transcript) if file.transcript else UNREAD_VOICE
    named = f"file {file.name}".strip() if file.kind == MediaKind.FILE else "image"
    return label(named) if is_attached else label("unread", named)
