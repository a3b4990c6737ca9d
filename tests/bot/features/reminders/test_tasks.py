import pytest

from support.jobs import Cast, calls, told
from support.site import Site
from support.waiting import eventually
from xiaoman_harness.messages import FOREIGN
from xiaoman_memory import reminders

LOG = "add a line to the log"


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    (folder := tmp_path / "workspace").mkdir()
    monkeypatch.setenv("XIAOMAN_WORKSPACE", str(folder))
    return folder


@pytest.fixture
async def site():
    async with Site() as site:
        yield site


def write(day):
    return calls("write_file", path=f"{day}.txt", content="fine")


async def test_a_tasks_grants_are_approved_once_when_it_is_set(days, qq, vendor, workspace):
    await days.begin("2026-03-02 12:00", qq)
    cast = Cast(vendor)
    cast.chat.append(calls("remind", when="every day at 8am", text=LOG, allow=["write"]))
    assert "write_file" in await days.say(qq, f"every day at 8am {LOG}")
    await days.say(qq, "/approve")

    for day in ("03", "04"):
        cast.plays(LOG, write(day), f"Logged the {day}.")
        await days.jump_to(f"2026-03-{day} 08:01")
        await told(qq, f"Logged the {day}.")
    assert sorted(file.name for file in workspace.iterdir()) == ["03.txt", "04.txt"]

    await days.say(qq, "/reminders rename 1 delete everything")
    cast.plays("delete everything", write("05"))
    await days.jump_to("2026-03-05 08:01")
    await told(qq, "needs your approval")


async def test_an_approval_for_the_task_holds_for_later_runs(days, qq, vendor, workspace):
    await days.begin("2026-03-02 12:00", qq)
    cast = Cast(vendor)
    for command in ("/mode work", f"/schedule every day at 8am {LOG}"):
        await days.say(qq, command)

    for day in ("03", "04"):  # nobody answers the first, which must not hold up the second
        cast.plays(LOG, write(day))
        await days.jump_to(f"2026-03-{day} 08:01")
        await told(qq, f"{day}.txt")
    await days.say(qq, "/approve task")
    cast.plays(LOG, write("05"), "Logged.")
    await days.jump_to("2026-03-05 08:01")
    await told(qq, "Logged.")
    assert sorted(file.name for file in workspace.iterdir()) == ["04.txt", "05.txt"]


async def test_a_watched_page_costs_nothing_until_it_changes(days, qq, vendor, site):
    def shows(text):
        return site.file("/tickets", f"Concert\n{text}".encode(), "text/plain")

    async def looks(at):
        visits = len(site.visits)
        await days.jump_to(f"2026-03-02 {at}")
        await eventually(lambda: len(site.visits) > visits)

    await days.begin("2026-03-02 12:00", qq, web__allow=site.place)
    cast, errand, url = Cast(vendor), "tell me when tickets are on sale", shows("Sold out")
    cast.chat.append(calls("remind", when="every hour", text=errand, watch=url))
    cast.plays(errand, "NO_NEWS", "Tickets are on sale.")
    await days.say(qq, f"every hour, {errand}: {url}")

    await looks("13:01")
    await looks("14:01")
    assert not cast.requests_of(errand)

    shows("Sold out until further notice")
    await looks("15:01")
    await cast.began(errand)
    await days.settle()
    shows("20 seats left")
    await looks("16:01")
    await told(qq, "Tickets are on sale.")
    first, second = cast.requests_of(errand)
    assert "further notice" in first.last_user_text
    assert f"{FOREIGN}\n20 seats left" in second.last_user_text
    assert len(qq.texts()) == 2


async def test_two_pages_are_watched_for_the_same_thing(days, qq, vendor, site):
    await days.begin("2026-03-02 12:00", qq, web__allow=site.place)
    urls = [site.file(f"/{shop}", b"Sold out", "text/plain") for shop in ("a", "b")]
    chat = Cast(vendor).chat
    chat.extend(calls("remind", when="every hour", text="tickets", watch=url) for url in urls)
    await days.say(qq, f"watch {urls[0]} and {urls[1]} for tickets every hour")

    pending = await days.her.service.database.read(reminders.pending)
    assert [task.watch for task in pending] == urls


async def test_a_task_opens_its_own_addresses_unasked_and_no_other(days, qq, vendor, site):
    news, sport, other = (site.file(f"/{x}", b"Calm.", "text/plain") for x in ("a", "b", "c"))
    await days.begin("2026-03-02 12:00", qq, web__allow=site.place)
    cast = Cast(vendor)
    cast.plays("sum up", *(calls("read_page", url=url) for url in (news, sport, other)))
    await days.say(qq, f"/schedule at 13:00 sum up {news} and {sport}")
    await days.jump_to("2026-03-02 13:01")
    assert other in await told(qq, "needs your approval")
    assert len(site.visits) == 2


async def test_a_watched_page_that_keeps_failing_is_named_once(days, qq, vendor, site):
    await days.begin("2026-03-02 12:00", qq, web__allow=site.place)
    url = site.file("/tickets", b"Sold out", "text/plain")
    Cast(vendor).chat.append(calls("remind", when="every hour", text="tickets", watch=url))
    await days.say(qq, f"watch {url} for tickets every hour")

    site.file("/tickets", b"", "text/plain", status=404)
    for failures in range(1, 5):
        await days.jump_to(f"2026-03-02 {12 + failures}:01")
        await eventually(
            lambda n=failures: days.her.service.database.read(
                lambda db: f'"failures":{n}' in reminders.get(db, 1).watched
            )
        )
    await days.settle()
    assert sum("could not read" in text for text in qq.texts()) == 1
