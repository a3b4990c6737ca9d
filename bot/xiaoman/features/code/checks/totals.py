"""Reads how many tests passed, failed and were skipped from a test runner's summary."""

import re
from collections import Counter
from dataclasses import dataclass

KINDS = {
    **dict.fromkeys(("passed", "passing", "pass", "xpassed", "xfailed", ".", "x", "X"), "passed"),
    **dict.fromkeys(
        ("failed", "failing", "fail", "failures", "errors", "error", "F", "E"), "failed"
    ),
    **dict.fromkeys(
        ("skipped", "skip", "pending", "todo", "ignored", "deselected", "s"), "skipped"
    ),
}
PYTEST = re.compile(r"^=* ?(\d+ \w+.*) in [\d.]+s( \([\d:]+\))? ?=*$", re.MULTILINE)
PYTEST_PROGRESS = re.compile(r"^(?:\S+\.py )?([.sxXFE]+) +\[ *\d+%\]$", re.MULTILINE)
SUMMARY = re.compile(
    r"^ *Tests:? +(\d.*(?: total|\(\d+\)))$"  # jest, vitest
    r"|^ +(\d+ (?:passing|failing|pending))\b"  # mocha
    r"|^test result: \w+\. (.*)",  # cargo
    re.MULTILINE,
)
NODE = re.compile(r"^[#ℹ] (pass|fail|skipped|todo) +(\d+)$", re.MULTILINE)
UNITTEST = re.compile(r"^Ran (\d+) tests? in \S+\n+(?:OK|FAILED|NO TESTS RAN)(.*)", re.MULTILINE)
GO_TEST = re.compile(r"^ *--- (PASS|FAIL|SKIP): ", re.MULTILINE)
GO_PACKAGE = re.compile(r"^ok +\t\S+\t(?!.*no tests to run)", re.MULTILINE)
NONE_FOUND = re.compile(
    r"^(=+ )?no tests (ran|collected)|^No test(s| files) found|^Error: No test files found"
    r"|\[no test files\]|\[no tests to run\]",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Totals:
    """The counts of one run of the tests."""

    passed: int = 0
    failed: int = 0
    skipped: int = 0


def read(output: str) -> Totals | None:
    """None if the output is not that of a known runner."""
    summaries = [m[1] for m in PYTEST.finditer(output)] + [*map("".join, SUMMARY.findall(output))]
    pairs = [(word, n) for line in summaries for n, word in re.findall(r"(\d+) (\w+)", line)]
    if not summaries:  # `pytest -qq` prints none
        pairs += Counter("".join(PYTEST_PROGRESS.findall(output))).items()
    pairs += NODE.findall(output)
    for ran, rest in UNITTEST.findall(output):
        others = re.findall(r"(?<!expected )\b(failures|errors|skipped)=(\d+)", rest)
        pairs += [*others, ("passed", max(0, int(ran) - sum(int(n) for _, n in others)))]
    in_go = Counter(word.lower() for word in GO_TEST.findall(output))
    if not (in_go["pass"] or in_go["skip"]):  # without -v, only packages are listed
        in_go.update("pass" for _ in GO_PACKAGE.finditer(output))
    pairs += in_go.items()

    counts = Counter[str]()
    for word, count in pairs:
        counts[KINDS.get(word, "")] += int(count)
    if not (pairs or NONE_FOUND.search(output)):
        return None
    return Totals(counts["passed"], counts["failed"], counts["skipped"])
