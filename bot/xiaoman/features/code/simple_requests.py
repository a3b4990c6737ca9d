"""Recognizes requests that need no model, and requests that order a change."""

import re
from dataclasses import dataclass

THE_CODE = r"( (the|this|my|all( the)?))?( (code|project|repo|files|everything))?"
NAME = r"`?(?P<{}>[A-Za-z_$][\w$]*)(\(\))?`?"
OLD, NEW = NAME.format("old"), NAME.format("new")
PATH = r"`?(?P<path>[^\s`]+\.\w+)(:(?P<line>\d+))?`?"
WORDINGS = {
    "format": (
        rf"(re)?format{THE_CODE}",
        r"格式化(一下)?(代码|项目)?|把?(代码|项目)格式化(一下)?",
    ),
    "lint": (
        r"fix( (the|all( the)?))? lint(er|ing)?( (errors|warnings|problems|issues))?",
        r"(修复|修一下|修) ?lint ?(错误|问题|警告)?",
    ),
    "test": (
        r"run( (the|all( the)?|my))? (tests|test suite)",
        r"(运行|执行|跑)(一下|一遍)?(所有|全部)?(单元)?测试",
    ),
    "rename": (
        rf"rename (the )?((function|class|method|variable) )?{OLD} to {NEW}( in {PATH})?",
        rf"[把将] ?({PATH} ?[里中]?的 ?)?(函数|类|方法|变量)? ?{OLD} ?(重命名|改名)[为成] ?{NEW}",
    ),
}
POLITE = re.compile(r"^(please |请|帮我|麻烦)+|[\s,，.。!！吧]*(please)?[.。!！]*$", re.IGNORECASE)
ORDERS_A_CHANGE = re.compile(
    r"(fix|mend|add|implement|make|change|update|remove|delete|rename|refactor|replace|move)\b"
    r"|修复|修改|添加|增加|实现|删除|重构|改|把",
    re.IGNORECASE,
)
# Fewer verbs count here, since "Explain this. Make it short." orders none.
THEN_ORDERS_A_FIX = re.compile(
    r"([.!?;,] |[。！？；，\n])(please |请|帮我|麻烦)*((fix|mend)\b|修[复好一正]|改成)[^?？]*$",
    re.IGNORECASE,
)
LONGEST = 300


@dataclass(frozen=True)
class SimpleRequest:
    """A message that only asks to format, fix lint errors, run the tests or rename a symbol."""

    kind: str
    old: str = ""
    new: str = ""
    path: str = ""
    line: int = 0


def parse_simple_request(text: str) -> SimpleRequest | None:
    if len(text) > LONGEST:
        return None
    bare = POLITE.sub("", " ".join(text.split()))
    for kind, wordings in WORDINGS.items():
        for wording in wordings:
            if match := re.fullmatch(wording, bare, re.IGNORECASE | re.ASCII):
                fields = match.groupdict("")
                line = int(fields.pop("line", "") or 0)
                return SimpleRequest(kind, **fields, line=line)
    return None


def orders_a_change(text: str) -> bool:
    start, end = POLITE.sub("", text.strip()[:LONGEST]), text[-LONGEST:]
    return bool(ORDERS_A_CHANGE.match(start) or THEN_ORDERS_A_FIX.search(end))
