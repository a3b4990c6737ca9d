"""The Chat screen, in Chromium."""

import asyncio
import base64
import re

import pytest
from playwright.async_api import expect

from support import cards
from support.local_models import FIRST_USE_SECONDS
from support.page import call, shoot
from support.peer import Media
from support.vendor import Fails, Hangs, Says
from support.voices import WEATHER, FakeSpeech, owner_says
from xiaoman_adapters.audio import encode
from xiaoman_adapters.channel import MediaKind
from xiaoman_harness.messages import FOREIGN, AssistantMessage
from xiaoman_memory import inbox, transcript
from xiaoman_memory.inbox import InboxMessage
from xiaoman_memory.sessions import OWNER

TRICKS = (
    "**Bold** <img src=x onerror=alert(1)> [run](javascript:alert(1)) "
    "![dot](https://pictures.example/dot.png) see https://docs.example/a."
)
NOTE_ANY_SOUND = """bar => new MutationObserver(() => {
    if (bar.style.getPropertyValue("--level") > 0.1) bar.dataset.sounded = "yes";
}).observe(bar, { attributeFilter: ["style"] })"""


async def write(page, text):
    await page.get_by_placeholder("Write to Xiaoman").fill(text)
    await page.keyboard.press("Enter")


async def press(page, name):
    await page.get_by_role("button", name=name, exact=True).click()


async def test_one_timeline_in_which_text_stays_text(her, qq, vendor, visit):
    vendor.answers("Secret of the group.", TRICKS, Hangs(after="Once upon a **time**"))
    await her.start(qq, qq__allow="*")
    page = await visit()
    log, asked_for = page.get_by_role("log"), []
    page.on("request", lambda request: asked_for.append(request.url))
    await expect(page.get_by_text("Here with you")).to_be_visible()
    await qq.say("in a group", group=qq.group)
    await qq.replies()
    await qq.say("<b>from</b> my phone")
    await expect(log.locator("strong")).to_have_text("Bold")
    await expect(log).to_contain_text("<b>from</b> my phone")
    await expect(log).to_contain_text("<img src=x onerror=alert(1)>")
    await expect(log.locator(".channel")).to_have_text(["QQ", "QQ"])
    links = await log.locator("a").evaluate_all("all => all.map(a => a.href)")
    assert links == ["https://pictures.example/dot.png", "https://docs.example/a"]

    box = page.get_by_placeholder("Write to Xiaoman")
    await box.fill("讲个")
    keys = await page.context.new_cdp_session(page)
    await keys.send(
        "Input.imeSetComposition", {"text": "gu", "selectionStart": 2, "selectionEnd": 2}
    )
    await keys.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter"})
    await keys.send("Input.insertText", {"text": "故事"})
    await expect(box).to_have_value("讲个故事")
    await box.press("Enter")
    await expect(page.locator(".draft strong")).to_have_text("time")
    await press(page, "Stop")
    await expect(page.locator(".draft li")).to_have_count(0)
    await expect(page.get_by_role("button", name="Stop")).to_be_hidden()
    assert vendor.requests[-1].last_user_text.endswith("page]\n讲个故事")
    assert all(url.startswith(her.address.url) for url in asked_for)


