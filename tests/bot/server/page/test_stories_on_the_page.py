"""Stories and taking back on the Chat screen, in Chromium."""

import asyncio
import json
import re
from pathlib import Path

import pytest
from playwright.async_api import expect

from support import cards
from support.page import shoot
from support.vendor import Hangs
from xiaoman.character import library
from xiaoman.messaging.announcer import Announcement

MIRA = cards.card(first_mes="Mind the gulls, {{user}}.", alternate_greetings=["The lamp is out."])


async def write(page, text):
    await expect(page.get_by_role("dialog")).to_be_hidden()
    await page.locator(".composer textarea").fill(text)
    await press(page, "Send")


async def press(within, name):
    await within.get_by_role("button", name=name, exact=True).click()


async def rewrite(page, name, old, new):
    await press(page, name)
    box = page.get_by_role("dialog").get_by_role("textbox")
    await expect(box).to_have_value(old)
    await box.fill(new)
    await press(page, "Save")


async def shows(page, *texts):
    await expect(page.get_by_role("log").locator("li:not(.service) .bubble")).to_have_text(texts)


async def test_the_last_exchange_is_retried_flipped_edited_and_taken_back(her, vendor, visit):
    await her.start()
    page = await visit()
    vendor.answers("Biscuit.", "Pretzel.", "Rex.", Hangs(after="Once upon a time"))
    await write(page, "name my cat")
    await press(page, "Retry")
    await shows(page, "You: name my cat", "Pretzel.")
    await expect(page.locator(".alternatives")).to_have_text("2 / 2")
    await shoot(page, "take-back")
    await press(page, "Previous reply")
    await shows(page, "You: name my cat", "Biscuit.")
    await expect(page.locator(".alternatives")).to_have_text("1 / 2")
    await expect(page.get_by_role("button", name="Continue")).to_be_hidden()

    await rewrite(page, "Edit mine", "name my cat", "name my dog")
    await shows(page, "You: name my dog", "Rex.")
    await press(page, "Take back")
    await shows(page)

    await write(page, "tell a tale")
    await expect(page.locator(".draft")).to_contain_text("Once upon a time")
    await press(page, "Stop")
    await expect(page.get_by_role("log")).to_contain_text("Once upon a time")
    await her.ask("go on")
    assert "Once upon a time" in vendor.requests[-1].text


async def test_a_card_with_no_picture_has_its_initial_and_not_her_face(her, visit):
    await her.start()
    await her.service.database.write(library.add, library.read_file(cards.saved(MIRA), "en"))
    await her.ask("/story Mira")
    page = await visit()
    for face in (page.locator(".portrait .avatar"), page.locator(".message .avatar")):
        await expect(face).to_have_attribute("src", re.compile("%3EM%3C%2Ftext"))
        await face.evaluate("image => image.decode()")
    await shoot(page, "story-initial")

    await her.ask("/story off")
    await expect(page.locator(".portrait .avatar")).to_have_attribute("src", re.compile("png$"))


@pytest.mark.parametrize("phone", [False, True])
async def test_a_story_from_its_greeting_to_its_export(her, vendor, visit, phone):
    await her.start()
    await her.service.database.write(library.add, library.read_file(cards.saved(MIRA), "en"))
    await her.ask("real life")
    page = await visit(phone=phone)
    bar, dialog = page.get_by_role("navigation", name="This story"), page.get_by_role("dialog")

    await press(page, "Stories")
    await page.get_by_label("Character of a new story").select_option("Mira")
    await press(page, "Begin a story")
    await expect(page.get_by_role("heading", name="Mira", level=1)).to_be_visible()
    await press(page, "Next reply")
    await shows(page, "The lamp is out.")
    await press(page, "Previous reply")
    await shows(page, "Mind the gulls, friend.")
    await press(page, "Persona and author's note")
    await page.get_by_label("Your name in this story").fill("<b>Rowan")
    await page.get_by_label("Author's note", exact=True).fill("A storm is near.")
    await shoot(page, "story-setup")
    await press(page, "Save")

    vendor.answers("*She lifts the lamp.* Come up.", "Mind the step.", Hangs(after="Yes."))
    await write(page, "*I knock.*")
    await expect(page.locator(".owner .bubble em")).to_have_text("I knock.")
    await expect(page.get_by_role("log")).to_contain_text("Come up.")
    await press(page, "Continue")
    await shows(
        page,
        "Mind the gulls, <b>Rowan.",
        "You: I knock.",
        "She lifts the lamp. Come up. Mind the step.",
    )
    assert "A storm is near." in vendor.requests[-1].text
    await rewrite(page, "Edit hers", "*She lifts the lamp.* Come up. Mind the step.", "Go away.")
    await expect(page.get_by_role("log")).to_contain_text("Go away.")
    await write(page, "Really?")
    await expect(page.locator(".draft")).to_contain_text("Yes.")
    await press(page, "Stop")
    await expect(page.get_by_role("log")).to_contain_text("Yes.")
    await her.service.announcer.announce(Announcement("Time to stretch."))
    await her.settled()
    await expect(page.locator(".outside .bubble")).to_have_text(
        "(Outside the story)Time to stretch."
    )
    await expect(page.get_by_text("Time to stretch.")).to_have_count(1)
    await shoot(page, "story")
    assert await page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    await press(page.get_by_role("listitem").filter(has_text="Go away."), "Branch from here")
    await expect(bar).to_contain_text("Story 2 · Mira")
    await shows(page, "Mind the gulls, <b>Rowan.", "You: I knock.", "Go away.")
    await press(bar, "Leave")
    await shows(page, "You: real life", "ok", "Time to stretch.")

    await press(page, "Stories")
    first = dialog.get_by_role("listitem").filter(has_text="Story 1")
    async with page.expect_download() as downloading:
        await press(first, "Export for SillyTavern")
    log = Path(await (await downloading.value).path())
    assert json.loads((await asyncio.to_thread(log.read_text)).splitlines()[-1])["mes"] == "Yes."
    await shoot(page, "stories")
    await press(first, "Delete")
    await press(page.get_by_role("dialog", name="Story 1"), "Delete")
    await expect(first).to_be_hidden()
    await page.get_by_label("Who she is with you outside stories").select_option("Mira")
    await expect(page.locator(".chat-head h1")).to_have_text("Mira")
    await dialog.locator("input[type=file]").set_input_files(log)
    await dialog.get_by_role("button", name="Story 3").click()
    await expect(page.get_by_role("log")).to_contain_text("Really?")


async def test_what_waited_offline_never_crosses_into_or_out_of_a_story(her, vendor, visit):
    await her.start()
    await her.service.database.write(library.add, library.read_file(cards.saved(MIRA), "en"))
    page = await visit()
    for command, lines, reason in (
        ("/story Mira", ["My PIN is 4711."], "you wrote it in real life"),
        ("/story off", ["I am a smuggler.", "/edit I am a spy."], "you wrote it in story 1"),
    ):
        await expect(page.locator(".chat:not(.away)")).to_be_visible()
        await her.stop()
        for count, line in enumerate(lines, 1):
            await write(page, line)
            await expect(page.get_by_text("Not sent yet")).to_have_count(count)
        await page.goto("about:blank")

        await her.start()
        await her.ask(command)
        await page.goto(f"{her.address.url}/#/chat")
        await expect(page.get_by_text(reason).first).to_be_visible()
        await expect(page.locator(".composer textarea")).to_have_value("\n".join(lines))
    assert not vendor.requests
