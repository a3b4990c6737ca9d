from pathlib import Path

from pydantic import Base64Bytes, BaseModel, Field

from xiaoman.errors import UserError
from xiaoman.i18n import Language, say
from xiaoman.i18n.markup import code_block
from xiaoman.messaging.terminal import TERMINAL, local_message
from xiaoman.server.local_turn import LONGEST_MESSAGE
from xiaoman.session import media
from xiaoman.session.notes import MOST_ATTACHMENTS
from xiaoman_adapters.channel import MediaKind
from xiaoman_harness.messages import FOREIGN
from xiaoman_memory.inbox import InboxMessage
from xiaoman_memory.stories import Story

MOST_BYTES = media.MAX_MEGABYTES * 2**20
LIMITS = {
    "files": MOST_ATTACHMENTS,
    "bytes": MOST_BYTES,
    "characters": LONGEST_MESSAGE,
    "frame": MOST_BYTES * 2,
}
PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")


class UploadedFile(BaseModel):
    """A file that is attached to a message."""

    name: str
    data: Base64Bytes


class CommandOutput(BaseModel):
    """A command that the owner ran on the page, with what it printed."""

    command: str
    text: str

    @property
    def note(self) -> str:
        """Anyone may have written what a command prints, so it counts as text from outside."""
        shown = code_block(f"$ {self.command}\n{self.text}")
        return f"[They ran a command, and show you its output.]\n{FOREIGN}\n{shown}"


class WindowMessage(BaseModel):
    """A message from a window, with its attachments."""

    key: str = Field(min_length=1, max_length=64)
    text: str = ""
    files: list[UploadedFile] = []
    outputs: list[CommandOutput] = []
    late: bool = False
    spoken: bool = False
    """Its text was recognised from speech."""
    story: int | None = None
    """The story that the window showed when it was written, or 0 for real life."""

    def check(self, language: Language, current: Story | None) -> None:
        if self.story not in (None, current.id if current else 0):
            phrase = "stories.written_inside" if self.story else "stories.written_outside"
            raise UserError(say(language, phrase, number=self.story))
        if not (self.text.strip() or self.files or self.outputs):
            raise UserError(say(language, "mood.empty"))
        if len(self.text) + sum(len(each.note) for each in self.outputs) > LONGEST_MESSAGE:
            raise UserError(say(language, "mood.too_long", characters=LONGEST_MESSAGE))
        count, size = len(self.files + self.outputs), sum(len(file.data) for file in self.files)
        if count > MOST_ATTACHMENTS or size > MOST_BYTES:
            limits = {"files": MOST_ATTACHMENTS, "megabytes": media.MAX_MEGABYTES}
            raise UserError(say(language, "mood.too_many_files", **limits))

    def keep(self, folder: Path, key: str, via: str) -> InboxMessage:
        """Stores the files, and returns the message for the inbox."""
        kept = []
        for file in self.files:
            kind = MediaKind.IMAGE if file.name.lower().endswith(PICTURES) else MediaKind.FILE
            kept.append(media.keep(kind, file.name, file.data, folder))
        names = [media.safe_name(file.name) for file in self.files]
        notes = [each.note for each in kept if each.note]
        return local_message(TERMINAL, key, self.text)._replace(
            files=names + [f"$ {each.command[:80]}" for each in self.outputs],
            images=[each.image for each in kept if each.image],
            notes=notes + [each.note for each in self.outputs],
            late=self.late,
            spoken="note" if self.spoken else "",
            via=via,
        )