async def test_work_with_an_attachment_a_command_and_an_approval(her, vendor, visit, tmp_path):
    (notes := tmp_path / "workspace" / "trip.md").parent.mkdir()
    notes.write_text("Sat: boat\n")
    edit = {"path": "trip.md", "old": "boat", "new": "tea"}
    vendor.answers(Says(calls=[("edit_file", edit)]), "Changed.")
    await her.start()
    page = await visit(phone=True)
    await page.get_by_label("Mode").select_option("work")
    await expect(page.locator(".service")).to_contain_text("Work")

    forecast = {"name": "天气.txt", "mimeType": "text/plain", "buffer": b"rain"}
    await page.locator(".composer [type=file]").set_input_files(forecast)
    await press(page, "Attach a command's output")
    await page.get_by_label("Command", exact=True).fill("cat trip.md")
    for name in ("Run", "Approve and run", "Attach"):
        await press(page, name)
    await page.get_by_placeholder("Write to Xiaoman").fill("Mend it")
    await press(page, "Send")
    await expect(page.locator(".ask ins")).to_have_text("+Sat: tea")
    await shoot(page, "approval")
    asked = vendor.requests[0].last_user_text
    assert "天气.txt, 4 bytes" in asked
    assert f"{FOREIGN}\n```\n$ cat trip.md\n[Exit code 0]\nSat: boat" in asked
    assert notes.read_text() == "Sat: boat\n"

    await page.get_by_role("button", name="Approve", exact=True).press("Enter")
    await expect(page.get_by_placeholder("Write to Xiaoman")).to_be_focused()
    await expect(page.get_by_role("log")).to_contain_text("Changed.")
    assert notes.read_text() == "Sat: tea\n"
    await page.reload()
    await page.locator(".step[data-outcome=success] summary").click()
    await expect(page.locator(".step del")).to_have_text("-boat")
    await expect(page.locator(".owner .chip")).to_have_text(["天气.txt", "cat trip.md"])
    await expect(page.get_by_role("button", name="Context")).to_contain_text(
        re.compile(r"[1-9]\d?%")
    )
    assert await page.evaluate("document.documentElement.scrollWidth <= innerWidth")


async def test_what_is_written_while_she_is_down_outlasts_the_tab_and_arrives_once(her, visit):
    await her.start()
    page = await visit()
    await expect(page.get_by_text("Here with you")).to_be_visible()
    await her.stop()
    await write(page, "are you there?")
    await expect(page.get_by_text("Not sent yet")).to_be_visible()
    await shoot(page, "away")
    await page.close()

    await her.start()
    tabs = [await page.context.new_page() for _ in range(2)]
    for tab in tabs:
        await tab.goto(f"{her.address.url}/#/chat", wait_until="commit")
    for tab in tabs:
        await expect(tab.locator(".bubble")).to_have_text(["You: are you there?", "ok"])

    await her.settled()  # the "ok" may have been a draft
    await her.stop()
    await write(tab, "and now?")
    await her.start()
    await expect(tab.get_by_role("log").locator(".her")).to_have_count(2)
    stored = await her.service.database.read(inbox.latest, "terminal", 10)
    assert [message.text for message in stored] == ["are you there?", "and now?"]


async def test_the_past_can_be_paged_and_searched(her, visit):
    def talk(db):
        for n in range(60):
            at, text = 1_700_000_000 + n * 3600, f"第{n}次 Question 100%" if n == 3 else f"q{n}"
            inbox.add(db, InboxMessage(OWNER, "qq", str(n), "1", "1", text, at, state="done"))
            transcript.append(db, OWNER, AssistantMessage(f"a{n}"), transcript.Source("qq", at))
        inbox.add(
            db, InboxMessage("qq:user:2", "qq", "x", "2", "2", "question 0%", at, state="done")
        )

    await her.start()
    await her.service.database.write(talk)
    page = await visit()
    answers = page.get_by_role("log").locator(".her .bubble")
    for count in (25, 49):
        await expect(answers).to_have_count(count)
        await expect(answers.first).not_to_be_in_viewport()  # needs a frame, as the paging does
        await page.locator(".scroller").evaluate("scroller => scroller.scrollTo(0, 0)")
    await expect(answers).to_have_text([f"a{n}" for n in range(60)])
    await expect(page.get_by_role("log").locator(".owner")).to_have_count(60)

    await press(page, "Search the conversation")
    await page.keyboard.type("question 0%")
    found = page.get_by_role("dialog")
    await expect(found.locator("mark")).to_have_text(["Question", "0%"])
    await found.locator(".item-body").click()
    await expect(found.locator(".found + li")).to_contain_text("a3")


