"""The child process that drives Chromium with Playwright."""

import contextlib
import json
import os
import re
import sys
import time
from collections.abc import Iterator
from typing import Any

from playwright.sync_api import (
    BrowserContext,
    Dialog,
    Error,
    Locator,
    Page,
    Request,
    sync_playwright,
)

from xiaoman.features.browser.outline import CLOSING_SECONDS, FILLED_FIELD, NO_PAGE
from xiaoman.process.parent import CallFailed, Parent

LOAD_MS, ACTION_MS, FIRST_TRY_MS, TICK_MS = 25_000, 8_000, 1_000, 100
SETTLE_SECONDS = 4
UNREADABLE = "(the page is busy or has crashed, and cannot be read)"


class Tab:
    """The open page, and the actions that the tools can take on it."""

    def __init__(self, context: BrowserContext) -> None:
        self._context = context
        self._loading: set[Request] = set()
        self._notes: list[str] = []
        self._is_acting = False
        context.set_default_timeout(ACTION_MS)
        context.on("request", lambda request: self._loading.add(request))
        context.on("requestfinished", lambda request: self._loading.discard(request))
        context.on("requestfailed", lambda request: self._loading.discard(request))
        context.on("dialog", self._answer)

    def do(self, action: str, *arguments: Any) -> Any:
        try:
            return getattr(self, action)(*arguments)
        except Error as error:
            raise CallFailed(error.message.splitlines()[0]) from None

    def open(self, url: str) -> dict[str, Any]:
        """In a new tab, so that a page that hangs or has crashed is left behind."""
        earlier, page = self._context.pages, self._context.new_page()
        for old in earlier:
            old.close()
        self._loading.clear()
        response = page.goto(url, wait_until="domcontentloaded", timeout=LOAD_MS)
        if response and not response.ok:
            self._notes.append(f"HTTP status {response.status}")
        return self._settled()

    def look(self) -> dict[str, Any]:
        page = self._page
        try:
            outline, title = self._without_passwords(_snapshot(page)), page.title()
        except Error:
            outline, title = UNREADABLE, ""
        return {"url": page.url, "title": title, "outline": outline}

    def read(self) -> dict[str, Any]:
        state = self.look()
        notes, self._notes = self._notes[-5:], []
        return state | {"notes": notes}

    def click(self, ref: str) -> dict[str, Any]:
        with self._acting():
            self._element(ref).click(no_wait_after=True)
            return self._settled()

    def type(self, ref: str, text: str, submit: bool) -> dict[str, Any]:
        element = self._element(ref)
        with self._acting():
            if element.evaluate("element => element.tagName") == "SELECT":
                element.select_option(label=text)
            else:
                element.fill(text)
            if submit:
                self._page.keyboard.press("Enter")
            return self._settled()

    def screenshot(self) -> bytes:
        return self._page.screenshot()

    @property
    def _page(self) -> Page:
        """The newest tab, since a link may have opened one."""
        if not self._context.pages:
            raise CallFailed(NO_PAGE)
        return self._context.pages[-1]

    @contextlib.contextmanager
    def _acting(self) -> Iterator[None]:
        self._is_acting = True
        try:
            yield
        finally:
            self._is_acting = False

    def _element(self, ref: str) -> Locator:
        return self._page.locator(f"aria-ref={ref}")

    def _without_passwords(self, outline: str) -> str:
        """The snapshot spells them out, also one that the owner or the site has filled in."""

        def masked(field: re.Match[str]) -> str:
            kind = self._element(field["ref"]).get_attribute("type") or ""
            return f"{field['head']}(hidden)" if kind.lower() == "password" else field[0]

        return FILLED_FIELD.sub(masked, outline)

    def _settled(self) -> dict[str, Any]:
        """The state once the page is idle. It never fails: the action has happened."""
        deadline, quiet_ticks = time.monotonic() + SETTLE_SECONDS, 0
        while quiet_ticks < 2 and self._context.pages and (left := deadline - time.monotonic()) > 0:
            with contextlib.suppress(Error):  # the tab closed itself, or stayed busy
                self._page.wait_for_timeout(TICK_MS)
                # A busy page has yet to start its requests, so it must answer first.
                self._page.wait_for_function("true", timeout=left * 1000)
            quiet_ticks = 0 if self._loading else quiet_ticks + 1
        self._loading.clear()  # one that never ends must not hold up the next action too
        if not self._context.pages:
            self._notes.append("The page closed itself.")
            self._context.new_page()
        return self.read()

    def _answer(self, dialog: Dialog) -> None:
        """A confirmation is part of the action that the owner approved. Others are declined."""
        agree = self._is_acting and dialog.type != "prompt"
        verdict = "accepted" if agree else "dismissed"
        self._notes.append(f"A dialog was {verdict}: {dialog.message[:300]}")
        with contextlib.suppress(Error):
            (dialog.accept if agree else dialog.dismiss)()


def _snapshot(page: Page) -> str:
    """A frame that has not loaded is waited for until the timeout, so the first try is short."""
    try:
        return page.aria_snapshot(mode="ai", timeout=FIRST_TRY_MS)
    except Error:
        return page.aria_snapshot(mode="ai")


def main(options: dict[str, Any]) -> None:
    parent = Parent(CLOSING_SECONDS)  # Chromium saves its cookies when it is closed
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # there, Chromium has no sandbox
    with sync_playwright() as playwright:
        try:
            context = playwright.chromium.launch_persistent_context(
                **options, chromium_sandbox=not is_root, accept_downloads=False
            )
        except Error as error:
            log = re.sub(r"<launching>.*|[═║╔╗╚╝]", "", error.message)
            cause = f"Chromium did not start: {' '.join(log.split())[:600]}"

            def fail(*_: object) -> None:
                raise CallFailed(cause)

            parent.serve(fail)
        else:
            with context:
                parent.serve(Tab(context).do)


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
