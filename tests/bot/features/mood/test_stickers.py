import pytest
from PIL import Image

from support.cards import card, saved
from support.clock import FakeClock
from support.feishu import FakeFeishu
from support.local_models import EMBEDDER, FIRST_USE_SECONDS
from support.peer import Media
from support.pet_line import pet_of
from support.qq import QQ
from support.telegram import FakeTelegram
from support.vendor import Says
from support.waiting import eventually
from support.wechat import FakeWeChat
from xiaoman.character import library
from xiaoman.feature import Feature
from xiaoman.features.mood.stickers import BUILT_IN, StickerChooser, find
from xiaoman.messaging.announcer import Announcement
from xiaoman.messaging.events import EmbedderLoaded
from xiaoman_adapters.channel import MediaKind

NAMES = ["Good_Night (2).PNG", "hug, 抱抱.gif", "开心/001.png", "I am hungry.jpg"]


@pytest.fixture
def folder(her):
    folder = her.home.path / "stickers"
    for number, name in enumerate(NAMES):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (8 + number, 8)).save(folder / name)
    return folder


def files(peer):
    return [seen.file for seen in peer.sent if seen.file]


def test_only_pictures_with_a_name_are_stickers(folder):
    for name in ("._hug.png", "Thumbs.db", "0042.png"):
        (folder / name).write_bytes(b"x")
    (folder / "empty.png").touch()
    (folder / "huge.png").write_bytes(bytes(6 * 2**20))
    phrases = {sticker.phrases for sticker in find(folder)}
    assert phrases == {("good night",), ("hug", "抱抱"), ("开心",), ("i am hungry",)}


@pytest.mark.parametrize(
    ("reply", "names", "chosen"),
    [
        ("来，抱抱。", [], ["hug, 抱抱.gif"]),
        ("You passed!", ["happy"], ["开心/001.png"]),
        ("我不开心。", [], []),
        ("That is a huge number.", [], []),
    ],
)
def test_with_no_embedder_words_and_feelings_choose(folder, reply, names, chosen):
    assert [
        each.name for each in StickerChooser().matching(find(folder), reply, set(names))
    ] == chosen


@pytest.mark.parametrize("platform", [QQ, FakeTelegram, FakeFeishu, FakeWeChat])
async def test_a_sticker_follows_the_reply_on_each_channel(her, vendor, folder, platform):
    vendor.answers("Good night!")
    async with platform() as peer:
        await her.start(peer)
        await peer.say("off to bed")
        assert await eventually(lambda: files(peer)) == [(folder / NAMES[0]).read_bytes()]
        assert peer.texts()[0] == "Good night!"
        await her.stop()


async def test_stickers_are_rare_and_reach_a_group_only_if_allowed(her, qq, vendor, folder):
    her.clock, vendor.script = FakeClock(skip_under=2), lambda _: "Have a hug."
    await her.start(qq, qq__allow="*")

    async def say(**where):
        count = len(qq.sent)
        await qq.say("hello", **where)
        await qq.replies(count + 1)

    await say(group=qq.group)
    await say(user=qq.stranger)
    await say()
    await eventually(lambda: files(qq))
    await say()
    her.clock.advance(600)
    await say()
    await eventually(lambda: len(files(qq)) == 2)
    await her.restart(stickers__allow=qq.group)
    await say(group=qq.group)
    await eventually(lambda: len(files(qq)) == 3)
    assert [(seen.chat, bool(seen.file)) for seen in qq.sent] == [
        *[(qq.group, False), (qq.stranger, False), (qq.owner, False), (qq.owner, True)],
        *[(qq.owner, False), (qq.owner, False), (qq.owner, True)],
        *[(qq.group, False), (qq.group, True)],
    ]


