"""How much of a model's window a card and its lore may take, and how they are cut to fit."""

from collections.abc import Iterable, Sequence

from xiaoman.character.lorebook import LoreEntry
from xiaoman.character.macros import Macros
from xiaoman_harness.tokens import text_tokens

# Shares of the window. Together they leave half of it for the conversation.
CARD = 1 / 4
BOOKS = 1 / 16
LORE = 1 / 8
DIRECTIONS = 1 / 16

# A chat is compacted long before a large window is full, and a card must leave room below that.
MAX_WINDOW = 32_000
MIN_CARD_TOKENS = 200  # the built-in card is never cut
ELLIPSIS = "…"


def cost(text: str) -> int:
    """Tokens of a text and of the blank line after it."""
    return text_tokens(text + "\n\n") if text else 0


def clip(text: str, tokens: int) -> str:
    if cost(text) <= tokens:
        return text
    data = text.encode()
    room = max(len(data) * (tokens - 3) // cost(text), 0)
    kept = data[:room].decode(errors="ignore").rstrip()
    return kept and kept + ELLIPSIS


def shares(needs: Sequence[int], total: int) -> list[int]:
    """Divides `total`: small needs are met in full, and the large ones share the rest evenly."""
    given = [0] * len(needs)
    for served, index in enumerate(sorted(range(len(needs)), key=needs.__getitem__)):
        given[index] = min(needs[index], total // (len(needs) - served))
        total -= given[index]
    return given


def standing_lore(entries: Iterable[LoreEntry], macros: Macros) -> list[tuple[LoreEntry, str]]:
    """The constant entries and their texts, the most important first."""
    standing = (entry for entry in entries if entry.usable and entry.standing)
    ranked = sorted(standing, key=lambda entry: -entry.order)
    return [(entry, macros.expand(entry.content)) for entry in ranked]


def fit_lore(ranked: Iterable[tuple[LoreEntry, str]], tokens: int) -> list[tuple[LoreEntry, str]]:
    """Those that fit whole, in prompt order. The first is cut short rather than left out."""
    kept: list[tuple[LoreEntry, str]] = []
    for entry, whole in ranked:
        text = whole if kept else clip(whole, tokens)
        if 0 < cost(text) <= tokens:
            kept.append((entry, text))
            tokens -= cost(text)
    return sorted(kept, key=lambda pair: pair[0].order)
