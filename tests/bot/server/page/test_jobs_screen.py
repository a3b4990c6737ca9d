"""Jobs on the page, in Chromium."""

import asyncio

import pytest
from playwright.async_api import expect

from support.jobs import Cast, calls
from support.page import shoot
from support.vendor import Hangs, Says

HERONS, CRANES = "count the <b>herons</b>", "数一数丹顶鹤"


@pytest.fixture
def cast(vendor, tmp_path):
    (tmp_path / "workspace").mkdir()
    (tmp_path / "workspace" / "log.txt").write_text("eleven")
    return Cast(vendor)


def press(place, name):
    return place.get_by_role("button", name=name, exact=True).click()


async def test_a_job_is_started_steered_and_approved_and_reports_once(her, cast, visit):
    plan = [{"text": "Read the log", "status": "doing"}, {"text": "Make a sheet"}]
    first = [("update_todos", {"todos": plan}), ("read_file", {"path": "log.txt"})]
    write = calls("write_file", path="herons.csv", content="heron,11")
    reading, reporting = asyncio.Event(), asyncio.Event()
    costly = Says(calls=first, usage=(20_000, 0, 0))
    cast.plays(
        HERONS, costly, reading, write, reporting, calls("glob", pattern="*"), "**Eleven** herons."
    )
    prices = '[{"model": "fake", "input": 10, "output": 10}]'
    await her.start(budget__prices=prices, budget__currency="USD")
    page = await visit("jobs")
    await page.get_by_label("What should she do?").fill(HERONS)
    await press(page, "Start")
    job = page.get_by_role("region", name="Job 1")
    for words in (HERONS, "Running", "reading log.txt", "Make a sheet", " tokens · $0.20"):
        await expect(job).to_contain_text(words)
    await cast.began(HERONS, rounds=2)  # the step has its result
    await job.get_by_text("Read", exact=True).click()
    await expect(job.locator(".step[data-id] .stack").last).to_contain_text("eleven")
    await job.get_by_label("Tell this job more").fill("only the grey ones")
    await shoot(page, "jobs-running")
    reading.set()
    await expect(job).to_contain_text("Needs your approval")
    await shoot(page, "jobs-approval")
    await press(job, "Approve")
    await cast.began(HERONS, rounds=3)
    await press(job, "Send to the job")  # what was typed has outlasted the updates
    await expect(page.get_by_text("Passed on")).to_be_visible()

    await page.get_by_role("link", name="Chat").first.click()
    await expect(page.get_by_label("Jobs under way")).to_contain_text(HERONS)
    await expect(page.locator(".status")).to_have_attribute("data-state", "idle")
    cast.chat.append(Hangs(after="Once upon a time"))
    await page.get_by_placeholder("Write to Xiaoman").fill("a story, please")
    await page.keyboard.press("Enter")
    await expect(page.locator(".draft")).to_have_text("Once upon a time")
    reporting.set()
    log = page.get_by_role("log")
    await expect(log.locator(".download")).to_have_text("herons.csv")
    await expect(page.get_by_label("Jobs under way")).to_be_hidden()
    await expect(page.locator(".draft")).to_have_text("Once upon a time")
    assert "only the grey ones" in cast.requests_of(HERONS)[-1].text
    await her.ask("/stop")
    await her.settled()
    await expect(log).not_to_contain_text("File:")
    await expect(log.get_by_text("Eleven")).to_have_count(1)
    await page.reload()
    await expect(log.get_by_text("Eleven")).to_have_count(1)
    await expect(log.locator(".step")).to_have_count(0)

    await page.evaluate("location.hash = '#/jobs/1'")
    await expect(job.locator(".prose")).to_have_text("Eleven herons.")
    async with page.expect_download() as download:
        await job.locator(".download").click()
    assert (await (await download.value).path()).read_text() == "heron,11"
    await shoot(page, "jobs-done")


async def test_each_card_names_its_job_and_answers_only_that_one(her, cast, visit):
    cast.plays(CRANES, calls("ask_user", question="哪片湿地？"), asyncio.Event())
    cast.plays(HERONS, calls("ask_user", question="哪个湖？", options=["东湖", "西湖"]))
    await her.start(language="zh")
    page = await visit(language="zh", phone=True)
    cards = page.locator(".whole .ask")
    for count, request in enumerate((CRANES, HERONS), 1):
        await her.ask(f"/job {request}")
        await expect(cards).to_have_count(count)
    cast.chat.append(calls("write_file", path="a.txt", content="a"))
    await her.ask("写个文件", mode="work")
    askers = [f"任务 1（{CRANES}）", f"任务 2（{HERONS}）", "工作"]
    await expect(cards.locator(".asker")).to_have_text(askers)
    await shoot(page, "jobs-cards")

    await cards.first.get_by_label("你的回答").fill("扎龙")
    await page.keyboard.press("Enter")
    assert "扎龙" in (await cast.began(CRANES, rounds=2)).last_user_text
    await expect(cards.locator(".asker")).to_have_text(askers[1:])
    await page.get_by_label("进行中的任务").get_by_text(CRANES).click()
    job = page.get_by_role("region", name="任务 1")
    await press(job, "停止")
    await expect(job.locator(".badge")).to_have_text("已停止")
    await shoot(page, "jobs-stopped")
    assert len(cast.requests_of(HERONS)) == 1
