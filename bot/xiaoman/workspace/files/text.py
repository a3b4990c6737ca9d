"""Decoding a text file, and working with its lines."""

from dataclasses import dataclass

from xiaoman.home import text_files
from xiaoman_harness.tools import ToolFailure


@dataclass(frozen=True)
class FileText:
    """A file's decoded text, with what is needed to encode it the same way again."""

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


def decode(data: bytes, name: str) -> FileText:
    try:
        return FileText(*text_files.decode(data))
    except ValueError as error:
        raise ToolFailure(f"{name}: {error}") from None


def lines(text: str) -> list[str]:
    """Splits, keeping the ends. Unlike `splitlines`, it takes no form feed or lone CR for one."""
    *whole, last = text.split("\n")
    return [f"{line}\n" for line in whole] + ([last] if last else [])


def with_lf(text: str) -> str:
    """With LF line ends, which is how the model sees and writes text."""
    return text.replace("\r\n", "\n")
