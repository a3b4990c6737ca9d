import json

import pytest

from support.coding import (
    BROKEN,
    FIX,
    GOOD_NOTE,
    IS_GOOD,
    NOTE_CONTRACT,
    call,
    contract,
    fill,
    results,
    run,
    write,
)
from support.vendor import FakeVendor
from xiaoman.features.code.routes import Route, in_request
from xiaoman.features.code.simple_requests import (
    SimpleRequest,
    orders_a_change,
    parse_simple_request,
)

PASS = "VERDICT: pass"


def models_asked(vendor):
    return [request.body["model"] for request in vendor.requests]


@pytest.fixture
def reviewer_roles(her, vendor):
    for role in ("planner", "verifier", "challenger"):
        model = {"name": role, "base_url": vendor.url, "api_key": vendor.key}
        her.set(**{f"roles__{role}__{key}": value for key, value in model.items()})


async def test_two_files_get_a_verifier_that_can_only_read(code, vendor, reviewer_roles):
    opening = contract("note.txt", "more.txt", acceptance=[IS_GOOD])
    answer = await code("Mend both", opening, GOOD_NOTE, write("more.txt", "x\n"), "Done.", PASS)

    assert "**Verified.**\nRoute: normal (several files)" in answer["reply"]
    assert models_asked(vendor) == [*["fake"] * 4, "verifier"]
    assert "+good" in vendor.requests[-1].text
    offered = set(vendor.requests[-1].tool_names)
    assert "read_file" in offered
    assert not offered & {"write_file", "edit_file", "run_command", "check_work", "open_contract"}


async def test_an_open_ended_request_is_planned_first(code, vendor, reviewer_roles):
    answer = await code("Improve the note", NOTE_CONTRACT, "1. Say good.", GOOD_NOTE, "Done.", PASS)

    assert "Route: planned (an open-ended request)" in answer["reply"]
    assert models_asked(vendor) == ["fake", "planner", "fake", "fake", "verifier"]
    assert "1. Say good." in vendor.requests[2].text


@pytest.mark.parametrize(("word", "note"), [("/approve", "good\n"), ("no", "bad\n")])
async def test_a_sensitive_change_is_challenged_and_waits_off_the_disk(
    code, vendor, reviewer_roles, folder, word, note
):
    await code("/trust")
    replies = NOTE_CONTRACT, "1. Say good.", GOOD_NOTE, "Done.", PASS, PASS
    assert (
        "Route: sensitive (authentication)"
        in (await code("Mend the login note", *replies, yes=False))["reply"]
    )

    asked = await code("/approve task", yes=False)
    assert asked["asks"] == "approval"
    assert "-bad\n+good" in asked["reply"]
    assert models_asked(vendor)[-2:] == ["verifier", "challenger"]
    assert (folder / "note.txt").read_text() == "bad\n"

    assert ("is not applied" in (await code(word, yes=False))["reply"]) == (word == "no")
    assert (folder / "note.txt").read_text() == note
    await code("/undo")
    assert (folder / "note.txt").read_text() == "bad\n"


async def test_deleting_a_file_makes_a_task_sensitive_whatever_was_asked(code):
    opening = contract("note.txt", acceptance=["test ! -e note.txt"])
    answer = await code("Tidy", opening, run("rm note.txt"), "Done.", PASS, PASS)

    assert "Route: sensitive (deletion)" in answer["reply"]
    assert "Changed: `note.txt`" in answer["reply"]


@pytest.mark.parametrize(
    ("request_", "route"),
    [
        ("Fix the off-by-one in delete_item", "fast"),
        ("Show the author's name", "fast"),
        ("把这个模块重构一下", "planned"),
        ("修复login页面", "sensitive"),
        ("Add a migration for the new column", "sensitive"),
        ("修好以后部署", "sensitive"),
    ],
)
def test_words_pick_the_route(request_, route):
    assert Route().adding(*in_request(request_)).name == route


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        ("Please format the code.", SimpleRequest("format")),
        ("帮我跑一下测试吧", SimpleRequest("test")),
        ("修复 lint 错误", SimpleRequest("lint")),
        (
            "Rename `total()` to subtotal in src/cart.py",
            SimpleRequest("rename", "total", "subtotal", "src/cart.py"),
        ),
        (
            "把cart.py里的total重命名为subtotal",
            SimpleRequest("rename", "total", "subtotal", "cart.py"),
        ),
        ("把 a.py:3 的 n 改名为 count", SimpleRequest("rename", "n", "count", "a.py", 3)),
        ("Run the tests and fix what fails", None),
        ("Format the date as ISO", None),
        ("Don't format the code", None),
    ],
)
def test_only_a_wholly_mechanical_request_goes_without_a_model(request_, expected):
    assert parse_simple_request(request_) == expected