@pytest.mark.timeout(FIRST_USE_SECONDS)
async def test_a_call(her, vendor, visit, microphone):
    muted = asyncio.Event()

    async def answer(request):
        await muted.wait()  # or the recording, which repeats, would interrupt her
        return "It is sunny today and tomorrow."

    vendor.script = answer
    microphone.write_bytes(encode(owner_says(WEATHER) + bytes(32_000 * 5), 16_000, "wav"))
    async with FakeSpeech() as speech:
        far = {"engine": "openai", "base_url": f"{speech.url}/v1", "api_key": speech.key}
        far |= {"model": "fake"}
        await her.start(**{f"{x}__{k}": v for x in ("hearing", "voice") for k, v in far.items()})
        page = await visit()
        await press(page, "Call her")
        bar = page.get_by_role("region", name="Call")
        # Only a recording in which her detector finds speech is sent to be recognised.
        await expect(page.get_by_role("log")).to_contain_text(speech.transcript, timeout=60_000)
        await press(page, "Mute")
        await bar.evaluate(NOTE_ANY_SOUND)
        muted.set()
        await expect(bar).to_have_attribute("data-sounded", "yes")
        await expect(bar.get_by_role("status")).to_have_text("Listening…")  # all of it was played
        await shoot(page, "call")
        await press(page, "Hang up")
        await expect(bar).to_be_hidden()
    await expect(page.locator(".her .channel").last).to_have_text("Call")
    assert ", page]" in vendor.requests[0].last_user_text


async def test_files_pictures_her_face_and_a_failure_outlast_a_reload(her, qq, vendor, visit):
    await her.start(qq)
    her.service.settings.workspace.mkdir(exist_ok=True)
    (her.service.settings.workspace / "报告.html").write_text("<h1>42</h1>")
    card = base64.b64encode(cards.png(chara=cards.card("Mira"))).decode()
    await call(her, "settings/import_card", name="mira.png", data=card)
    await call(her, "settings/use_character", name="Mira")
    await her.ask("/mode work")
    sending = Says(calls=[("send_file", {"path": "报告.html"})])
    vendor.answers("Nice.", sending, "There.", Fails(401))
    page = await visit(phone=True)
    log, box = page.get_by_role("log"), page.get_by_placeholder("Write to Mira")
    await expect(page.get_by_text("Here with you")).to_be_visible()
    await qq.say("look", media=Media(MediaKind.IMAGE, cards.png(), "cat.png"))
    await expect(log.locator(".picture")).to_have_count(1)
    await qq.replies()
    photo = {"name": "dog.png", "mimeType": "image/png", "buffer": cards.png()}
    await page.locator(".composer [type=file]").set_input_files(photo)
    for text, answer in (("the report, please", "There."), ("thanks", "key")):
        await box.fill(text)
        await press(page, "Send")
        await expect(log.locator("li").last).to_contain_text(answer)

    await her.restart()
    await page.reload()
    await expect(log.locator(".service")).to_contain_text(["key"])
    for picture in await log.locator(".picture img").all():
        await picture.scroll_into_view_if_needed()
        await expect(picture).to_have_js_property("naturalWidth", 1)
    await expect(log.locator(".picture")).to_have_count(2)
    await expect(log.locator(".chip")).to_have_count(0)
    await expect(page.locator(".chat-head .avatar")).to_have_js_property("naturalWidth", 256)
    async with page.expect_download() as download:
        await press(page, "Download 报告.html")
    saved = await download.value
    assert (await saved.path()).read_text() == "<h1>42</h1>"
    assert saved.suggested_filename == "报告.html"
    await shoot(page, "files")


async def test_everyday_steps_are_named_in_the_pages_language(her, vendor, visit):
    await her.start()
    fact = {"fact": "对虾过敏", "quote": "我对虾过敏"}
    calls = [("remember", fact), ("job", {"action": "start", "text": "数苍鹭"})]
    vendor.answers(Says(calls=calls))
    await her.ask("记住我对虾过敏，再去数苍鹭")
    await her.settled()
    page = await visit(language="zh")

    await expect(page.locator(".step strong")).to_have_text(["记忆", "后台任务"])
    await expect(page.locator(".step .target")).to_have_text(["对虾过敏", "数苍鹭"])
    await page.locator(".step summary").first.click()
    await expect(page.locator(".step details").first).to_contain_text("remember")
    await shoot(page, "zh-steps")
