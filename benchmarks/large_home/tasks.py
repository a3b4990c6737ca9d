"""What the owner does outside the browser. Each function times one kind of task."""

import asyncio
import base64
from pathlib import Path

import aiohttp

from history import chance, sentence
from large_home import inputs
from large_home.homes import FIRST_GROUP, GROUPS
from large_home.owner import PATIENCE
from support.peer import Media
from support.pet_line import pet_of
from support.waiting import eventually
from xiaoman.home.daily_copy import is_stale
from xiaoman_adapters.channel import MediaKind

TURNS, COMMANDS, TURNS_OF_A_SITTING = 9, 3, 40


async def start(owner):
    for _ in range(COMMANDS):
        await owner.service.stop()
        with owner.timed("Start to first reply | QQ"):
            await owner.service.start()
            await owner.on_qq(sentence())


async def turns(owner):
    service = owner.service
    for group in chance.sample(range(FIRST_GROUP, FIRST_GROUP + GROUPS), TURNS):
        with owner.timed("A turn | QQ"):
            await owner.on_qq(sentence())
        with owner.timed("A turn in a group | QQ"):
            await owner.on_qq(sentence(), group=str(group))
    async with aiohttp.ClientSession(service.address.url, headers=service.address.headers) as http:
        for _ in range(TURNS):
            asked = {"model": "xiaoman", "messages": [{"role": "user", "content": sentence()}]}
            with owner.timed("A turn | API"):
                await http.post("/v1/chat/completions", json=asked, raise_for_status=True)
    async with pet_of(service) as pet:
        for _ in range(TURNS):
            pet.frames.clear()
            with owner.timed("A turn | pet"):
                await pet.say(sentence())
                await eventually(lambda: any(x["who"] == "her" for x in pet.of("entry")))
    for _ in range(TURNS):
        with owner.timed("A turn | terminal"):
            await service.ask(sentence())


async def after_a_sitting(owner):
    for _ in range(TURNS_OF_A_SITTING):
        await owner.on_qq(" ".join(sentence() for _ in range(6)))
    await owner.on_qq("/new")
    for _ in range(TURNS):
        with owner.timed("A turn while a sitting is closed and embedded | QQ"):
            await owner.on_qq(sentence())


async def commands(owner):
    for _ in range(COMMANDS):
        for command, *text in (
            ("--version",),
            ("ask", sentence()),
            ("memory search", sentence()),
            ("memory list",),
            ("story list",),
        ):
            with owner.timed(f"`xiaoman {command}` | terminal"):
                await owner.runs(*command.split(), *text)


async def story(owner):
    with owner.timed("Enter a story | QQ"):
        await owner.on_qq("/story Xiaoman")
    await owner.wait_until_idle()
    for _ in range(TURNS):
        with owner.timed("A story's turn | QQ"):
            await owner.on_qq(sentence())
    await owner.on_qq("/story off")
    await owner.wait_until_idle()
    with owner.timed("Delete that story (5,000 messages in the large home) | page"):
        await owner.calls("chat/delete_story", number=1)


async def job(owner):
    for _ in range(COMMANDS):
        owner.vendor.requests.clear()
        with owner.timed("A job's start, to its first model call | QQ"):
            await owner.qq.say(f"/job {sentence()}")
            await eventually(lambda: any("as a job" in x.text for x in owner.vendor.requests))
        await owner.wait_until_idle()


async def forget(owner):
    async def on_the_page(word):
        plan = await owner.calls("memory/preview_forget", what=word)
        return await owner.calls("memory/forget", what=word, mark=plan["mark"])

    for interface, ask in {
        "QQ": lambda word: owner.on_qq(f"/forget all {word}"),
        "page, with the preview": on_the_page,
        "terminal, through the API": lambda word: owner.runs("memory", "forget", word, "--yes"),
    }.items():
        await owner.on_qq(f"I take {(word := inputs.rare_word())} each morning")
        with owner.timed(f"Forget a word | {interface}"):
            assert "Forgotten" in (answer := await ask(word)), answer
        with owner.timed("From then until the daily copy is renewed | service"):
            await eventually(lambda: not is_stale(owner.service.home), PATIENCE)
        await owner.wait_until_idle()


async def backup(owner):
    with owner.timed("`xiaoman backup` | terminal"):
        await owner.runs("backup", "backup.zip")


async def documents(owner):
    pdf = Media(MediaKind.FILE, inputs.pdf(), "report.pdf")
    sheet = Media(MediaKind.FILE, inputs.sheet(), "sales.xlsx")
    for task, file, part, expected in (
        ("A 300-page PDF, its first 60,000 characters", pdf, "", "[pages 1-"),
        ("A 300-page PDF, its last page", pdf, "300", "[pages 300-300"),
        ("A 100,000-row sheet, its first 60,000 characters", sheet, "", "100000 rows"),
        ("A 100,000-row sheet, its last row", sheet, "100000", "99999"),
    ):
        await owner.on_qq("/new")
        with owner.timed(f"{task} | QQ"):
            assert expected in (read := await owner.on_qq(f"Read part '{part}'", media=file)), read
        await owner.wait_until_idle()


async def imports(owner):
    for task, count, embedder in (("and embed 200", 200, None), ("20,000", 20_000, "none")):
        Path("messages.jsonl").write_bytes(inputs.messages(count))
        owner.service.set(memory__embedder=embedder)
        with owner.timed(f"Import {task} messages | terminal"):
            await owner.runs("memory", "import", "messages.jsonl")


async def story_import(owner):
    async def import_story(data):
        with owner.timed("Import a story of 20,000 messages | page"):
            await owner.calls("chat/import_story", data=data)

    await owner.service.ask(sentence())  # the first turn after a start loads more
    await owner.calls("chat/stories")  # as the page has, by the time that it shows the button
    importing = asyncio.create_task(import_story(base64.b64encode(inputs.story_log()).decode()))
    while not importing.done():
        with owner.timed("A turn meanwhile | terminal"):
            await owner.service.ask(sentence())
    await importing
    waits = owner.seconds["A turn meanwhile | terminal"]
    owner.seconds["The slowest of those turns | terminal"].append(max(waits))
    newest = max(each["id"] for each in (await owner.calls("chat/stories"))["items"])
    await owner.calls("chat/delete_story", number=newest)  # or the next import would embed it too
