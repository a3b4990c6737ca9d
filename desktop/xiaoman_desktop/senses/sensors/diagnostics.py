"""An error that has stood for a while, from a file that an editor or a watcher keeps."""

import re
import time
from datetime import timedelta
from pathlib import Path, PureWindowsPath

from xiaoman_desktop.senses.choices import Choices
from xiaoman_desktop.senses.reading import Reading, Unable

LARGEST, LONGEST_LINE = 2**20, 1000
STALE_SECONDS = 3600  # the editor has been closed
COLOUR = re.compile(r"\x1b\[[\d;]*m")
# a.py:3: text, a.py:3:7: text, a.ts:3:7 - text and a.ts(3,7): text
LINE = re.compile(r"(?P<path>.+?\.\w+)(?::\d+(?::\d+)?|\(\d+(?:,\d+)?\)) ?[:-] (?P<text>.+)")
MINOR = re.compile(r"(?:warn(?:ing)?|note|info(?:rmation)?|hint|help)\b|警告|提示|附注", re.I)


def errors(choices: Choices) -> Reading:
    if not choices.diagnostics_file:
        raise Unable("needs_setting", "senses.diagnostics_file")
    for line in _fresh_text(Path(choices.diagnostics_file).expanduser()).splitlines():
        found = LINE.match(" ".join(COLOUR.sub("", line[:LONGEST_LINE]).split()))
        if found and not MINOR.match(found["text"]):
            # Without its line's number, which moves as they type.
            name = PureWindowsPath(found["path"]).name
            news = f"For half an hour their editor has shown this error in {name}: {found['text']}"
            return Reading(news=news, after=timedelta(minutes=30))
    return Reading()


def _fresh_text(path: Path) -> str:
    try:
        if not path.is_file() or time.time() - path.stat().st_mtime > STALE_SECONDS:
            return ""
        with path.open(encoding="utf-8-sig") as file:
            return file.read(LARGEST)
    except FileNotFoundError:  # it is being replaced
        return ""
    except UnicodeDecodeError:
        raise Unable("not_utf8", str(path)) from None
