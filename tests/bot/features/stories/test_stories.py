import pytest

from support.cards import card, entry, saved
from support.extending import calls
from support.remembering import Days, claim
from support.vendor import Fails, Hangs
from support.waiting import eventually
from xiaoman.character import library
from xiaoman.features.stories.commands import persona_in
from xiaoman.server.page.memory import lore
from xiaoman_memory import facts, memories, reminders, stories, timeline

MIRA = card(
    description="{{char}} keeps a lighthouse, and owes {{user}} a favour.",
    first_mes="Welcome, {{user}}. Mind the gulls.",
    alternate_greetings=["The lamp is out, {{user}}."],
)


async def with_mira(her, *peers, **settings):
    await her.start(*peers, **settings)
    await her.service.database.write(library.add, library.read_file(saved(MIRA), "en"))


async def answered(her, qq, words, **who):
    before = len(qq.texts())
    await qq.say(words, **who)
    await qq.replies(before + 1)
    await her.settled()


async def holding(her, word):
    """The tables that have it."""

    def search(db):
        names = "SELECT name FROM pragma_table_list WHERE type = 'table' AND schema = 'main'"
        tables = [name for (name,) in db.execute(names)]
        return [x for x in tables if word in repr(list(db.execute(f"SELECT * FROM {x}"))).lower()]

    return await her.service.database.read(search)


async def test_a_story_and_real_life_know_nothing_of_each_other(her, vendor, qq):
    days = Days(her, vendor, qq)
    await with_mira(her, qq, daily__city="Hangzhou")
    await days.say("my cat Biscuit is ill")
    await days.pause(
        claim("Their cat Biscuit is ill", "my cat Biscuit is ill", "people", about=["Biscuit"]),
        episode="Biscuit is ill.",
    )
    (fact,) = await days.facts()
    await her.service.database.write(facts.share, fact, True)

    assert (await her.ask("/story mira")).startswith("Welcome, friend. Mind the gulls.")
    await her.ask("/persona Rowan: a smuggler")
    await her.ask("/story note A storm is near {{user}}.")
    await days.say("Is my cat ill? Remind me in 10 minutes to bury the amulet.", "In Skerry cove.")
    await days.say("I am allergic to moonberries.", "Noted, smuggler.")
    asked = await days.say("Row on.", user=qq.owner)

    assert "owes Rowan a favour" in asked.text
    assert "They play Rowan: a smuggler" in asked.text
    assert asked.text.count("Mind the gulls") == 1
    order = ("Welcome, Rowan", "bury the amulet", "A storm is near Rowan", "Skerry cove")
    assert sorted(order, key=asked.text.index) == list(order)
    for request in vendor.requests[-3:]:
        assert "tools" not in request.body
        assert not any(x in request.text for x in ("Biscuit", "Hangzhou", "2026", "12:0", "QQ"))

    await her.ask("/story off")
    await days.pause(
        claim("Allergic", "I am allergic to moonberries"), episode="Rowan hid an amulet."
    )
    days.later(days=1)
    asked = await days.say("Am I allergic to anything? What about the amulet in the cove?")
    assert "Biscuit" in asked.text
    assert not any(x in asked.text for x in ("moonberr", "Rowan", "Skerry", "lighthouse", "storm"))
    assert len(await days.facts()) == 1
    assert not await days.read(reminders.pending)
    payers = await days.read(lambda db: list(db.execute("SELECT DISTINCT session FROM usage")))
    assert payers == [("owner",)]

    await her.restart()
    assert (await her.ask("/story Mira")).startswith("ok\n\nYou are in story 1")
    asked = await days.say("And then?")
    assert "The story so far:\n- Rowan hid an amulet." in asked.text
    assert "Noted, smuggler." in asked.text
    assert "Biscuit" not in asked.text


