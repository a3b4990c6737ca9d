"""Picks a task's route, which says how much planning and review it gets. No model decides."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from xiaoman.features.code.contract import Contract
from xiaoman.features.code.file_kinds import TEST, changed_tests
from xiaoman.features.code.patches import FileDiff

RouteName = Literal["fast", "normal", "planned", "sensitive"]

ORDER: tuple[RouteName, ...] = ("fast", "normal", "planned", "sensitive")
SIGNALS: dict[str, RouteName] = {
    **dict.fromkeys(("several_files", "long_diff", "tests_changed"), "normal"),
    **dict.fromkeys(("size", "ambiguity"), "planned"),
    **dict.fromkeys(("auth", "migration", "deletion", "remote"), "sensitive"),
}
REVIEWERS: dict[RouteName, tuple[str, ...]] = {
    "fast": (),
    "normal": ("verifier",),
    "planned": ("verifier",),
    "sensitive": ("verifier", "challenger"),
}
MANY_FILES, LONG_DIFF = 6, 60

WORDS = {
    "ambiguity": r"\b(refactor|redesign|rewrite|restructure|improve|optimi[sz]e|clean up|somehow)\b"
    r"|重构|重写|优化|改进|完善|想办法",
    "auth": r"\b(o?auth|authenticat\w+|authori[sz]\w+|log-?in|sign-?in|passwords?|permissions?|"
    r"credentials?|jwt)\b|登录|鉴权|认证|授权|密码|权限",
    "migration": r"\b(migrat(e|ions?)|alter table)\b|迁移|表结构",
    "deletion": r"\b(delete|purge|wipe|drop (the )?(table|column)|rm -r)\b|删除|删掉|清空",
    "remote": r"\b(deploy|publish|git push|push (it|to)|and push|pull request|production)\b"
    r"|部署|发布|推送|上线",
}
PATHS = {
    "auth": r"(^|[/_.-])(o?auth(n|z|entication|orization)?|login|passwords?|permissions?)[/_.-]",
    "migration": r"(^|/)(migrations?|migrate|alembic)/",
    "remote": r"^\.github/workflows/|^\.gitlab-ci\.yml|(^|/)deploy[/_.-]|\.tf$",
}


@dataclass(frozen=True)
class Route:
    """The signs of size or risk that a task has shown. The most serious one gives its name."""

    signals: tuple[str, ...] = ()

    @property
    def name(self) -> RouteName:
        return max((SIGNALS[signal] for signal in self.signals), key=ORDER.index, default="fast")

    @property
    def plans(self) -> bool:
        return self.name in ("planned", "sensitive")

    def adding(self, *signals: str) -> "Route":
        """Signals are never removed, so a route can only become stricter."""
        return Route(tuple(s for s in SIGNALS if s in self.signals or s in signals))


def in_request(text: str) -> list[str]:
    flags = re.IGNORECASE | re.ASCII  # so that a word ends where Chinese begins
    return [signal for signal, words in WORDS.items() if re.search(words, text, flags)]


def in_paths(names: Sequence[str]) -> list[str]:
    """Tests do not count towards size: a fix and its test are one small task."""
    found = [s for s, path in PATHS.items() if any(re.search(path, n.lower()) for n in names)]
    count = sum(not TEST.search(name) for name in names)
    return found + ["size"] * (count >= MANY_FILES) + ["several_files"] * (1 < count < MANY_FILES)


def in_change(found: Sequence[FileDiff], diff: str, contract: Contract) -> list[str]:
    """The signals in the real change, which may be more than the contract suggested."""
    signals = {
        "deletion": any(each.is_deleted for each in found),
        "long_diff": len(re.findall(r"(?m)^[+-](?!\+\+ |-- )", diff)) > LONG_DIFF,
        "tests_changed": bool(changed_tests(found, contract)),
    }
    return in_paths([each.name for each in found]) + [s for s, holds in signals.items() if holds]
