"""How a browser gets the page's files."""

import re

import aiohttp


async def test_a_browser_keeps_the_files_until_an_upgrade_changes_their_address(her):
    await her.start()
    async with aiohttp.ClientSession(her.address.url, raise_for_status=True) as http:

        async def get(path):
            async with http.get(f"/{path}") as response:
                return response.headers["Cache-Control"], await response.read()

        caching, page = await get("")
        addresses = re.findall(r'(?:href|src)="(.+?)"', page.decode())
        [version] = {address.split("/")[1] for address in addresses}

        assert caching == "no-cache"
        assert f"page/{version}/screens/chat/attachments.js" in addresses  # four imports deep
        for address in addresses:
            caching, content = await get(address)
            assert "immutable" in caching
            assert await get(address.replace(version, "0" * 12)) == ("no-cache", content)
