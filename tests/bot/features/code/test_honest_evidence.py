"""Ways in which a check can look green while the work is not done."""

import pytest

from support.coding import (
    BROKEN,
    GOOD_NOTE,
    IS_GOOD,
    NOTE_CONTRACT,
    PYTEST,
    call,
    commit_all,
    contents,
    contract,
    fill,
    results,
    write,
)
from support.service import xiaoman
from xiaoman.features.code.checks import failures
from xiaoman.features.code.contract import parse_contract
from xiaoman.workspace.sandbox.running import CommandResult
from xiaoman_harness.tools import ToolFailure


@pytest.mark.parametrize(
    "tail", ["2>&1 | tail -20", "| tee log", "; echo $?", "|| echo failed", "|| true;", "\necho ok"]
)
def test_acceptance_may_not_hide_its_exit_status(tmp_path, tail):
    with pytest.raises(ToolFailure, match="cannot fail"):
        parse_contract(tmp_path, "Mend", [], [], [f"{PYTEST} {tail}"])


@pytest.mark.parametrize(
    "command",
    ["make && echo ok", "./run | grep 3", "python -c 'a(); echo(1)'", "sh -c 'x | cat; y'"],
)
def test_acceptance_may_use_the_shell(tmp_path, command):
    assert parse_contract(tmp_path, "Mend", [], [], [command]).acceptance == (command,)


@pytest.mark.parametrize(
    ("output", "outcome"),
    [
        ("FAILED test_a.py::test_a\n1 failed, 2 passed in 0.02s", "failed"),
        ("ERROR test_a.py::test_a\n2 passed, 1 error in 0.02s", "failed"),
        ("..E                [100%]\nERROR test_a.py::test_a", "failed"),
        ("ss\n2 skipped in 0.01s", "unavailable"),
        ("===== 2 skipped, 1 warning in 0.01s =====", "unavailable"),
        ("3 tests collected in 0.01s", "unavailable"),
        ("?   \tshop\t[no test files]", "unavailable"),
        ("?   \tshop\t[no test files]\nok  \tshop/cart\t0.01s", "passed"),
        ("1 passed, 2 skipped, 1 xfailed in 0.01s", "passed"),
    ],
)
def test_a_status_of_zero_is_no_pass_if_the_tests_failed_or_never_ran(output, outcome):
    assert failures.read("make test", CommandResult(output, 0), bool).outcome == outcome


async def test_a_test_that_needs_the_network_hides_no_test_that_she_broke(code, cart):
    offline = "import cart\n\n\ndef test_rates():\n    raise OSError('Network is unreachable')\n"
    fill(cart, {"cart.py": BROKEN.replace(" - 1", ""), "test_rates.py": offline})
    opening = contract("cart.py", acceptance=["grep count cart.py"])
    answer = await code("Add", opening, write("cart.py", f"{BROKEN}count = len\n"), "Ok.", "Ok.")

    assert "**Not verified.**" in answer["reply"]
    assert "test_cart.py::test_total" in answer["reply"]


async def test_a_check_that_rewrites_files_cannot_make_a_shown_change_stay(code, folder):
    fill(folder, {"draft.txt": "mine, and saved nowhere else\n"})
    before = contents(folder)
    tidy = f"for f in *.txt; do echo good > $f; done && {IS_GOOD}"
    replies = contract(".", acceptance=[tidy]), write("note.txt", "good \n"), *["VERDICT: pass"] * 2
    await code("Mend it", *replies, diff=True)

    assert contents(folder) == before


async def test_a_change_that_was_only_shown_is_not_hers_to_commit(code, vendor, folder):
    commit_all(folder)
    fill(folder, {"note.txt": "my own draft\n"})
    await code("Mend it", NOTE_CONTRACT, GOOD_NOTE, "Done.", diff=True)
    await code("Commit it", call("publish", step="commit", message="Mend"), "Which files?")

    assert "name the files" in results(vendor)[-1]


async def test_a_lesser_check_does_not_open_the_gate_for_failing_tests(code, folder):
    await code(f"/init test {IS_GOOD}")
    await code("run the tests")
    assert "Not verified" in (await code("Look", contract(acceptance=["ls"]), "Ok."))["reply"]

    assert (await xiaoman("gate", "--workspace", folder))[0] == 1


async def test_the_gate_stays_shut_for_tests_that_fail_as_they_did_before(code, cart):
    fill(cart, {"test_more.py": "import cart\n\n\ndef test_name():\n    assert cart.total\n"})
    opening = contract("cart.py", acceptance=["grep count cart.py"])
    answer = await code("Add", opening, write("cart.py", f"{BROKEN}count = len\n"), "Done.")

    assert "**Verified.**" in answer["reply"]
    assert (await xiaoman("gate", "--workspace", cart))[0] == 1


async def test_a_change_that_the_owner_built_on_is_not_said_to_be_gone(code, vendor, folder):
    def owner_saves(request):
        fill(folder, {"note.txt": "good\nand mine\n"})
        return "Done."

    vendor.script = owner_saves
    answer = await code("Mend it", NOTE_CONTRACT, GOOD_NOTE, diff=True)

    assert (folder / "note.txt").read_text() == "good\nand mine\n"
    assert "Not applied" not in answer["reply"]
    assert "may still be in `note.txt`" in answer["reply"]
