"""Tells tests, test settings and source files apart by their names."""

import re
from collections.abc import Sequence

from xiaoman.features.code.contract import Contract
from xiaoman.features.code.patches import FileDiff

TEST = re.compile(r"(^|/)(tests?|__tests__|spec)/|(^|/)test_[^/]*$|[._](test|spec)\.\w+$")
TEST_SETUP = re.compile(
    r"(^|/)(conftest\.py|\.?(py|unit)test(\.(py|ini|toml)|/.*)|tox\.ini|noxfile\.py|setup\.cfg"
    r"|pyproject\.toml|(site|user)customize\.py|(GNUm|M|m)akefile|\.gitignore|package\.json"
    r"|(jest|vite|vitest)\.(config|setup|workspace)\.\w+|\.mocharc\.\w+|Cargo\.toml"
    r"|\.cargo/config(\.toml)?|go\.(mod|work))$|(^|/)(__snapshots__|testdata)/"
)
SOURCE = re.compile(
    r"\.(pyi?|[cm]?[jt]sx?|vue|svelte|go|rs|java|kts?|scala|cs|swift|dart|[ch](pp|c|xx)?|mm?|rb|php"
    r"|lua|pl|r|jl|exs?|hs|zig|sql|(ba|z)?sh|ps1)$",
    re.IGNORECASE,
)


def changed_tests(found: Sequence[FileDiff], contract: Contract) -> list[str]:
    """The changed tests and test settings. New tests do not count: they cannot hide a failure."""
    return [
        each.name
        for each in found
        if sets_up_checks(each.name, contract) or (TEST.search(each.name) and not each.is_new)
    ]


def sets_up_checks(name: str, contract: Contract) -> bool:
    """It is a runner's settings, or a script that one of the checks names."""
    words = re.split(r"[\s'\"=:]+(?:\./)?", " ".join([contract.tests, *contract.acceptance]))
    is_a_script = name in words and re.search("test|spec|check|verify", name.lower())
    return bool(is_a_script or TEST_SETUP.search(name))
