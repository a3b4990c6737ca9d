"""A text file's characters, and how to turn them back into the very same bytes."""

import codecs
import contextlib
import re
from dataclasses import dataclass

from xiaoman_harness.tools import ToolFailure

MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
# GBK accepts much Western text too, but there an accented letter mostly stands alone.
HAN_IN_GBK = re.compile(rb"[\x81-\xfe]{2}")


@dataclass(frozen=True)
class Text:
    content: str
    """Without the byte order mark, and with its line ends as they are."""
    encoding: str = "utf-8"
    mark: bytes = b""

    def encode(self, content: str) -> bytes:
        try:
            return self.mark + content.encode(self.encoding)
        except UnicodeEncodeError as error:
            missing = error.object[error.start]
            raise ToolFailure(f"the file is in {self.encoding}, which has no {missing!r}") from None


def decode(data: bytes, name: str) -> Text:
    mark = next((mark for mark in MARKS if data.startswith(mark)), b"")
    body = data[len(mark) :]
    for encoding in [MARKS[mark]] if mark else ["utf-8", "gbk", "gb18030"]:
        if encoding.startswith("gb") and not HAN_IN_GBK.search(body):
            break
        with contextlib.suppress(UnicodeError):
            content = body.decode(encoding)
            if "\0" not in content and content.encode(encoding) == body:
                return Text(content, encoding, mark)
    raise ToolFailure(f"{name} is not text in UTF-8, UTF-16 or GBK")


def lines(text: str) -> list[str]:
    """With their ends. Unlike `splitlines`, it takes no form feed or lone CR for one."""
    *whole, last = text.split("\n")
    return [f"{line}\n" for line in whole] + ([last] if last else [])


def with_lf(text: str) -> str:
    """As the model sees and writes it."""
    return text.replace("\r\n", "\n")
