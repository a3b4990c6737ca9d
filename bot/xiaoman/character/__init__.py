"""Who she is: the built-in card or an imported one, and the lore that goes with it."""

from xiaoman.character.cast import current
from xiaoman.character.persona import Character

__all__ = ["Character", "current"]
