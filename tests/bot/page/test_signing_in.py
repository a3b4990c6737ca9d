from playwright.async_api import expect

from support.page import shoot


async def test_a_link_signs_in(her, visit):
    await her.start()
    await shoot(await visit(signed_in=False), "doorstep")
    page = await visit()
    await page.get_by_role("button", name="Appearance").click()
    await expect(page.get_by_role("dialog")).to_be_visible()
    await shoot(page, "look")
