"""Finds the credentials in an address or another setting."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

ENTER_AGAIN = "enter-again"
"""The placeholder for a key that a backup has left out of a setting."""

SECRET_NAME = re.compile(
    r"key(?!word)|token(?!s|_id|izer)|secret|passw|passphrase|pwd|auth(?!or(?!iz))|credential"
    r"|cookie|bearer|(?<![a-z])(?:pass|pin|sig)(?![a-z])",
    re.IGNORECASE,
)
SECRET_PARAMETER = re.compile(rf"{SECRET_NAME.pattern}|^(?:code|signature|.?k)$", re.IGNORECASE)
LABELLED = re.compile(r"""(?<![\w-])([\w-]+)["']?( *[=:] *| +)["']?(?=([^\s"'&,;*$]{6,}))""")
PREFIXED = re.compile(r"(?<![\w-])(?:sk|tvly|gsk|ghp|hf)[-_][\w-]{12,}", re.ASCII)
PASSWORD_IN_URL = re.compile(r"://[^/\s:@]*:([^/\s]+)@")
ADDRESS = re.compile(r"(?:[\w+.-]+://)?(?:([^/]*)@)?[^/?#]*([^?#]*)(.*)", re.DOTALL)
WORD = re.compile(r"[A-Za-z0-9]{1,4}|(?:[A-Z]?[a-z]{2,12}|AI)(?:[A-Z][a-z]{2,9}|AI)?|\d{5,8}")
VERSIONED = re.compile(r"[A-Za-z][a-z]{0,6}\d[a-z]?|v\d(?:alpha|beta)\d?")
UNPRONOUNCEABLE = re.compile(r"[^aeiouy\d]{6}", re.IGNORECASE)
LONGEST_PLAIN_SEGMENT = 20


def without_credentials(url: str, mask: str) -> str:
    """The address with `mask` in place of each credential, and otherwise as it is."""
    for start, end in reversed(list(_spans(url))):
        url = url[:start] + mask + url[end:]
    return url


def credentials_in(url: str) -> list[str]:
    """A login, and each part of the path or the query that may be a key."""
    return [url[start:end] for start, end in _spans(url)]


def keys_in(text: str) -> list[str]:
    """What is surely a key in free text, such as a command line or a comment."""
    labelled = [
        value
        for name, gap, value in LABELLED.findall(text)
        if SECRET_NAME.search(name) and (gap == "=" or name[0] == "-" or not is_plain(value))
    ]
    return [*labelled, *PREFIXED.findall(text), *PASSWORD_IN_URL.findall(text)]


def is_plain(text: str) -> bool:
    """Whether it is only words, versions and dates. Anything else may be a key."""
    parts = re.findall(r"[A-Za-z0-9]+", text)
    return not re.search(r"(?<![\w-])sk-", text) and all(
        VERSIONED.fullmatch(part) or (WORD.fullmatch(part) and not UNPRONOUNCEABLE.search(part))
        for part in parts
    )


def _spans(url: str) -> Iterator[tuple[int, int]]:
    address = ADDRESS.fullmatch(url)
    assert address  # each of its parts may be empty
    if address[1]:
        yield address.span(1)
    before = ""
    for segment in re.compile(r"[^/]+").finditer(url, *address.span(2)):
        text = unquote(segment[0])
        if before == "deployments":  # Azure: a name of the owner's choice
            is_secret = bool(keys_in(text))
        else:
            is_secret = _may_be_key(text) or bool(SECRET_NAME.fullmatch(before))
        if is_secret:
            yield segment.span()
        before = text
    for pair in re.compile(r"(?:([^?#&=]*)=)?([^#&]+)").finditer(url, address.start(3) + 1):
        if SECRET_PARAMETER.search(pair[1] or "") or _may_be_key(unquote(pair[2])):
            yield pair.span(2)


def _may_be_key(text: str) -> bool:
    names_itself = SECRET_NAME.search(text) and not SECRET_NAME.fullmatch(text)
    return len(text) > LONGEST_PLAIN_SEGMENT or not is_plain(text) or bool(names_itself)
