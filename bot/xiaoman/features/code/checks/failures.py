"""Reads a check's output: whether it failed, whether the environment is the cause, and why."""

import re
from collections.abc import Callable, Collection

from xiaoman.features.code.checks import totals
from xiaoman.features.code.checks.totals import Totals
from xiaoman.features.code.record import CheckResult
from xiaoman.workspace.sandbox.running import CommandResult

LONGEST_EXCERPT = 3000
NAMES = re.compile(
    r"^(?:(?:FAILED|ERROR) (?!\()(.+?)(?: - .*)?"  # pytest
    r"|(?:FAIL|ERROR): (.+)"  # unittest
    r"| *not ok \d+ - (.+)"  # TAP, node:test
    r"| *(?:[●✖×]|FAIL ) (?!failing tests:)(.+?)(?: \(?[\d.]+ ?ms\)?)?"  # jest, vitest
    r"| *--- FAIL: (\S+).*"  # go
    r"|test (\S+) \.\.\. FAILED)$",  # cargo
    re.MULTILINE,
)
FIRST_FAILURE = re.compile(
    r"^=+ (FAILURES|ERRORS) =+$|^failures:$|^✖ failing tests:$", re.MULTILINE
)
WARNINGS = re.compile(r"^=+ warnings summary =+$.*?(?=^=)", re.MULTILINE | re.DOTALL)
PASSING = re.compile(r" *(ok\b|[✔✓√]|PASS\b|--- PASS|=== RUN)|.*( PASSED\b.*| \.\.\. ok)$")
MISSING_MODULE = re.compile(
    r"(?:No module named|Cannot find (?:module|package)) '?(?![./])([\w@/-]+)"
)
ENVIRONMENT = re.compile(
    r"address already in use|EADDRINUSE|no space left on device|command not found|^sh: .*not found$"
    r"|name resolution|\bENOTFOUND|EAI_AGAIN|network is unreachable"
    r"|^bwrap: |read-only file system",
    re.IGNORECASE | re.MULTILINE,
)
NO_RUNNER = re.compile(r"^\S+: No module named \w+$", re.MULTILINE)  # from `python -m`
NOT_ALL_RAN = re.compile(
    r"^ERROR \S+\.py\b|^!+ (Interrupted|stopping after)"  # pytest
    r"|_FailedTest"  # unittest
    r"|Test suite failed to run|Failed Suites"  # jest, vitest
    r"|^(not ok \d+ -|✖) \S+\.[cm]?[jt]sx?\b"  # node:test
    r"|\[(build|setup) failed\]|^panic: "  # go
    r"|to rerun pass `",  # cargo stops at the first program that fails
    re.MULTILINE,
)
INCIDENTAL = re.compile(r"0x[0-9a-f]+|[\d.]+ ?m?s\b|duration_ms:? [\d.]+|:\d+|line \d+|/tmp/\S+")
ALWAYS_COUNTS = re.compile(r"(\S+ -m |\S*/|uv run )?(pytest|unittest)( [^|>]*)?")
NO_TESTS, NOT_FOUND = 5, 127


def read(command: str, ran: CommandResult, is_own_module: Callable[[str], bool]) -> CheckResult:
    """`is_own_module` says whether the task is to blame for a missing module."""
    output = "\n".join(line[:500] for line in ran.output.split("\n"))
    counts = totals.read(output)
    if counts is None and ALWAYS_COUNTS.fullmatch(command) and ran.code in (0, NO_TESTS):
        counts = Totals()  # it ended before it ran anything
    nothing_ran = counts and not (counts.passed or counts.failed or NOT_ALL_RAN.search(output))
    some_failed = counts and counts.failed  # a script may drop the status
    if ran.code == 0 and not (ran.stopped or nothing_ran or some_failed):
        return CheckResult(command=command, outcome="passed", totals=counts)
    missing = MISSING_MODULE.findall(output)
    is_unavailable = (
        (nothing_ran and not ran.stopped)
        or NO_RUNNER.search(output)
        or ran.code == NOT_FOUND
        or ENVIRONMENT.search(output)
        or (missing and not any(map(is_own_module, missing)))
    )
    names = sorted({"".join(groups) for groups in NAMES.findall(output)})
    is_cut = "bytes left out]" in output and len(names) < (counts.failed if counts else 1)
    return CheckResult(
        command=command,
        outcome="unavailable" if is_unavailable else "failed",
        failures=names,
        totals=counts,
        is_partial=bool(ran.stopped or is_cut or not names or NOT_ALL_RAN.search(output)),
        excerpt=f"[{ran.ending}]\n{excerpt(output)}".strip(),
    )


def excerpt(output: str) -> str:
    start = FIRST_FAILURE.search(output)
    lines = WARNINGS.sub("", output[start.start() if start else 0 :]).split("\n")
    text = "\n".join(line for line in lines if line.strip() and not PASSING.match(line))
    if len(text) <= LONGEST_EXCERPT:
        return text
    third = LONGEST_EXCERPT // 3
    return f"{text[: 2 * third]}\n[…]\n{text[-third:]}"


def failure_keys(result: CheckResult) -> list[str]:
    """What to compare two runs by: the tests that failed or, if none is named, the whole error."""
    if result.excerpt.startswith("[Stopped"):  # how far it got differs each time
        return ["stopped"]
    return result.failures or [INCIDENTAL.sub("", result.excerpt)]


def has_new_failures(result: CheckResult, keys_before: Collection[str]) -> bool:
    return result.outcome != "passed" and not {*failure_keys(result)} <= {*keys_before}


def error_signature(result: CheckResult) -> str:
    """The same for two runs that differ only in times, addresses and line numbers."""
    return f"{result.command}\n{INCIDENTAL.sub('', result.excerpt)}"
