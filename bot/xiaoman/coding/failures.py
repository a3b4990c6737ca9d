"""Reading a check's output: did it fail, whose fault is it, and which lines say why."""

import re
from collections.abc import Callable

from xiaoman.coding.record import Result
from xiaoman.shell.running import Finished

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
NOTHING_RAN = re.compile(r"^(=+ )?no tests ran|^Ran 0 tests|^[#ℹ] tests 0$", re.MULTILINE)
PYTEST_TOTALS = re.compile(r"^=* ?(\d+ \w+.*) in [\d.]+s( \([\d:]+\))? ?=*$", re.MULTILINE)
ONLY_PASSED_OVER = re.compile(r"(\d+ (skipped|deselected|warnings?|tests? collected)(, )?)+")
INCIDENTAL = re.compile(r"0x[0-9a-f]+|[\d.]+ ?m?s\b|duration_ms:? [\d.]+|:\d+|line \d+|/tmp/\S+")
NOT_FOUND = 127


def read(command: str, finished: Finished, is_hers: Callable[[str], bool]) -> Result:
    """`is_hers` says whether a missing module is the task's own doing."""
    output = "\n".join(line[:500] for line in finished.output.split("\n"))
    totals = [match[1] for match in PYTEST_TOTALS.finditer(output)]
    nothing_ran = (
        NOTHING_RAN.search(output)
        or (totals and all(map(ONLY_PASSED_OVER.fullmatch, totals)))
        or ("[no test files]" in output and not re.search(r"(?m)^(ok|FAIL)\s", output))  # go
    )
    some_failed = totals and re.match(r"\d+ failed", totals[-1])  # a script may drop the status
    if finished.code == 0 and not (finished.stopped or nothing_ran or some_failed):
        return Result(command=command, outcome="passed")
    missing = MISSING_MODULE.findall(output)
    is_the_machine = (
        nothing_ran
        or finished.code == NOT_FOUND
        or ENVIRONMENT.search(output)
        or (missing and not any(map(is_hers, missing)))
    )
    return Result(
        command=command,
        outcome="unavailable" if is_the_machine else "failed",
        failures=sorted({"".join(groups) for groups in NAMES.findall(output)}),
        excerpt=f"[{finished.ending}]\n{excerpt(output)}".strip(),
    )


def excerpt(output: str) -> str:
    start = FIRST_FAILURE.search(output)
    lines = WARNINGS.sub("", output[start.start() if start else 0 :]).split("\n")
    text = "\n".join(line for line in lines if line.strip() and not PASSING.match(line))
    if len(text) <= LONGEST_EXCERPT:
        return text
    third = LONGEST_EXCERPT // 3
    return f"{text[: 2 * third]}\n[…]\n{text[-third:]}"


def faults(result: Result) -> list[str]:
    """What to compare two runs by: the tests that failed or, if none is named, the whole error."""
    return result.failures or [INCIDENTAL.sub("", result.excerpt)]


def essence(result: Result) -> str:
    """The same for two runs that differ only in times, addresses and line numbers."""
    return f"{result.command}\n{INCIDENTAL.sub('', result.excerpt)}"
