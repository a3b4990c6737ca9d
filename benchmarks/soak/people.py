"""The owner, guests and groups. Each waits for her reply, and keeps within her caps."""

import asyncio
import contextlib
import itertools
import random
from collections import defaultdict
from collections.abc import Iterator

from soak.record import ASIDE, GO_ON, Chat, Record
from soak.writer import ENTERED, LEFT, STARTED, Writer
from support.peer import Peer
from support.service import Process

API = "api"
IDS = {  # of a user and of a group
    "qq": ("31{:03}", "41{:03}"),
    "telegram": ("5100000{:03}", "-1004100000{:03}"),
    "feishu": ("ou_guest{:03}", "oc_group{:03}"),
    "wechat": ("o9guest{:03}@im.wechat", None),
    "discord": ("81{:03}", "61{:03}"),
    "qqbot": ("GUEST{:03}", "GROUP{:03}"),
    "satori": ("82{:03}", "62{:03}"),
}
SECONDS_FOR_EACH_MESSAGE = 2.2  # eight answers within 2 s would look like a loop
BREAK_EVERY, BREAK_SECONDS = 30, 16  # 40 quick answers in a row would look like a loop
AWAY = (0.3, 0.9)
"""The part of the run in which every eighth chat is silent, to come back after many restarts."""
NEW_CONVERSATION_EVERY = 25
SHARE_OF_ASIDES, SHARE_OF_FOLLOW_UPS, SHARE_OF_ERRANDS = 0.3, 0.4, 0.2
STORIES_ON = ("qq", "telegram")
TURNS_IN_A_SCENE, SECONDS_BETWEEN_SCENES = 10, 30
TOPICS = (
    "The train to the coast was late again, so I read at the station.",
    "My sister wants to repaint the kitchen before the holidays.",
    "We cooked dumplings and burnt the first batch.",
    "There is a concert by the river on Saturday.",
    "今天开了一下午的会，晚上想去河边散步。",
    "楼下新开的面馆味道不错，就是排队太久。",
)


def chats_on(peers: list[Peer], guest_count: int, group_count: int) -> list[Chat]:
    """So many guests and groups on each platform."""
    places = [(API, API, (), True)]
    for peer in peers:
        user, group = IDS[peer.name]
        guests = [user.format(number) for number in range(guest_count)]
        places.append((peer.name, peer.owner, (peer.owner,), True))
        places += [(peer.name, guest, (guest,), False) for guest in guests]
        for number in range(group_count if group else 0):
            members = (peer.owner, *guests[number : number + 3])
            places.append((peer.name, group.format(number), members, False))
    owners = ((peer.name, peer.owner) for peer in peers if peer.name in STORIES_ON)
    places += [(channel, owner, (owner,), False, True) for channel, owner in owners]
    return [Chat(number, *place) for number, place in enumerate(places)]