async def test_base_formats_fixes_renames_and_tests_with_no_model(code, her, vendor, cart):
    her.set(code__means="base")
    failing = await code("Run the tests")
    assert (failing["status"], "assert 2 == 3" in failing["reply"]) == ("error", True)

    fill(cart, {"cart.py": "import os\ndef total( prices ):\n  return sum(prices)\n"})
    for request in ("Fix the lint errors", "格式化代码", "Rename total to subtotal"):
        answer = await code(request)
        assert answer["status"] == "success", answer["reply"]

    assert (cart / "cart.py").read_text() == "def subtotal(prices):\n    return sum(prices)\n"
    assert "assert subtotal(" in (cart / "test_cart.py").read_text()
    for request, why in (("Rename nothing to x", "nothing"), ("Add a discount", "needs a model")):
        answer = await code(request)
        assert (answer["status"], why in answer["reply"]) == ("error", True)
    assert vendor.requests == []


async def test_a_line_says_which_of_two_things_to_rename(code, her, cart):
    her.set(code__means="base")
    fill(cart, {"pair.py": "def f(n):\n    return n\ndef g(n):\n    return n\n"})

    assert "pair.py:3" in (await code("Rename n to count in pair.py"))["reply"]
    await code("Rename n to count in pair.py:3")
    assert (cart / "pair.py").read_text().endswith("return n\ndef g(count):\n    return count\n")


async def test_tests_that_were_broken_before_do_not_undo_a_chore(code, folder):
    await code("/init format echo good > note.txt")
    await code("/init test echo the suite is broken; exit 4")

    assert "**Not verified.**" in (await code("Format"))["reply"]
    assert (folder / "note.txt").read_text() == "good\n"


async def test_a_chore_shows_its_command_and_takes_no_for_an_answer(code, vendor, folder):
    await code("/init format echo good > note.txt")

    assert "Runs: echo good > note.txt" in (await code("Format", yes=False))["reply"]
    assert "did not approve" in (await code("no", yes=False))["reply"]
    assert (folder / "note.txt").read_text() == "bad\n"
    await code("Format", yes=False)
    assert "Changed: `note.txt`" in (await code("yes", yes=False))["reply"]
    assert vendor.requests == []


async def test_audit_reads_and_does_nothing_else(code, her, vendor, cart):
    her.set(code__means="audit")
    await code("Fix it", contract("cart.py"), FIX, run("ls"), call("git", view="log"), "A bug.")

    no_contract, *refused, log = results(vendor)
    assert "no such tool" in no_contract
    assert all("I only read" in result for result in refused)
    assert "Lin Begin" in log
    assert "I only read" in (await code("Format the code"))["reply"]
    assert (cart / "cart.py").read_text() == BROKEN


@pytest.fixture
async def local(her):
    async with FakeVendor(key="") as local:
        her.set(roles__local__base_url=local.url, roles__local__name="small")
        yield local


async def test_local_sends_nothing_to_the_vendor_not_even_a_role(
    code, her, vendor, reviewer_roles, local
):
    her.set(code__means="local")
    local.answers(NOTE_CONTRACT, "1. Say good.", GOOD_NOTE, "Done.", PASS)

    assert "Verified" in (await code("Improve the note"))["reply"]
    assert vendor.requests == []


async def test_hybrid_lets_the_local_model_try_and_the_vendor_repair(code, vendor, local):
    local.answers(write("note.txt", "nearly\n"), "Done.")

    assert "Verified" in (await code("Mend it", NOTE_CONTRACT, GOOD_NOTE, "Mended."))["reply"]
    assert (len(local.requests), len(vendor.requests)) == (2, 3)


async def test_yes_lifts_no_denial_of_an_acceptance_command(code, her, vendor):
    her.set(
        permissions__rules=json.dumps([{"tool": "shell", "match": "grep *", "verdict": "deny"}])
    )
    await code("Mend it", NOTE_CONTRACT, "I may not.")

    assert f"do not allow `{IS_GOOD}`" in results(vendor)[0]


async def test_init_finds_the_commands_and_remembers_them(code, her, vendor, folder):
    scripts = {"test": "node --test", "build": "tsc", "start": "node ."}
    package = "\ufeff" + json.dumps({"scripts": scripts}, indent=1).replace("\n", "\r\n")
    fill(folder, {"package.json": package, "Makefile": "lint:\n\teslint .\n"})

    assert "build: npm run build\ntest: npm test\nlint: make lint" in (await code("/init"))["reply"]
    await code("/init test make check")
    (folder / "package.json").unlink()
    await her.restart()
    await code("How is it tested?", "So.")
    assert "build: npm run build\ntest: make check" in vendor.requests[-1].last_user_text


@pytest.mark.parametrize(
    ("text", "is_an_order"),
    [
        ("Please add a total", True),
        ("The total is off by one. Fix it.", True),
        ("Why is the total wrong? Please fix that too", True),
        ("总价算错了，帮我修一下。", True),
        ("Explain total(). Make it short.", False),
        ("Which is better, fix it or rewrite it?", False),
        ("What does cart.fix do", False),
        ("这个问题，修复了吗？", False),
    ],
)
def test_an_order_may_follow_the_complaint(text, is_an_order):
    assert orders_a_change(text) is is_an_order
