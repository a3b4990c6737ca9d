"""What the systems' accessibility trees have in common."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

MOST_CHILDREN = 300  # a spreadsheet claims billions
LONGEST_VALUE = 4000


class Gone(Exception):
    """The element cannot be reached."""


class Silent(Gone):
    """Its program does not answer, which is not to say that it has closed."""


class Look(NamedTuple):
    role: str
    name: str
    states: list[str]
    """Of: disabled, editable, checked, selected."""
    is_password: bool


class Node(Protocol):
    def look(self) -> Look | None:
        """None if it is not on the screen."""

    def children(self) -> Iterator["Node"]: ...

    def value(self) -> str: ...

    def press(self) -> bool:
        """Whether it has anything like a click."""

    def write(self, text: str) -> bool:
        """Replace its text, and say whether it took it."""


class Window(NamedTuple):
    node: Node
    app: str
    process: int


class Tree(Protocol):
    def windows(self) -> Iterator[Window]: ...

    def open_app(self, name: str) -> None: ...

    def close(self) -> None: ...