async def test_a_long_story_knows_its_beginning(her, vendor, qq):
    days = Days(her, vendor, qq)
    await with_mira(her, model__context_tokens=4000)
    await her.ask("/story Mira")
    days.episode = "Mira hid the obsidian key."
    await days.say("Hide it.", "I hid the obsidian key under the ninth stair.")
    # Not queued, since a closing call would take a queued answer.
    days.replies = lambda request: "The tide rose over the rocks. " * 25
    for number in range(24):
        days.episode = "The tide rose over the rocks." if days.lessons else days.episode
        await days.say(f"Go on, part {number}.")
    days.replies = lambda request: "ok"

    asked = await days.say("Where did you hide the obsidian key?")

    assert len(days.lessons) > 1
    assert "Hide it." not in asked.text
    assert "- Mira hid the obsidian key." in asked.text
    assert (
        "[Memory, earlier, Mira said: I hid the obsidian key under the ninth stair." in asked.text
    )

    await her.ask("/branch")
    lessons = len(days.lessons)
    asked = await days.say("Only in the copy.")
    assert "- Mira hid the obsidian key." in asked.text
    assert not any("ninth stair" in each.text for each in days.lessons[lessons:])
    await her.ask("/story 1")
    assert "Only in the copy" not in (await days.say("And now?")).text


async def test_a_reminder_arrives_outside_the_story(her, vendor, qq):
    days = Days(her, vendor, qq)
    await with_mira(her, qq)
    await days.say("ping me", calls("remind", when="in 20 minutes", text="stretch"), user=qq.owner)
    await her.ask("/story Mira")
    before = len(qq.texts())
    days.later(minutes=21)

    reminder = (await qq.replies(before + 1))[-1]
    assert reminder.startswith("(Outside the story)")
    assert "stretch" in reminder
    assert "stretch" not in (await days.say("Hello.")).text


async def test_a_message_stays_where_it_was_written(her, vendor, qq):
    await with_mira(her, qq)
    await her.ask("/story Mira")
    vendor.answers(Hangs())
    await qq.say("I draw my cutlass.")
    await vendor.was_called()
    await qq.say("I swing the cutlass.")
    await qq.say("/story off")
    await qq.replies()
    assert await her.ask("hello") == "ok"
    assert "cutlass" not in vendor.requests[-1].text

    await her.restart()
    await vendor.was_called(4)
    assert "I swing the cutlass" in vendor.requests[-1].text
    assert "lighthouse" in vendor.requests[-1].text


async def test_a_failure_in_a_story_is_explained_there(her, vendor):
    await with_mira(her)
    await her.ask("/story Mira")
    vendor.answers(Fails(401))

    told = await her.ask("I knock.")

    assert "key" in told
    read = her.service.database.read
    here = await read(timeline.remarks, 0, 9, await read(stories.owners_session))
    assert [each.text for each in here] == [told]
    assert await read(timeline.remarks, 0, 9) == []
    assert await her.ask("/retry") == "ok"


async def test_any_line_of_a_story_can_be_taken_back(her, vendor):
    await with_mira(her)
    await her.ask("/story Mira")
    assert await her.ask("/retry") == "The lamp is out, friend."
    vendor.answers("Apples.", "Pears.", "And figs.")
    await her.ask("What is in the crate?")
    assert await her.ask("/retry") == "Pears."
    assert await her.ask("/retry 1") == "Apples."
    assert "from 1 to 2" in await her.ask("/retry 3")
    assert await her.ask("/continue") == "And figs."
    assert "Go on with your last message" in vendor.requests[-1].text

    await her.ask("I sneeze.")
    prompt = vendor.requests[-1].text
    assert "Apples. And figs." in prompt
    assert not any(word in prompt for word in ("Pears", "gulls", "Go on with"))
    await her.ask("/edit I cough.")
    assert "sneeze" not in vendor.requests[-1].text
    await her.ask("/back")
    await her.ask("/reword Only rope.")
    await her.ask("Good.")
    prompt = vendor.requests[-1].text
    assert "Only rope." in prompt
    assert not any(word in prompt for word in ("Apples", "cough"))

    assert "You are in a story" in await her.ask("/new")
    await her.ask("/story off")
    assert "not in a story" in await her.ask("/continue")
    assert "nothing to take back" in await her.ask("/back")


