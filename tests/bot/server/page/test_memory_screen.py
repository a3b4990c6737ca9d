import re
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest
from playwright.async_api import expect

from support.cards import card, entry, saved
from support.clock import FakeClock
from support.page import call, shoot
from support.pet_line import pet_of
from support.remembering import Days, claim
from xiaoman.character import library
from xiaoman.i18n import say
from xiaoman_memory import facts
from xiaoman_memory.records import Kind, Memory, MemoryState

MARKUP = "<img src=x onerror=alert(1)> **bold**"


async def note(her, text, kind=Kind.FACT, audience="owner", days_ago=0, **fields):
    database, at = her.service.database, her.clock.now() - timedelta(days_ago)
    fact = Memory(await database.read(facts.new_id), audience, kind, text, at, **fields)
    return await database.write(facts.add, fact)


async def test_a_fact_is_traced_corrected_shared_and_forgotten(her, vendor, qq, visit):
    days = Days(her, vendor, qq)
    await her.start(qq, qq__allow="*")
    await days.say("My cat is called Tuanzi")
    await days.pause(claim("The user's cat is called Tuanzi", "My cat is called Tuanzi"))
    page = await visit("memory/fact")
    dialog = page.get_by_role("dialog").last

    async def press(name):
        await dialog.get_by_role("button", name=name, exact=True).click()

    async def told_in_a_group():
        return (await days.say("what is the cat called?", user=qq.stranger, group=qq.group)).text

    await page.get_by_role("button", name="cat is called Tuanzi").press("Enter")
    await expect(dialog.locator("blockquote")).to_have_text("My cat is called Tuanzi")
    await expect(dialog).to_contain_text("Your private chats only")
    await press("Edit")
    await dialog.get_by_role("textbox").fill("The user's cat is called Doubao")
    await press("Save")
    row = page.get_by_role("button", name="cat is called Doubao")
    await expect(row).to_be_focused()
    assert "Doubao" not in await told_in_a_group()

    await row.click()
    await expect(dialog.get_by_role("listitem")).to_contain_text(["Doubao", "Tuanzi"])
    await shoot(page, "memory-fact")
    await press("Share")
    await expect(dialog).to_contain_text("in every group")
    await press("Share")
    await expect(row).to_contain_text("Shared")
    assert "Doubao" in await told_in_a_group()

    await row.click()
    await press("Forget")
    await expect(dialog).to_contain_text("2 memories go")
    await shoot(page, "memory-forget")
    await press("Forget")
    await expect(page.get_by_text("Nothing here yet")).to_be_visible()
    assert await days.facts() == []
    assert "Tuanzi" not in (await days.say("what is my cat called?")).text


STORIES = {
    "en": (
        *("No exclamation marks, please", "My sister Lena has moved in", "I named my fern Basil"),
        *("Their sister Lena has moved in. I told them of my fern.", "My sister Lina has moved in"),
    ),
    "zh": (
        *("以后别用感叹号", "我妹妹小雨搬来住了", "我给我的绿萝起名叫小绿"),
        *("妹妹小雨搬来住了。我说起了我的绿萝。", "我妹妹小语搬来住了"),
    ),
}


@pytest.mark.parametrize("language", STORIES)
async def test_the_brief_shows_each_lines_source_and_is_corrected(her, vendor, qq, visit, language):
    style, sister, fern, episode, corrected = STORIES[language]
    days, words = Days(her, vendor, qq), partial(say, language)
    await her.start(language=language)
    for window, text, reply in ("page", style, "ok"), ("pet", sister, fern):
        vendor.answers(reply)
        async with pet_of(her, window) as line:
            await line.say(text)
            await line.shows(reply)
    found = claim(style, style, "style"), claim(sister, sister, "people")
    await days.pause(*found, claim(fern, fern, "herself"), episode=episode)
    page = await visit("memory", language=language)
    rows, dialog = page.locator(".memory-screen .item"), page.get_by_role("dialog")

    await expect(rows).to_have_count(4)
    prompt = (await days.say("hi")).text
    assert all(f"- {x}" in prompt for x in await rows.locator(".item-title").all_inner_texts())
    you, name = words("page/common.you"), {"en": "Xiaoman", "zh": "小满"}[language]
    sources = (you, "page"), (you, "pet"), (name, "pet"), (name, "page")
    await expect(rows.locator(".row")).to_have_text(
        [re.compile(f"{who} · .* · {words(f'page/common.channel_{x}')}$") for who, x in sources]
    )
    await shoot(page, f"memory-brief-{language}")

    await rows.nth(1).get_by_role("button").press("Enter")
    await dialog.get_by_role("button", name=words("page/memory.edit")).click()
    await dialog.get_by_role("textbox").fill(corrected)
    await dialog.get_by_role("button", name=words("page/common.save")).click()
    await expect(page.get_by_role("button", name=corrected)).to_be_focused()
    assert f'- "{corrected}"' in (await days.say("hi")).text


