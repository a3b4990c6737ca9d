"""The last lines of one group, kept in memory to tell what the next one refers to."""

import re
from collections import deque
from dataclasses import dataclass, field

from xiaoman.features.groups.follow_ups import LINES_KEPT, YOU, Line, is_follow_up, turns_away
from xiaoman.session import speakers
from xiaoman_adapters.channel import MediaKind
from xiaoman_memory.inbox import InboxMessage

SECONDS_TO_FINISH, SECONDS_TO_TAKE_OVER = 30, 60
COMMAND = re.compile(r"/[a-z]+(?:[ @]|$)")
ASKS_THE_SAME = re.compile(r"(?:那|还有).{1,12}呢\W*$|(?:and )?(?:what|how) about\b")
PICTURE_SECONDS, OWN_PICTURE_SECONDS, MOST_PICTURES = 600, 120, 2
NAMES_A_PICTURE = re.compile(
    r"图|照片|表情|那张|这张|\b(?:pic|picture|photo|image|screenshot|meme)s?\b"
)
POINTS = re.compile(
    r"[这那它]|上面|刚[才发]|看[看下一]|\b(?:this|that|these|it|above|look)\b|^\W*$"
)


@dataclass
class Room:
    """A group's recent lines, and the pictures among them that she has not seen."""

    lines: deque[Line] = field(default_factory=lambda: deque(maxlen=LINES_KEPT))
    pictures: deque[InboxMessage] = field(default_factory=lambda: deque(maxlen=LINES_KEPT))

    def goes_on(self, line: Line) -> bool:
        """It follows her answer to its sender, or adds to what they have just said to her."""
        if COMMAND.match(line.folded):  # for another bot, or one that they may not give
            return False
        before = [*self.lines]
        but_for_other_answers = [x for x in before if not x.is_hers or x.sender == line.sender]
        is_unfinished = any(
            last.sender == line.sender
            and last.is_for_her
            and line.at - last.at <= SECONDS_TO_FINISH
            for last in but_for_other_answers[-1:]
        )
        if is_unfinished or self._takes_over(line):
            return not turns_away(line, before)
        return is_follow_up(line, before)

    def _takes_over(self, line: Line) -> bool:
        """Such as 那上海呢, from anyone, right after her answer."""
        is_next = self.spoke_last() and line.at - self.lines[-1].at <= SECONDS_TO_TAKE_OVER
        return is_next and bool(ASKS_THE_SAME.match(line.folded)) and not YOU.search(line.folded)

    def spoke_last(self) -> bool:
        return bool(self.lines) and self.lines[-1].is_hers

    def with_pictures(self, message: InboxMessage, line: Line) -> InboxMessage:
        """Adds those that it probably asks about. Each is added to one message only."""
        if message.attachments or message.quote:
            return message
        meant = [each for each in self.pictures if _is_meant(each, line)][-MOST_PICTURES:]
        if not meant:
            return message
        for each in meant:
            self.pictures.remove(each)
        posters = ", ".join(dict.fromkeys(map(speakers.marked_speaker, meant)))
        files = [x for each in meant for x in each.attachments if x.kind == MediaKind.IMAGE]
        note = f"[The attached picture was posted just before, by {posters}.]"
        return message._replace(attachments=files[-MOST_PICTURES:], notes=[*message.notes, note])

    def keep_picture(self, message: InboxMessage) -> None:
        if any(each.kind == MediaKind.IMAGE for each in message.attachments):
            self.pictures.append(message)

    def withdraw(self, message_id: str) -> None:
        for each in [x for x in self.pictures if x.message_id == message_id]:
            self.pictures.remove(each)


def _is_meant(posted: InboxMessage, line: Line) -> bool:
    """A picture costs as much as a hundred lines, and most in a group are stickers."""
    seconds = line.at - posted.at
    if seconds > PICTURE_SECONDS:
        return False
    if NAMES_A_PICTURE.search(line.folded):
        return True
    is_own = posted.sender == line.sender and seconds <= OWN_PICTURE_SECONDS
    return "[sticker" not in posted.text and (is_own or bool(POINTS.search(line.folded)))
