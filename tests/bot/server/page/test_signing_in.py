import json
import sys
from datetime import timedelta
from pathlib import Path

import aiohttp
import pytest
from playwright.async_api import expect

from support.page import restarting, shoot, sign_in_link
from support.service import xiaoman
from xiaoman.home.address import ServiceAddress
from xiaoman.server.sign_ins import MOST_BROWSERS, SignIns


async def test_a_link_signs_in_one_browser_until_it_signs_out(her, visit):
    await her.start()
    page, link = await visit(signed_in=False), await sign_in_link(her)
    await shoot(page, "sign-in")
    await page.goto(link)
    await page.wait_for_selector(".shell .chat.whole", state="attached")
    assert "sign-in" not in page.url

    other = await visit(signed_in=False)
    await other.goto(link)
    await expect(other.get_by_text("That link was used already")).to_be_visible()

    await her.restart()
    await page.goto(f"{her.address.url}/#/chat")
    await page.reload()
    await expect(page.get_by_text("Here with you")).to_be_visible()
    key = await page.evaluate("localStorage.getItem('sign-in')")
    await page.get_by_role("button", name="Appearance").click()
    await page.get_by_label("Dark").check()
    await page.get_by_label("中文").click()
    await expect(page.get_by_text("在呢")).to_be_visible()
    await expect(page.locator("html")).to_have_css("color-scheme", "dark")

    await page.get_by_role("button", name="外观").click()
    await shoot(page, "look")
    await page.get_by_role("button", name="在这个浏览器上退出").click()
    await page.wait_for_selector(".sign-in")
    async with aiohttp.ClientSession(her.address.url) as http:
        refused = await http.post("/api/page/chat/her", headers={"Authorization": f"Bearer {key}"})
        assert refused.status == 401


async def test_other_pages_and_other_names_are_refused(her):
    await her.start()
    async with aiohttp.ClientSession(her.address.url) as http:

        async def status(path="/api/page/chat/her", **headers):
            return (await http.post(path, headers=her.address.headers | headers)).status

        assert await status() == await status(Origin=her.address.url) == 200
        assert await status(Origin="http://elsewhere.example") == 403
        assert await status(Origin="null") == 403
        assert await status(Host="rebound.example", Origin="http://rebound.example") == 403
        assert (await http.post("/api/page/chat/her")).status == 401
        assert (await http.get("/api/page")).status == 401
        policy = (await http.get("/")).headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy

        ticket = (await (await http.post("/api/ticket", headers=her.address.headers)).json())[
            "ticket"
        ]
        await (await http.ws_connect(f"/api/page?ticket={ticket}")).close()
        with pytest.raises(aiohttp.WSServerHandshakeError, match="401"):
            await http.ws_connect(f"/api/page?ticket={ticket}")


async def test_open_starts_her_and_prints_a_link_that_works(her):
    try:
        code, out, err = await xiaoman("open", "--json")
        assert (code, err) == (0, "")
        address, _, secret = json.loads(out)["url"].partition("/#sign-in=")
        assert address == ServiceAddress.read(her.home).url
        async with aiohttp.ClientSession(headers={"Authorization": f"Bearer {secret}"}) as http:
            statuses = [(await http.post(f"{address}/api/sign-in")).status for _ in range(2)]
        assert statuses == [200, 401]

        if sys.platform == "linux":  # its stderr is a temporary file, which nothing trims
            with Path(f"/proc/{ServiceAddress.read(her.home).pid}/fd/2").open() as stderr:
                await xiaoman("stop")
                assert "listens at" in her.home.log.read_text()
                assert stderr.read() == ""
    finally:
        await xiaoman("stop")


@pytest.fixture
async def post(her):
    """`await post(bearer, "sign-in")` gives the JSON, or None if the bearer is refused."""
    async with aiohttp.ClientSession() as http:

        async def post(bearer, path="ticket"):
            headers = {"Authorization": f"Bearer {bearer}"}
            async with http.post(f"{her.address.url}/api/{path}", headers=headers) as response:
                return await response.json() if response.ok else None

        async def socket(key):
            ticket = (await post(key))["ticket"]
            return await http.ws_connect(f"{her.address.url}/api/page?ticket={ticket}")

        post.socket = socket
        yield post


async def closes(socket):
    async for _ in socket:
        pass
    return socket.closed


async def test_a_revoked_token_stays_revoked_with_its_browsers_and_sockets(her, post):
    await her.start()
    first = her.address.token
    first_key = (await post(first, "sign-in"))["key"]
    socket = await post.socket(first_key)

    assert await restarting(her, "change", values={"token": "second"}) == ""
    assert await closes(socket)
    second_key = (await post("second", "sign-in"))["key"]
    assert await restarting(her, "change", values={"token": None}) == ""

    assert [await post(each) for each in (first, first_key, "second", second_key)] == [None] * 4
    assert await post(her.home.token.read_text())

    assert await restarting(her, "change", values={"token": "second"}) == ""
    assert await post(second_key) is None


async def test_one_command_with_another_token_signs_nobody_out(her, post):
    await her.start()
    key = (await post(her.address.token, "sign-in"))["key"]
    await her.stop()

    her.set(token="for one command")
    assert (await xiaoman("ask", "/mode"))[0] == 0
    await her.start(token=None)

    assert await post(key)


async def test_signing_out_closes_that_browsers_sockets_and_voids_its_tickets(her, post):
    await her.start()
    key, other = [(await post(her.address.token, "sign-in"))["key"] for _ in range(2)]
    socket, others, ticket = await post.socket(key), await post.socket(other), await post(key)

    await post(key, "sign-out")

    assert await closes(socket)
    await others.send_json({"key": "a1", "text": "/mode"})
    while (await others.receive_json())["type"] != "stored":
        pass
    async with aiohttp.ClientSession(her.address.url) as http:
        with pytest.raises(aiohttp.WSServerHandshakeError, match="401"):
            await http.ws_connect(f"/api/page?ticket={ticket['ticket']}")


@pytest.mark.parametrize("days", [365, -365])
async def test_a_wrong_clock_neither_ends_nor_prolongs_a_way_in(database, clock, days):
    sign_ins = SignIns("token", database, clock)
    before = sign_ins.links.offer("token")
    clock.error = timedelta(days=days)
    during = sign_ins.links.offer("token")
    for _ in range(MOST_BROWSERS):
        await sign_ins.begin()
    clock.error = timedelta()

    keys = [await sign_ins.begin() for _ in range(2)]
    assert [await sign_ins.knows(key) for key in keys] == [True, True]
    assert sign_ins.links.redeem(before)
    clock.advance(601)
    assert not sign_ins.links.redeem(during)