async def test_a_sticker_leaves_wechats_reserve_to_reminders(her, vendor, folder):
    her.clock = FakeClock(skip_under=2)
    async with FakeWeChat() as wechat:

        async def after_seven_notices(_):
            for number in range(7):
                await her.service.announcer.announce(Announcement(f"notice {number}"))
            await wechat.replies(7)
            return "Have a hug."

        vendor.script = after_seven_notices
        await her.start(wechat)
        async with pet_of(her) as pet:
            await wechat.say("hello")
            await eventually(lambda: pet.of("sticker"))
        await her.settled()
        await her.service.announcer.announce(Announcement("Take your pills."))
        *_, reply, reminder = await wechat.replies(9)
        assert reply.startswith("Have a hug.\n\n(I may not be allowed to send more")
        assert reminder == "Take your pills."
        assert not files(wechat)
        await her.stop()


async def test_the_pet_fetches_a_sticker_and_nothing_beside_it(her, vendor, folder):
    vendor.answers("<♪happy> You passed!")
    await her.start()
    async with pet_of(her) as pet:
        await pet.say("guess what")
        (sticker,) = await eventually(lambda: pet.of("sticker"))
        async with pet.http.get(sticker["url"]) as answer:
            assert await answer.read() == (folder / "开心/001.png").read_bytes()
        async with pet.http.get("/api/pet/stickers/..%2Ftoken") as answer:
            assert answer.status == 404


@pytest.mark.timeout(FIRST_USE_SECONDS)
async def test_the_memorys_embedder_chooses_by_meaning_across_languages(her, vendor, folder):
    vendor.answers("会议在周三下午三点。", "说得我肚子都饿了。")
    events = []
    her.features.append(lambda parts: parts.events.listen(events.append) or Feature())
    await her.start(memory__embedder=EMBEDDER)
    await eventually(lambda: any(isinstance(e, EmbedderLoaded) for e in events), FIRST_USE_SECONDS)
    async with pet_of(her) as pet:
        await pet.say("什么时候开会")
        await pet.shows("周三")
        await pet.say("我在吃火锅")
        (sticker,) = await eventually(lambda: pet.of("sticker"))
    assert sticker["name"] == "i am hungry"


async def test_out_of_the_box_she_sends_a_sticker_of_herself_now_and_then(her, qq, vendor):
    her.clock, vendor.script = FakeClock(skip_under=2), lambda _: "Haha, well done."
    her.use_only()
    await her.start(qq, stickers__built_in=None)

    async def stickers_after(text, hours):
        her.clock.advance(hours * 3600)
        count = len(qq.texts())
        await qq.say(text)
        await eventually(lambda: len(qq.texts()) > count)
        await her.settled()
        await her.settled()
        return len(files(qq))

    assert await stickers_after("I am so sad, but I passed", 0) == 0
    await stickers_after("I passed", 0)
    assert await eventually(lambda: files(qq)) == [BUILT_IN[0].path.read_bytes()]
    assert await stickers_after("and again", 1) == 1
    database = her.service.database
    await database.write(library.add, library.read_file(saved(card()), "en"))
    await database.write(library.use, "Mira", "en")
    assert await stickers_after("and again", 3) == 1
    await database.write(library.use, "Xiaoman", "en")
    await stickers_after("and again", 0)
    await eventually(lambda: len(files(qq)) == 2)
    assert not any("♪" in request.text for request in vendor.requests)


async def test_she_keeps_a_sticker_when_asked_and_sends_it_later(her, qq, vendor):
    Image.new("RGB", (9, 9), "red").save(picture := saved(b"", "cat.gif"))
    keep = Says(calls=[("keep_sticker", {"phrases": ["../晚安", "good night!"]})])
    vendor.answers("Cute.", keep, "Kept.", "晚安。")
    await her.start(qq)
    await qq.say("", media=Media(MediaKind.IMAGE, picture.read_bytes(), "cat.jpg"))
    await qq.replies()
    await qq.say("收下这个表情包吧")
    await qq.replies(2)
    await qq.say("睡了")

    assert await eventually(lambda: files(qq)) == [picture.read_bytes()]
    assert [each.phrases for each in find(her.home.path / "stickers")] == [("晚安", "good night")]
    assert ["keep_sticker" in each.tool_names for each in vendor.requests] == [
        *(False, True, True, False)
    ]
