"""Reading a text file a line at a time, within limits."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

from xiaoman.errors import UserError

LONGEST_LINE = 1_000_000


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number in count(1):
                if not (line := file.readline(LONGEST_LINE + 1)):
                    return
                if len(line) > LONGEST_LINE:
                    raise UserError(
                        f"{path.name}, line {number}: it has over {LONGEST_LINE:,} characters. "
                        "Put each message on a line of its own."
                    )
                if "\0" in line:
                    raise UnicodeError
                yield number, line
    except UnicodeError:
        raise UserError(f"{path.name} is not UTF-8 text. Save it again as UTF-8.") from None
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
