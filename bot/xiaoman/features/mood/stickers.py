"""The owner's stickers and her own, and which of them suits a reply. All of this blocks."""

import contextlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from xiaoman.features.mood import lexicon
from xiaoman.llm.embedder import Embedder
from xiaoman_memory.words import folded

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

FOLDER = "stickers"
SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
MAX_BYTES = 5 * 2**20
NEAR_ENOUGH = 0.75  # the cosine of a phrase and a clause of her reply
CLAUSE = re.compile(r"\w[^,.!?;:~。、…\n]*")
SHORTEST_CLAUSE_BYTES = 6  # "well" and 来 are near almost any short phrase


class Sticker(NamedTuple):
    """A picture in the stickers folder, and the phrases in its name."""

    path: Path
    name: str
    """Its path within the folder."""
    phrases: tuple[str, ...]


BUILT_IN = tuple(  # scripts/draw_stickers.py draws them
    Sticker(Path(__file__).with_name("art") / f"{emotion}.png", f".art/{emotion}.png", (emotion,))
    for emotion in ("happy", "surprised", "shy", "smug", "sleepy")
)


def find(folder: Path) -> list[Sticker]:
    found = []
    for path in sorted([*folder.glob("*"), *folder.glob("*/*")]):
        name = path.relative_to(folder)
        hidden = any(part.startswith(".") for part in name.parts)
        if path.suffix.lower() in SUFFIXES and not hidden and (phrases := _phrases(name)):
            with contextlib.suppress(OSError):  # a broken link, or it has just been deleted
                if path.is_file() and 0 < path.stat().st_size <= MAX_BYTES:
                    found.append(Sticker(path, name.as_posix(), phrases))
    return found


def _phrases(name: Path) -> tuple[str, ...]:
    """`Good_night, 晚安 (2).png` has two. A subfolder's name counts for all that is in it."""
    pieces = re.split(r"[/,;、]", folded(name.with_suffix("").as_posix()))
    words = (re.sub(r"[\s_-]+", " ", re.sub(r"[\d()\s_-]+$", "", piece)) for piece in pieces)
    return tuple(filter(None, map(str.strip, words)))


class StickerChooser:
    """Finds the stickers that suit a reply."""

    def __init__(self) -> None:
        self.embedder: Embedder | None = None
        self._vectors: dict[str, NDArray[np.float32]] = {}

    def matching(self, stickers: Sequence[Sticker], reply: str, names: set[str]) -> list[Sticker]:
        """Those that she names; else the nearest in meaning; else those that show what she does."""
        text = lexicon.prose_of(reply)
        return (
            [each for each in stickers if _is_said(each, text)]
            or self._nearest(stickers, text)
            or [each for each in stickers if names & {*lexicon.names_in(", ".join(each.phrases))}]
        )

    def _nearest(self, stickers: Sequence[Sticker], text: str) -> list[Sticker]:
        clauses = [c for c in CLAUSE.findall(text) if len(c.encode()) >= SHORTEST_CLAUSE_BYTES]
        if not (self.embedder and stickers and clauses):
            return []
        phrases = {phrase for sticker in stickers for phrase in sticker.phrases}
        if new := sorted(phrases - self._vectors.keys()):
            self._vectors |= zip(new, self.embedder.embed(new), strict=True)
        said = self.embedder.embed(clauses)
        scores = {phrase: float((said @ self._vectors[phrase]).max()) for phrase in phrases}
        best = max(scores, key=scores.__getitem__)
        return [each for each in stickers if best in each.phrases and scores[best] >= NEAR_ENOUGH]


def _is_said(sticker: Sticker, text: str) -> bool:
    """A lone character such as 好 is part of too many words."""
    phrases = [phrase for phrase in sticker.phrases if len(phrase) > 1]
    found = re.finditer(lexicon.pattern_of(phrases), text) if phrases else ()
    return any(not lexicon.is_negated(text, match.start()) for match in found)