@pytest.mark.parametrize("language", STORIES)
async def test_the_diary_is_shown_by_day_and_corrected(her, visit, language):
    *_, episode, corrected = STORIES[language]
    words = partial(say, language)
    her.clock = FakeClock(datetime(2026, 3, 2, 12, tzinfo=UTC), skip_under=2)
    await her.start(language=language)
    for number in range(32):  # four a day, so that the second page begins within a day
        ago = number // 4 + number % 4 / 24
        await note(her, f"{episode} {number}", Kind.EPISODE, days_ago=ago, channel="qq")
    await note(her, "A group's day", Kind.EPISODE, "qq:group:42")
    page = await visit("memory/episode", language=language)
    rows, dialog = page.locator(".memory-screen .item-title"), page.get_by_role("dialog").last

    await expect(rows).to_have_count(30)
    await shoot(page, f"memory-diary-{language}")
    await page.get_by_role("button", name=words("page/common.show_more")).click()
    await expect(rows).to_have_count(32)
    await expect(page.locator(".diary-day")).to_have_count(8)

    await rows.first.click()
    await dialog.get_by_role("button", name=words("page/memory.edit")).click()
    await dialog.get_by_role("textbox").fill(corrected)
    await dialog.get_by_role("button", name=words("page/common.save")).click()
    await expect(rows.first).to_have_text(corrected)
    await rows.first.click()
    await dialog.get_by_role("button", name=words("page/memory.forget")).click()
    await expect(dialog.locator("del")).to_contain_text([corrected])
    await shoot(page, f"memory-diary-forget-{language}")


async def test_shelves_are_paged_searched_and_kept_apart(her, visit):
    await her.start()
    for number in range(31):
        await note(her, f"第{number}本书", days_ago=number + 1)
    await note(her, MARKUP, quote=MARKUP)
    await note(her, "大概喜欢龙井茶", state=MemoryState.PROPOSED)
    await note(her, "群里周五聚餐", audience="qq:group:42")
    document = saved(card(lore=[entry("harbour"), entry("tower", MARKUP)]))
    await her.service.database.write(library.add, library.read_file(document, "en"))
    await her.service.database.write(library.use, "Mira", "en")
    await her.ask("tell me of the tower")
    page = await visit("memory/fact", language="zh", phone=True)
    rows = page.locator(".memory-screen .item-title")

    await expect(rows).to_have_count(30)
    await page.get_by_role("button", name="显示更多").click()
    await expect(rows).to_have_text([MARKUP, *(f"第{number}本书" for number in range(31))])
    assert await page.locator(".memory-screen img").count() == 0

    await page.get_by_role("link", name="猜测").click()
    await page.get_by_role("button", name="龙井茶").click()
    await page.get_by_role("button", name="没错").click()
    await expect(page.get_by_role("link", name="点滴")).to_contain_text("33")
    await page.get_by_role("searchbox").fill("龙井 聚餐")
    await expect(rows).to_have_text(["大概喜欢龙井茶"])

    await page.get_by_role("link", name="设定").click()
    await expect(rows).to_have_text(["tower", "harbour"])
    await expect(page.locator(".activation")).to_have_text(["活跃激活度40", "沉睡激活度0"])

    await page.get_by_role("combobox").select_option(label="QQ 群 42")
    await page.get_by_role("link", name="点滴 1").click()
    await expect(rows).to_have_text(["群里周五聚餐"])


async def test_nothing_is_forgotten_that_was_not_shown(her):
    await her.start()
    await note(her, "The locker code is 4711")
    _, shown = await call(her, "memory/preview_forget", what="locker")
    await note(her, "The locker is on the third floor")

    status, _ = await call(her, "memory/forget", what="locker", mark=shown["mark"])

    assert status == 400
    assert len(await her.service.database.read(facts.of, "owner")) == 2


async def test_what_is_forgotten_elsewhere_leaves_the_open_screens(her, visit):
    await her.start()
    await her.ask("I take sertraline. My cat is called Mochi.")
    await note(her, "Takes sertraline")
    page = await visit("memory/fact")
    await expect(page.locator(".memory-screen")).to_contain_text("sertraline")
    await expect(page.locator(".timeline")).to_contain_text("sertraline")

    await her.ask("/forget sertraline")

    await expect(page.locator("body")).not_to_contain_text("sertraline")
    await expect(page.locator(".timeline")).to_contain_text("Mochi")
