"""A desktop's windows as text for the model, and finding an element by its name."""

import json
from collections import Counter
from dataclasses import dataclass, replace

from xiaoman.component import component
from xiaoman.features.senses.desktop import Desktop
from xiaoman.settings.sections.permissions import PermissionSettings
from xiaoman.workspace.permissions.decision import decide_for
from xiaoman_harness.policy import Intent, Risk, Verdict
from xiaoman_harness.tools import ToolFailure


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def plain(text: str) -> str:
    return " ".join(text.casefold().split())


@dataclass(frozen=True)
class UiElement:
    """A button, field or other element of a window."""

    id: int
    role: str
    name: str
    value: str
    states: list[str]
    ordinal: str = ""

    @property
    def label(self) -> str:
        """No other element of its window has the same."""
        return " ".join(filter(None, [self.role, self.name and quoted(self.name), self.ordinal]))

    @property
    def line(self) -> str:
        value = f" = {quoted(self.value)}" if self.value not in ("", self.name) else ""
        return self.label + value + "".join(f" [{state}]" for state in self.states)

    def shows(self, text: str) -> bool:
        return text in self.states or any(plain(text) in plain(x) for x in (self.name, self.value))


@dataclass(frozen=True)
class WindowContent:
    """One window's elements at one moment."""

    title: str
    elements: list[UiElement]
    is_whole: bool

    def __str__(self) -> str:
        rest = [] if self.is_whole else ["(There is more, which could not be read.)"]
        return "\n".join([f"Window {quoted(self.title)}", *(x.line for x in self.elements), *rest])

    def called(self, words: str) -> list[UiElement]:
        if exact := [x for x in self.elements if words in (x.label, x.line)]:
            return exact
        named = [x for x in self.elements if _bare(x.name) == _bare(words)]
        # A field and its label share a name.
        return [x for x in named if x.role != "label"] or named

    def one(self, words: str, to_type_in: bool) -> UiElement:
        found = self.called(words)
        found = [x for x in found if to_type_in and "editable" in x.states] or found
        if len(found) != 1:
            choice = f"; choose from {', '.join(x.label for x in found)}" if found else ""
            raise ToolFailure(f"{len(found)} elements are called {quoted(words)}{choice}")
        return found[0]


@dataclass(frozen=True)
class DesktopWindow:
    """An open window."""

    id: int
    app: str
    title: str

    def __str__(self) -> str:
        return f"{self.title} ({self.app})"


@component
class WindowReader:
    """Lists and reads the windows that the permission rules allow."""

    desktop: Desktop
    permissions: PermissionSettings
    tool: str

    async def all(self) -> list[DesktopWindow]:
        """One that a rule denies, by its title or its app, does not exist for her."""
        windows = [DesktopWindow(**each) for each in await self.desktop.request("windows")]
        return [x for x in windows if not (self._denies(x.title) or self._denies(x.app))]

    async def called(self, words: str) -> list[DesktopWindow]:
        windows, wanted = await self.all(), plain(words)
        exact = [x for x in windows if wanted in (plain(x.title), plain(str(x)))]
        return exact or [x for x in windows if wanted in plain(str(x))]

    async def view(self, words: str) -> WindowContent:
        found = await self.called(words)
        if len(found) != 1:
            choice = f": {'; '.join(map(str, found))}" if found else ""
            raise ToolFailure(f"{len(found)} windows match {quoted(words)}{choice}")
        return await self.read(found[0])

    async def read(self, window: DesktopWindow) -> WindowContent:
        answer = await self.desktop.request("read", window=window.id)
        elements = [UiElement(**each) for each in answer["elements"][1:]]  # the first is the window
        worth_it = [x for x in elements if x.name or x.value or _can_be_used(x)]
        return WindowContent(window.title, _numbered(worth_it), answer["is_whole"])

    def _denies(self, target: str) -> bool:
        ruling = decide_for(self.permissions, self.tool, "desktop", Intent(Risk.READ, target))
        return ruling.verdict is Verdict.DENY


def _bare(name: str) -> str:
    return plain(name).strip('"').rstrip(":：.… ")


def _can_be_used(element: UiElement) -> bool:
    return "editable" in element.states or element.role.endswith(("button", "box", "password"))


def _numbered(elements: list[UiElement]) -> list[UiElement]:
    counts, seen, numbered = Counter(x.label for x in elements), Counter[str](), []
    for element in elements:
        seen[label := element.label] += 1
        numbered.append(replace(element, ordinal=f"#{seen[label]}" if counts[label] > 1 else ""))
    return numbered