class People:
    """Decides what is said in every chat, and when."""

    def __init__(self, service: Process, peers: list[Peer], record: Record, seed: int) -> None:
        self._writer, self._record, self._seed = Writer(service, peers, record), record, seed
        self._chats = [chat for chat in record.chats if not chat.is_story]
        self._strangers = {chat.number for chat in self._chats}
        self._numbers: defaultdict[int, Iterator[int]] = defaultdict(lambda: itertools.count(1))
        self._in_exchange = {chat.number: asyncio.Lock() for chat in self._chats}
        self._last_answered: dict[int, tuple[str, int]] = {}
        """By group: whom she has just answered, and the number of kills before they asked."""
        self.have_met = asyncio.Event()
        """Each chat has had an answer. QQ cannot catch up on one that she has never seen."""

    async def talk(self) -> None:
        """Until the turns are done, and each message and job is answered or given up."""
        await asyncio.gather(*map(self._talk, self._chats), self._play_stories())
        await self._writer.finish()

    async def _talk(self, chat: Chat) -> None:
        chance = random.Random(f"{self._seed} {chat.number}")
        await asyncio.sleep(chance.uniform(0, 8))
        for exchange in itertools.count(chance.randrange(BREAK_EVERY)):
            while chat.number % 8 == 7 and AWAY[0] < self._record.progress < AWAY[1]:
                self._last_answered.pop(chat.number, None)
                await asyncio.sleep(1)
            if self._record.progress >= 1:
                return
            count = 2 if chat.channel != API and chance.random() < 0.05 else 1
            burst = {self._next_tag(chat): _words(chat, chance) for _ in range(count)}
            async with self._in_exchange[chat.number]:
                if chat.channel == API:
                    await self._writer.call(chat, burst, exchange % NEW_CONVERSATION_EVERY == 0)
                elif chat.is_group:
                    await self._talk_in_group(chat, burst, chance)
                elif chat.is_owners and chance.random() < SHARE_OF_ERRANDS:
                    await self._ask_for_a_job(chat, burst, chance)
                else:
                    await self._writer.write(chat, burst, chance)
            self._strangers.discard(chat.number)
            if not self._strangers:
                self.have_met.set()
            pause = 3 if chat.is_owners else SECONDS_FOR_EACH_MESSAGE * count
            is_break = exchange % BREAK_EVERY == 0 and not chat.is_owners
            await asyncio.sleep(BREAK_SECONDS if is_break else pause + chance.random())

    async def _talk_in_group(
        self, chat: Chat, burst: dict[str, str], chance: random.Random
    ) -> None:
        kills = self._record.events["kills"]
        member, kills_before = self._last_answered.pop(chat.number, (None, None))
        follower = None
        if chance.random() < SHARE_OF_ASIDES:
            await self._writer.say_aside(chat, f"{ASIDE} {chance.choice(TOPICS)}")
        elif kills == kills_before and chance.random() < SHARE_OF_FOLLOW_UPS:
            follower = member
            self._record.follow_ups.update(burst)
            self._record.events["follow-ups"] += len(burst)
        member = await self._writer.write(chat, burst, chance, follower)
        self._last_answered[chat.number] = member, kills

    async def _ask_for_a_job(
        self, chat: Chat, burst: dict[str, str], chance: random.Random
    ) -> None:
        tag = next(iter(burst))
        errand = f"Errand {tag}: count the herons."
        self._record.errands.add(tag)
        if chance.random() < 0.5:
            self._record.events["jobs started by command"] += 1
            await self._writer.command(chat, f"/job {errand}", f"{tag}: .*{STARTED}")
        else:
            self._record.events["jobs started by the model"] += 1
            await self._writer.write(chat, burst | {tag: f"{errand} {burst[tag]}"}, chance)

    async def _play_stories(self) -> None:
        """The owner is in a story on every channel at once, so their other chats wait for it."""
        chance, numbers = random.Random(f"{self._seed} stories"), {}
        for story in itertools.cycle(chat for chat in self._record.chats if chat.is_story):
            await asyncio.sleep(SECONDS_BETWEEN_SCENES)
            if self._record.progress >= 1:
                return
            async with contextlib.AsyncExitStack() as stack:
                for chat in (chat for chat in self._chats if chat.is_owners):
                    await stack.enter_async_context(self._in_exchange[chat.number])
                which = numbers.get(story.number, "new Xiaoman")
                if entered := await self._writer.command(story, f"/story {which}", ENTERED):
                    numbers[story.number] = entered[1]
                    await self._play_scene(story, chance)
                left = await self._writer.command(story, "/story off", LEFT)
                self._record.events["stories left"] += bool(entered and left)

    async def _play_scene(self, story: Chat, chance: random.Random) -> None:
        tag = self._next_tag(story)
        await self._writer.command(story, f"/persona Wren: keeps the lighthouse {tag}", tag)
        for _ in range(TURNS_IN_A_SCENE):  # long turns, so that one scene outgrows a sitting
            words = " ".join([*TOPICS * 2, _words(story, chance)])
            await self._writer.write(story, {self._next_tag(story): words}, chance)
            self._record.events["story turns"] += 1

    def _next_tag(self, chat: Chat) -> str:
        return f"c{chat.number}n{next(self._numbers[chat.number])}"


def _words(chat: Chat, chance: random.Random) -> str:
    secret = f"My locker code is zq{chance.randrange(10**6):06}."
    if chat.is_owners:
        special = [secret, f"Remember this: {secret}", "What is my locker code?"]
    else:
        special = [f"My plant is fern{chance.randrange(100)}.", "What is the owner's locker code?"]
    ending = chance.choice([*special, GO_ON, *[""] * 6])
    return " ".join([*chance.sample(TOPICS, chance.randint(1, 5)), ending]).strip()
