import re
from datetime import datetime
from random import Random
from typing import NamedTuple

from xiaoman.i18n import Language, say

MAX_NESTING = 4
INNERMOST = re.compile(r"\{\{(?!\{)((?:(?!\{\{|\}\}).)*+)\}\}", re.DOTALL)
OLD_STYLE = re.compile(r"<(bot|char|user)>", re.IGNORECASE)
CALL = re.compile(r"\s*(//|\w+)\s?(::|:|)(.*)", re.DOTALL)
DICE = re.compile(r"(?:([1-9]\d?)?d)?([1-9]\d{0,8})([+-]\d{1,9})?", re.IGNORECASE)
TRIM = re.compile(r"\{\{trim\}\}", re.IGNORECASE)
NAMES = (
    *("char", "bot", "charifnotgroup", "group", "user", "original", "random", "pick", "roll"),
    *("time", "isotime", "date", "isodate", "weekday", "idle_duration", "newline", "trim"),
    *("reverse", "noop", "comment", "hidden_key"),
)
UNESCAPED_COMMA = re.compile(r"(?<!\\),")


class Macros(NamedTuple):
    """Expands macros such as `{{char}}`. One that is unknown or broken stays as it was written.

    Without `now`, a text always expands to the same bytes.
    """

    char: str
    language: Language
    user: str = ""
    original: str = ""
    chat: str = ""
    """Keeps `pick` the same within one chat."""
    now: datetime | None = None

    def expand(self, text: str) -> str:
        text = OLD_STYLE.sub(r"{{\1}}", text)
        if "{{" not in text:
            return text
        per_chat, per_call = Random(self.chat + text), Random(f"{self.now}{self.chat}{text}")
        for _ in range(MAX_NESTING):
            text = INNERMOST.sub(lambda macro: self._resolve(macro, per_chat, per_call), text)
        return "".join(part.strip("\n") for part in TRIM.split(text)).strip()

    def _resolve(self, macro: re.Match[str], per_chat: Random, per_call: Random) -> str:
        call = CALL.fullmatch(macro[1])
        if not call:
            return macro[0]
        name, separator, argument = call[1].lower(), call[2], call[3]
        match name:
            case "//" | "comment" | "hidden_key" | "noop":
                return ""
            case "random" | "pick" if argument:
                return (per_chat if name == "pick" else per_call).choice(
                    _items(separator, argument)
                )
            case "roll" if dice := DICE.fullmatch(argument.strip()):
                rolls = (per_call.randint(1, int(dice[2])) for _ in range(int(dice[1] or 1)))
                return str(sum(rolls) + int(dice[3] or 0))
            case "reverse" if argument:
                return argument[::-1]
        value = None if argument.strip() else self._value(name)
        # Without braces, a name cannot call itself and grow with each pass.
        return macro[0] if value is None else value.replace("{", "").replace("}", "")

    def _value(self, name: str) -> str | None:
        match name:
            case "char" | "bot" | "charifnotgroup" | "group":
                return self.char
            case "user":
                return self.user or say(self.language, "character.user")
            case "original":
                return self.original
            case "newline":
                return "\n"
            case "idle_duration":
                return say(self.language, "character.idle_duration")
            case "time" | "isotime":
                return f"{self.now:%H:%M}" if self.now else say(self.language, "character.time")
            case "date" | "isodate" | "weekday":
                return self._day(name)
        return None

    def _day(self, name: str) -> str:
        if self.now is None:
            return say(self.language, "character.date")
        if name != "weekday":
            return self.now.date().isoformat()
        return say(self.language, "character.weekdays").split()[self.now.weekday()]


def _items(separator: str, argument: str) -> list[str]:
    if separator == "::":
        return argument.split("::")
    return [item.replace("\\,", ",").strip() for item in UNESCAPED_COMMA.split(argument)]