async def test_a_story_is_taken_back_past_the_start_of_a_sitting(her, vendor, qq):
    days = Days(her, vendor, qq)
    await with_mira(her)
    await her.ask("/story Mira")
    await days.say("I knock.", "Come in.")
    await days.say("I burn the tower.", "It is ash.")
    await days.pause(episode="The tower burnt down.")
    assert "The tower burnt down." in (await days.say("Good morning.")).text

    days.episode, days.replies = "They met.", lambda request: "It will not catch."
    await her.ask("/back")
    assert await her.ask("/reword It smoulders.") == "It smoulders."
    assert await her.ask("/retry") == "It will not catch."
    assert "It will not catch." in (await days.say("Try again.")).text
    await her.ask("/back")
    await her.ask("/back")

    prompt = (await days.say("I sit down.")).text
    assert prompt.count("Come in.") == 1
    assert not any(x in prompt for x in ("tower", "ash.", "smoulders", "catch", "Good morning"))
    await her.ask("/back")
    await her.ask("/back")
    assert await her.ask("/retry") == "The lamp is out, friend."


async def test_a_story_is_entered_and_left_in_plain_words(her, vendor, qq):
    await with_mira(her, qq, qq__allow="*")

    async def place_after(words):
        await answered(her, qq, words)
        story = await her.service.database.read(stories.current)
        return story and story.id

    steps = {
        "Let’s role-play with mira!": 1,
        "(OOC: let's stop the roleplay for now)": None,
        "ok, back to our story": 1,
        "Start a new story with Mira.": 2,
        "先退出故事吧": None,
        "继续和Mira的故事": 2,
        "我们和 Mira 开始新故事吧": 3,
    }
    assert {words: await place_after(words) for words in steps} == steps
    assert not vendor.requests

    for words in ("Continue the story", "End the story.", '"Stop the story," I tell the bard.'):
        assert await place_after(words) == 3
        assert words in vendor.requests[-1].body["messages"][-1]["content"]
    await answered(her, qq, "leave the story", user="20002")
    assert "You have left" in await her.ask("leave the story")
    for words in ("stop the story", "continue the story", "start a story with a dragon"):
        assert await place_after(words) is None
        assert words in vendor.requests[-1].text


async def test_a_deleted_story_leaves_no_copy_of_what_a_chat_app_carried(her, vendor, qq):
    await with_mira(her, qq)
    vendor.answers("Feed Biscuit.", "Moonberries are bitter.")
    for words in (
        "what now?",
        "/story Mira",
        "/persona Rowan: sells moonberries",
        "/story note More moonberries.",
        "I pick one.",
        "/reword Moonberries are sweet.",
        "/story off",
        "/story 1",
    ):
        await answered(her, qq, words)
    assert "outbox" in await holding(her, "moonberr")

    await her.ask("/story delete 1")

    assert await holding(her, "moonberr") == await holding(her, "gulls, friend") == []
    assert "outbox" in await holding(her, "biscuit")


async def test_the_page_lists_the_lore_of_each_chat_and_story(her):
    await her.start()
    database = her.service.database
    await database.write(library.add, library.read_file(saved(card(lore=[entry("tower")])), "en"))

    async def listed(session):
        return [(x["keys"][0], x["state"]) for x in await lore.entries(database, session, "", "en")]

    await her.ask("/story Mira")
    story = await database.read(stories.owners_session)
    assert (await listed(story), await listed("owner")) == ([("tower", "keyed")], [])
    await her.ask("/story off")
    await her.ask("/character Mira")
    assert await listed("owner") == [("tower", "archived")]
    await database.write(library.remove, "Mira", "en")
    assert await listed(story) == []


