import asyncio
import re

import pytest

from support.vendor import Says
from support.waiting import eventually
from xiaoman_harness.effects import settle
from xiaoman_harness.loop import begin, execute
from xiaoman_harness.messages import UserMessage
from xiaoman_harness.tools import Effect, tool


def calls(*specs):
    """calls("look", "send doubt")"""
    pairs = (spec.partition(" ") for spec in specs)
    return Says(calls=[(name, {"how": how or "ok"}) for name, _, how in pairs])


async def outcomes(bench):
    return [str(result.outcome) for result in await bench.results()]


async def test_safe_reads_run_four_at_a_time_and_results_keep_their_order(bench, vendor):
    reads = [f"look wait{number}" for number in range(7)]
    vendor.answers(calls(*reads, "put", "look"))
    turn = asyncio.create_task(bench.turn("go"))
    await eventually(lambda: bench.world.busy == 4)

    bench.world.gate.set()
    await turn

    assert bench.world.most_at_once == 4
    assert [result.text for result in await bench.results()] == [*reads, "put ok", "look ok"]


async def test_calls_with_effects_run_one_after_another(bench, vendor):
    bench.world.gate.set()
    vendor.answers(calls("put wait", "send wait", "look", "put wait"))
    await bench.turn("go")
    assert [name for name, _ in bench.world.tries] == ["put", "send", "look", "put"]
    assert bench.world.most_at_once == 1


@pytest.mark.parametrize(
    ("call", "tries", "outcome"),
    [
        ("look fail", 1, "failure"),
        ("look doubt", 3, "failure"),
        ("look bug", 1, "failure"),
        ("put doubt", 3, "unknown"),
        ("send busy", 3, "failure"),
        ("send doubt", 1, "unknown"),
        ("send bug", 1, "unknown"),
        ("teleport", 0, "not_executed"),
    ],
)
async def test_retries_depend_on_the_error_and_the_effect(bench, vendor, call, tries, outcome):
    vendor.answers(calls(call))
    assert (await bench.turn("go")).status == "success"
    assert (len(bench.world.tries), await outcomes(bench)) == (tries, [outcome])


@pytest.mark.parametrize("arguments", ['{"how": ', '{"how": []}', "[]"])
async def test_bad_arguments_are_the_models_to_mend(bench, vendor, arguments):
    vendor.answers(Says(calls=[("send", arguments)]))
    await bench.turn("go")
    assert (bench.world.tries, await outcomes(bench)) == ([], ["not_executed"])
    assert not vendor.rejections


async def test_an_uncertain_effect_halts_the_round_and_waits_for_the_owner(bench, vendor):
    confirm = Says(calls=[("confirm_uncertain_effect", {})])
    vendor.answers(calls("send doubt", "put"), calls("send reworded"), confirm)

    ending = await bench.turn("mail it")

    assert await outcomes(bench) == ["unknown", "not_executed", "not_executed", "success"]
    assert bench.world.tries == [("send", "doubt")]

    vendor.answers(calls("send"))
    run = await bench.open()
    begin(run, [UserMessage("no", settle(run, ending.question.about, happened=False))])
    await execute(run)
    assert bench.world.tries[1:] == [("send", "ok")]


async def test_a_question_takes_the_round_alone(bench, vendor):
    vendor.answers(Says(calls=[("send", {}), ("ask_user", {"question": "To whom?"}), ("look", {})]))
    assert (await bench.turn("mail it")).question.text == "To whom?"
    assert await outcomes(bench) == ["not_executed", "success", "not_executed"]
    assert not bench.world.tries


async def test_a_side_effect_cut_short_by_a_crash_is_not_run_again(bench, vendor):
    vendor.answers(calls("put", "send hang", "put"), calls("send"))
    crashing = asyncio.create_task(bench.turn("mail it"))
    await bench.world.hanging.wait()
    crashing.cancel()
    await asyncio.wait([crashing])

    await bench.turn()

    assert await outcomes(bench) == ["success", "unknown", "not_executed", "not_executed"]
    assert bench.world.tries == [("put", "ok"), ("send", "hang")]


async def test_large_output_goes_to_disk_and_is_read_back_whole(bench, vendor):
    pages = []

    def read_on(request):
        text, _, footer = request.messages[-1]["content"].partition("\n[")
        pages.append(text)
        if more := re.search(r'id="(\w+)", offset=(\d+)', footer):
            return Says(calls=[("read_tool_result", {"id": more[1], "offset": more[2]})])
        return "read it all"

    vendor.answers(calls("look large"))
    vendor.script = lambda request: read_on(request) if request.tool_names else "a summary"

    assert (await bench.turn("go")).text == "read it all"
    assert "".join(pages) == "字x" * 20_000 + "THE END"
    assert max(len(page.encode()) for page in pages) < 3000


async def test_read_tool_result_opens_no_other_file(bench, vendor, tmp_path):
    bench.folder.mkdir()
    (tmp_path / "diary.txt").write_text("private")
    vendor.answers(Says(calls=[("read_tool_result", {"id": "../diary"})]))
    await bench.turn("go")
    assert await outcomes(bench) == ["failure"]


def test_a_tools_schema_comes_from_its_types():
    @tool(effect=Effect.READ)
    async def find(shelf: object, title: str, default: int = 3) -> str:
        """Find a
        book."""

    assert find.spec.description == "Find a book."
    assert find.spec.parameters == {
        "type": "object",
        "properties": {"title": {"type": "string"}, "default": {"type": "integer"}},
        "required": ["title"],
    }
