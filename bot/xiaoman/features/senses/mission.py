"""Desktop automation: steps that each say what must be true afterwards, which code checks.

`Check` and `Step` are the tool's schema, so a docstring on them would be sent to the model.
"""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from xiaoman.features.senses.windows import WindowReader, quoted
from xiaoman_harness.clock import Clock
from xiaoman_harness.tools import ToolFailure, ToolUncertain

CHECK_TIMEOUT_SECONDS = {"open": 30, "click": 8, "type": 3}
SECONDS_BETWEEN_CHECKS = 0.25

Words = Annotated[str, Field(pattern=r"\S")]


class Check(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    window: Words
    element: str = ""
    shows: str = Field("", description="text, or checked, selected or disabled")
    absent: bool = False


class Step(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    do: Literal["open", "click", "type"]
    target: Words = Field(description="an app's or element's name")
    window: str = ""
    text: str = Field("", description="replaces the field's text")
    then: Check

    @model_validator(mode="after")
    def _names_its_window(self) -> Self:
        if self.do != "open" and not self.window.strip():
            raise ValueError(f"a step that does {self.do} needs its window")
        return self


@dataclass(frozen=True)
class Mission:
    """Runs the steps in order, and pauses at the first whose check fails."""

    windows: WindowReader
    clock: Clock

    async def run(self, steps: Sequence[Step]) -> str:
        desktop = self.windows.desktop
        desktop.is_paused, desktop.screenshot = True, None  # until the last check has passed
        for number, step in enumerate(steps, 1):
            where = (
                f"step {number} of {len(steps)}; the {number - 1} before it are done and checked"
            )
            try:
                await self._run_step(step)
            except ToolUncertain as error:
                raise ToolUncertain(f"{error} in {where}") from None
            except ToolFailure as error:
                seen = await self._describe(step.then.window, step.window)
                advice = "Tell the user. To go on, start a mission with the steps that are left."
                raise ToolFailure(f"Paused at {where}. {error}\n{advice}\n{seen}") from None
        desktop.is_paused = False
        seen = await self._describe(step.then.window)
        return f"All {len(steps)} steps are done and checked.\n{seen}"

    async def _run_step(self, step: Step) -> None:
        try:
            await self._act(step)
        except ToolFailure as error:
            raise ToolFailure(f"It was not done: {error}") from None
        deadline = self.clock.monotonic() + CHECK_TIMEOUT_SECONDS[step.do]
        try:
            while not (holds := await self._holds(step.then)) and self.clock.monotonic() < deadline:
                await self.clock.sleep(SECONDS_BETWEEN_CHECKS)
        except ToolFailure as error:
            raise ToolUncertain(f"it could not be checked ({error})") from None
        if not holds:
            check = step.then.model_dump_json(exclude_defaults=True)
            raise ToolFailure(f"It was done, but this did not come true: {check}")

    async def _act(self, step: Step) -> None:
        request = self.windows.desktop.request
        held_before = await self._holds(step.then)
        if step.do == "open":
            if not held_before:
                await request("open_app", name=step.target)
            return
        element = (await self.windows.view(step.window)).one(step.target, step.do == "type")
        if held_before and (step.do == "click" or element.value != step.text):
            raise ToolFailure("its check holds already, so it could not tell if the step worked")
        if step.do == "click":
            await request("press", element=element.id)
        else:
            await request("write", element=element.id, text=step.text)

    async def _holds(self, check: Check) -> bool:
        windows = await self.windows.called(check.window)
        if not (check.element or check.shows):
            return bool(windows) != check.absent
        views = [await self.windows.read(window) for window in windows]
        is_there = any(
            element.shows(check.shows)
            for view in views
            for element in (view.called(check.element) if check.element else view.elements)
        )
        if check.absent:  # which only a window that is there, and was read whole, can show
            return bool(views) and all(view.is_whole for view in views) and not is_there
        return is_there

    async def _describe(self, *windows: str) -> str:
        for words in filter(None, windows):
            with contextlib.suppress(ToolFailure, ToolUncertain):
                return str(await self.windows.view(words))
        return f"No single window matches {quoted(windows[0])} now."