async def test_an_earlier_reply_of_the_conversation_can_be_put_back(her, vendor, qq):
    days = Days(her, vendor, qq)
    await her.start()
    await days.say("name my cat", "Biscuit.")
    await days.say("/retry", "Pretzel.")
    await days.pause()

    assert await her.ask("/retry 1") == "Biscuit."

    lines = await days.read(memories.where, "kind = 'reply'")
    assert [each.text for each in lines] == ["Biscuit."]
    assert "Pretzel" not in (await days.say("thanks")).text


@pytest.mark.parametrize("command", ["/forget all moonberries", "/story delete 1"])
async def test_a_story_can_be_forgotten(her, vendor, qq, command):
    days = Days(her, vendor, qq)
    await with_mira(her)
    await her.ask("/story Mira")
    await days.say("I pick moonberries.", "Moonberries are bitter.")
    await days.say("/retry", "They are ripe, those moonberries.")
    await days.pause(episode="They picked moonberries.")
    assert {"messages", "memories", "alternatives", "inbox"} <= set(await holding(her, "moonberr"))

    await her.ask(command)

    assert await holding(her, "moonberr") == []


async def test_each_chat_has_its_own_character(her, vendor, qq):
    days = Days(her, vendor, qq)
    await with_mira(her, qq, qq__allow="*")

    async def is_mira(**who):
        return "lighthouse" in (await days.say("hello", **who)).text

    assert "`Mira`" in await her.ask("/character mira")
    assert [await is_mira(), await is_mira(user="20002", group="777")] == [True, False]

    await her.ask("/character default")
    await qq.say("/character Mira", group="777", mention=False)
    await her.settled()
    assert [await is_mira(), await is_mira(user="20002", group="888")] == [False, False]
    asked = await days.say("Mira, are you there?", user="20002", group="777", mention=False)
    assert "lighthouse" in asked.text

    await her.service.database.write(library.use, "Mira", "en")
    await her.ask("/character Xiaoman")
    assert [await is_mira(), await is_mira(user="20002", group="888")] == [False, True]


async def test_a_character_can_have_several_stories(her, vendor):
    await with_mira(her)
    assert 'Did you mean "Mira"' in await her.ask("/story Mirra")
    await her.ask("/story Mira")
    await her.ask("I bring oysters.")
    assert "story 2" in await her.ask("/story new Mira")
    await her.ask("Hello.")
    assert "oysters" not in vendor.requests[-1].text
    listed = (await her.ask("/story")).splitlines()
    assert listed[:2] == [
        "- Story 2 (`Mira`), messages: 3. You are here.",
        "- Story 1 (`Mira`), messages: 3",
    ]


@pytest.mark.parametrize(
    ("text", "name", "about"),
    [
        ("Rowan", "Rowan", ""),
        ("I am Rowan Vale, a smuggler", "Rowan Vale", "a smuggler"),
        ("Dr. Wu is a botanist. He limps.", "Dr. Wu", "a botanist. He limps."),
        ("我叫林晚，是个剑客", "林晚", "是个剑客"),
        ("a tired knight", "", "a tired knight"),
    ],
)
def test_a_persona_begins_with_its_name(text, name, about):
    assert persona_in(text) == (name, about)


@pytest.mark.parametrize("command", ["/story new", "/branch"])
async def test_a_command_that_a_restart_runs_again_begins_one_story(her, qq, command):
    await her.start(qq)
    for count, text in enumerate(["/story Xiaoman", command], 1):
        await qq.say(text)
        await qq.replies(count)
    await her.settled()
    unfinished = "UPDATE inbox SET state = 'command' WHERE text = ?"  # as a kill leaves it
    await her.service.database.write(lambda db: db.execute(unfinished, (command,)).get)

    await her.restart()

    def is_done(db):
        return db.execute("SELECT state = 'done' FROM inbox WHERE text = ?", (command,)).get

    await eventually(lambda: her.service.database.read(is_done))
    assert [story.id for story in await her.service.database.read(stories.listing)] == [2, 1]
