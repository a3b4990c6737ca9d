"""The browser tools. Each action returns the page as it is afterwards."""

import json
from typing import Annotated, Any

from pydantic import Field

from xiaoman.component import component
from xiaoman.features.browser.browser import Browser
from xiaoman.features.browser.outline import element_in
from xiaoman.i18n import Language, say
from xiaoman.settings.sections.permissions import PermissionSettings
from xiaoman.workspace.files.editor import Editor, OpenFile
from xiaoman.workspace.network.address_guard import parse_web_url, url_intent
from xiaoman.workspace.permissions.decision import check_file_rules, check_final_url
from xiaoman_harness.policy import Intent, Risk
from xiaoman_harness.tools import Effect, ToolFailure, tool

Ref = Annotated[str, Field(pattern=r"^\w+$")]


@component
class BrowserTools:
    """What the browser tools work with in one turn."""

    browser: Browser
    editor: Editor
    permissions: PermissionSettings
    language: Language
    """The language of approval requests. It must not change until the owner has answered."""
    space: str = ""

    async def state_after(self, action: str, *arguments: object) -> dict[str, Any]:
        """Refuses a page that the owner's rules deny, such as one that a redirect led to."""
        state: dict[str, Any] = await self.browser.do(self.space, action, *arguments)
        check_final_url(self.permissions, state["url"])
        return state

    async def report(self, action: str, *arguments: object) -> str:
        state = await self.state_after(action, *arguments)
        notes = [*state["notes"], *(f"Not loaded: {x}" for x in self.browser.take_failures())]
        return "\n".join(filter(None, [state["title"], state["url"], *notes, state["outline"]]))

    async def intent_on(self, phrase: str, ref: str, text: str = "") -> Intent:
        state = await self.state_after("look")
        element = element_in(state["outline"], ref)
        if element is None:
            raise ToolFailure(f"the page has no element {ref} now; use browser_read")
        quoted = json.dumps(text, ensure_ascii=False)
        shown = say(self.language, phrase, url=state["url"], element=element, text=quoted)
        return Intent(Risk.OUTWARD, state["url"], shown)

    async def open_png(self, path: str) -> OpenFile:
        if not path.lower().endswith(".png"):
            raise ToolFailure("a screenshot's name ends in .png")
        file = await self.editor.open(path)
        check_file_rules(self.permissions, "write_file", file.name)
        return file


@tool(effect=Effect.READ, family="browser", intent=url_intent, foreign=True)
async def browser_open(tools: BrowserTools, url: str) -> str:
    """Open a URL in the browser, for a page that needs scripts or clicks."""
    return await tools.report("open", str(parse_web_url(url)))


@tool(effect=Effect.READ, family="browser", foreign=True)
async def browser_read(tools: BrowserTools) -> str:
    """The open page as it is now."""
    return await tools.report("read")


async def _clicking(tools: BrowserTools, ref: str) -> Intent:
    return await tools.intent_on("browser.click", ref)


@tool(effect=Effect.ONCE, family="browser", intent=_clicking, foreign=True)
async def browser_click(tools: BrowserTools, ref: Ref) -> str:
    """Click an element by its ref, such as e5."""
    return await tools.report("click", ref)


async def _typing(tools: BrowserTools, ref: str, text: str, submit: bool = False) -> Intent:
    return await tools.intent_on("browser.submit" if submit else "browser.type", ref, text)


@tool(effect=Effect.ONCE, family="browser", intent=_typing, foreign=True)
async def browser_type(tools: BrowserTools, ref: Ref, text: str, submit: bool = False) -> str:
    """Fill a field, or choose an option by its label. `submit` then presses Enter."""
    return await tools.report("type", ref, text, submit)


async def _saving(tools: BrowserTools, path: str) -> Intent:
    file, state = await tools.open_png(path), await tools.state_after("look")
    phrase = "browser.screenshot" if file.data is None else "browser.screenshot_over"
    shown = say(tools.language, phrase, url=state["url"], name=file.name)
    return Intent(Risk.WRITE, file.name, shown)


@tool(effect=Effect.IDEMPOTENT, family="browser", intent=_saving)
async def browser_screenshot(tools: BrowserTools, path: str) -> str:
    """Save the browser's window as a .png in the workspace."""
    file = await tools.open_png(path)
    await tools.editor.save(file, await tools.browser.do(tools.space, "screenshot"))
    return f"Saved {file.name}."


TOOLS = (browser_open, browser_read, browser_click, browser_type, browser_screenshot)
